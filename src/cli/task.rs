//! `collab task`

use chrono::Utc;

use super::{
    App,
    app::current_folder,
    arguments::{items, text},
};
use crate::{
    format::render,
    model::{AgentId, Error, Priority, Result, Status, Task, Time, WithBody},
    ops::task,
};

/// Create, move and review tasks
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Create a task
    #[command(
        aliases = ["add", "new"],
        after_help = "Example: collab task create 'Add login' --assignee codex-01 --acceptance 'tests pass|docs'"
    )]
    Create(Create),
    /// List tasks: open ones first, the most urgent on top
    #[command(alias = "ls", after_help = "Example: collab task list --status REVIEW")]
    List(List),
    /// Take a task and start it; of several who try, only one gets it
    #[command(aliases = ["start", "take"], after_help = "Example: collab task claim --next --as codex-01")]
    Claim {
        /// The task
        #[arg(required_unless_present = "next")]
        id: Option<String>,
        /// Take the most urgent one that is ready, and is yours or nobody's
        #[arg(long, conflicts_with = "id")]
        next: bool,
    },
    /// Show one task
    #[command(visible_alias = "show", after_help = "Example: collab task show T-3fa8")]
    Status {
        /// The task's id, or any unique start of it
        id: String,
    },
    /// Move a task to another status
    #[command(
        alias = "move",
        after_help = "Example: collab task update T-3fa8 REVIEW --note 'ready' --as codex-01"
    )]
    Update {
        /// The task
        id: String,
        /// DRAFT, ASSIGNED, IN_PROGRESS, BLOCKED, REVIEW, REWORK, CANCELLED or DONE
        #[arg(required_unless_present = "status_flag")]
        status: Option<Status>,
        /// The same, as a flag
        #[arg(long = "status", value_name = "STATUS", conflicts_with = "status")]
        status_flag: Option<Status>,
        #[command(flatten)]
        step: Step,
    },
    /// Confirm or approve tasks that are in REVIEW; exit 1 if any is refused
    #[command(alias = "confirm", after_help = "Example: collab task done T-3fa8 T-91d2")]
    Done {
        /// The tasks
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        /// Why, for the progress log and the mail
        #[arg(long, value_name = "TEXT", value_parser = text)]
        note: Option<String>,
    },
    /// Put a task that is DONE or CANCELLED back to where it was
    #[command(after_help = "Example: collab task reopen T-3fa8 --note 'confirmed by mistake'")]
    Reopen {
        /// The task
        id: String,
        /// Why, for the progress log and the mail
        #[arg(long, value_name = "TEXT", value_parser = text)]
        note: Option<String>,
    },
    /// Give a task to an agent
    #[command(after_help = "Example: collab task assign T-3fa8 codex-01")]
    Assign {
        /// The task
        id: String,
        /// The agent, or `none`
        agent: AgentId,
    },
    /// Add to a task's progress log
    #[command(after_help = "Example: collab task comment T-3fa8 'the form works'")]
    Comment {
        /// The task
        id: String,
        /// The comment
        #[arg(value_parser = text)]
        text: String,
        /// The same as --as
        #[arg(long, value_name = "ID")]
        by: Option<AgentId>,
    },
    /// Change a task's details, or tick its acceptance criteria
    #[command(after_help = "Example: collab task edit T-3fa8 --priority P1 --check 1,2")]
    Edit(Edit),
    /// Link a pull request to a task
    #[command(after_help = "Example: collab task pr T-3fa8 https://example.com/app/pull/7")]
    Pr {
        /// The task
        id: String,
        /// The pull request's address
        url: String,
        /// Take the link off instead
        #[arg(long)]
        remove: bool,
    },
    /// Call a task off
    #[command(after_help = "Example: collab task cancel T-3fa8 --note 'no longer needed'")]
    Cancel {
        /// The task
        id: String,
        #[command(flatten)]
        step: Step,
    },
}

/// What one word of `--status` stands for. Clap would take a `Vec` in a `Vec` for groups of words.
type Statuses = Vec<Status>;

#[derive(clap::Args)]
pub(super) struct List {
    /// Only tasks that are neither done nor cancelled
    #[arg(long)]
    open: bool,
    /// Only these statuses; `open` and `closed` each stand for several
    #[arg(long, value_delimiter = ',', value_parser = Status::all_called)]
    status: Vec<Statuses>,
    /// Only this agent's
    #[arg(long, value_name = "ID")]
    assignee: Option<AgentId>,
    /// Only this priority
    #[arg(long)]
    priority: Option<Priority>,
    /// Only tasks not yet started whose dependencies have finished
    #[arg(long)]
    ready: bool,
    /// Only this project's
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
}

impl List {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = app.context()?;
        let Self { open, status, assignee, priority, ready, project } = self;
        let status = status.concat();
        let filter = task::Filter { open, status, assignee, priority, ready, project };
        if app.out.json {
            // Scripts keep the order that they know: by priority, then by file name.
            app.out.value(app.out.first_rows(&task::list(&context, &filter)?));
        } else {
            let listed = task::listed(&context, &filter)?;
            let cells = |task: &_| listed.short(task, context.now()).cells();
            app.out.list(&listed.tasks, "No tasks.", cells);
        }
        Ok(())
    }
}

#[derive(clap::Args)]
pub(super) struct Step {
    /// Why, for the progress log and the mail
    #[arg(long, value_name = "TEXT", value_parser = text)]
    note: Option<String>,
    /// The commit that you have judged; refuse if another has been handed off since
    #[arg(long, value_name = "ID")]
    commit: Option<String>,
    /// The same as --as
    #[arg(long, value_name = "ID")]
    by: Option<AgentId>,
}

#[derive(clap::Args)]
pub(super) struct Create {
    /// What is to be done, in one line
    #[arg(value_parser = text)]
    title: String,
    /// Who is to do it
    #[arg(long, value_name = "ID")]
    assignee: Option<AgentId>,
    /// P0 to P3
    #[arg(long, default_value_t)]
    priority: Priority,
    /// More about it, in Markdown
    #[arg(long, value_name = "TEXT", value_parser = text)]
    description: Option<String>,
    /// What must be true at the end, separated by |
    #[arg(long, value_name = "TEXT", value_parser = text)]
    acceptance: Vec<String>,
    /// Tasks that must finish first, separated by commas
    #[arg(long, value_name = "IDS")]
    depends_on: Vec<String>,
    /// When it is due, such as 2027-01-15
    #[arg(long, value_name = "DATE")]
    deadline: Option<Time>,
    /// Who has the last word
    #[arg(long, value_name = "ID", default_value = "user")]
    reviewer: AgentId,
    /// The project that it belongs to
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Words to group and find it by, separated by commas
    #[arg(long, value_name = "LABELS")]
    label: Vec<String>,
    /// The larger task that it is a part of
    #[arg(long, value_name = "ID")]
    parent: Option<String>,
    /// The team's repository that its work is in [default: this one]
    #[arg(long, value_name = "NAME")]
    repo: Option<String>,
    /// The same as --as
    #[arg(long, value_name = "ID")]
    by: Option<AgentId>,
}

#[derive(clap::Args)]
pub(super) struct Edit {
    /// The task
    id: String,
    /// A new title
    #[arg(long, value_name = "TEXT", value_parser = text)]
    title: Option<String>,
    /// A new description
    #[arg(long, value_name = "TEXT", value_parser = text)]
    description: Option<String>,
    /// P0 to P3
    #[arg(long)]
    priority: Option<Priority>,
    /// When it is due, or `none`
    #[arg(long, value_name = "DATE")]
    deadline: Option<String>,
    /// Who has the last word
    #[arg(long, value_name = "ID")]
    reviewer: Option<AgentId>,
    /// All the tasks that must finish first, or `none`
    #[arg(long, value_name = "IDS")]
    depends_on: Option<Vec<String>>,
    /// The project that it belongs to, or `none`
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// All of its labels, or `none`
    #[arg(long, value_name = "LABELS")]
    label: Option<Vec<String>>,
    /// The larger task that it is a part of, or `none`
    #[arg(long, value_name = "ID")]
    parent: Option<String>,
    /// The team's repository that its work is in
    #[arg(long, value_name = "NAME")]
    repo: Option<String>,
    /// Acceptance criteria to add, separated by |
    #[arg(long, value_name = "TEXT", value_parser = text)]
    acceptance: Vec<String>,
    /// Criteria to tick, counted from 1
    #[arg(long, value_name = "N", value_delimiter = ',')]
    check: Vec<usize>,
    /// Criteria to untick
    #[arg(long, value_name = "N", value_delimiter = ',')]
    uncheck: Vec<usize>,
}

fn criteria(values: &[String]) -> Vec<String> {
    let parts = values.iter().flat_map(|value| value.split(['|', '\n'])).map(str::trim);
    parts.filter(|part| !part.is_empty()).map(str::to_owned).collect()
}

/// Prints what has become of a task.
fn changed(app: &App, task: &WithBody<Task>) {
    app.out.one(task, |task| render::task::short(task, Utc::now()).to_string());
}

fn update(app: &App, id: &str, status: Status, step: Step) -> Result<()> {
    let request =
        task::Update { note: step.note, commit: step.commit, ..task::Update::new(id, status) };
    let updated = task::change_status(&app.context_as(step.by)?, &request)?;
    app.out.one(&updated, outcome);
    Ok(())
}

fn outcome(task::Updated { task, outcome }: &task::Updated) -> String {
    match outcome {
        task::Outcome::Moved => render::task::short(task, Utc::now()).to_string(),
        _ => format!("{} is approved, and {}.", task.id, outcome.describe(task.status)),
    }
}

/// Moves each task to DONE. One that is refused does not stop the others.
fn finish(app: &App, ids: &[String], note: Option<&str>) -> Result<()> {
    let context = app.context()?;
    let mut finished = Vec::new();
    for id in items(ids) {
        let request =
            task::Update { note: note.map(str::to_owned), ..task::Update::new(id, Status::Done) };
        match task::change_status(&context, &request) {
            Ok(updated) => finished.push(updated),
            Err(error) => {
                app.out.error(&error);
                app.exit_with(1);
            }
        }
    }
    if !finished.is_empty() {
        app.out
            .one(&finished, |finished| finished.iter().map(outcome).collect::<Vec<_>>().join("\n"));
    }
    Ok(())
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Create(args) => {
                let request = task::Create {
                    description: args.description.unwrap_or_default(),
                    acceptance: criteria(&args.acceptance),
                    assignee: args.assignee,
                    reviewer: args.reviewer,
                    priority: args.priority,
                    deadline: args.deadline,
                    depends_on: items(&args.depends_on),
                    project: args.project,
                    labels: items(&args.label),
                    parent: args.parent,
                    repository: args.repo,
                    ..task::Create::new(args.title)
                };
                changed(app, &task::create(&app.context_as(args.by)?, &request)?);
            }
            Self::List(args) => args.run(app)?,
            Self::Claim { id, .. } => {
                let folder = current_folder()?;
                changed(app, &task::claim(&app.context()?, id.as_deref(), Some(&folder))?);
            }
            Self::Pr { id, url, remove } => {
                let change = if remove { task::unlink } else { task::link };
                changed(app, &change(&app.context()?, &id, &url)?);
            }
            Self::Status { id } => {
                app.out.one(&task::details(&app.context()?, &id)?, |task| task.long())
            }
            Self::Update { id, status, status_flag, step } => {
                let status = status
                    .or(status_flag)
                    .ok_or_else(|| Error::invalid("the status is missing"))?;
                update(app, &id, status, step)?;
            }
            Self::Done { ids, note } => finish(app, &ids, note.as_deref())?,
            Self::Reopen { id, note } => {
                changed(app, &task::reopen(&app.context()?, &id, note.as_deref())?)
            }
            Self::Cancel { id, step } => update(app, &id, Status::Cancelled, step)?,
            Self::Assign { id, agent } => {
                changed(app, &task::assign(&app.context()?, &id, agent.unless_nobody())?);
            }
            Self::Comment { id, text, by } => {
                changed(app, &task::comment(&app.context_as(by)?, &id, &text)?)
            }
            Self::Edit(args) => {
                let deadline = |date: String| {
                    if matches!(date.as_str(), "none" | "") {
                        Ok(None)
                    } else {
                        date.parse().map(Some)
                    }
                };
                let request = task::Edit {
                    title: args.title,
                    description: args.description,
                    priority: args.priority,
                    deadline: args.deadline.map(deadline).transpose()?,
                    reviewer: args.reviewer,
                    depends_on: args.depends_on.as_deref().map(items),
                    acceptance: criteria(&args.acceptance),
                    project: args.project.map(|name| Some(name).filter(|name| name != "none")),
                    labels: args.label.as_deref().map(items),
                    parent: args.parent.map(|id| Some(id).filter(|id| id != "none")),
                    repository: args.repo,
                    check: args.check,
                    uncheck: args.uncheck,
                };
                changed(app, &task::edit(&app.context()?, &args.id, &request)?);
            }
        }
        Ok(())
    }
}
