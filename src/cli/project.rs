//! `collab project`

use super::{App, arguments::text, output::part};
use crate::{
    format::{inbox::text_of, render},
    model::{AgentId, Project, ProjectStatus, Result},
    ops::project,
};

/// Group tasks under an owner
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Create a project; `task create --project` and `task edit --project` fill it
    #[command(after_help = "Example: collab project create Billing --owner claude-01")]
    Create {
        /// Its name
        #[arg(value_parser = text)]
        title: String,
        /// More about it, in Markdown
        #[arg(long, value_name = "TEXT", value_parser = text)]
        description: Option<String>,
        /// Who answers for it [default: the actor]
        #[arg(long, value_name = "ID")]
        owner: Option<AgentId>,
    },
    /// List projects and how far they have got
    #[command(after_help = "Example: collab project list --all")]
    List {
        /// Include archived ones
        #[arg(long)]
        all: bool,
    },
    /// Show a project, its comments and its tasks
    #[command(after_help = "Example: collab project show Billing")]
    Show {
        /// Its name or id
        project: String,
    },
    /// Comment on a project
    #[command(after_help = "Example: collab project comment Billing 'invoices come first'")]
    Comment {
        /// Its name or id
        project: String,
        /// The comment
        #[arg(value_parser = text)]
        text: String,
    },
    /// Give a project to another owner
    #[command(after_help = "Example: collab project assign Billing codex-01")]
    Assign {
        /// Its name or id
        project: String,
        /// The new owner
        owner: AgentId,
    },
    /// Put a project away; its tasks stay as they are
    #[command(after_help = "Example: collab project archive Billing")]
    Archive {
        /// Its name or id
        project: String,
    },
    /// Bring an archived project back
    #[command(after_help = "Example: collab project reopen Billing")]
    Reopen {
        /// Its name or id
        project: String,
    },
}

fn line(project: &Project) -> String {
    format!("{} {} ({}): {}", project.id, project.status, project.owner, project.title)
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let context = &app.context()?;
        let changed = match self {
            Self::Create { title, description, owner } => {
                let description = description.unwrap_or_default();
                project::create(context, &project::Create { title, description, owner })
            }
            Self::Comment { project, text } => project::comment(context, &project, &text),
            Self::Assign { project, owner } => project::assign(context, &project, &owner),
            Self::Archive { project } => {
                project::set_status(context, &project, ProjectStatus::Archived)
            }
            Self::Reopen { project } => {
                project::set_status(context, &project, ProjectStatus::Active)
            }
            Self::List { all } => {
                app.out.list(&project::list(context, all)?, "No projects.", |project| {
                    let Project { id, status, owner, title, .. } = &project.item;
                    let tally = project.tally.to_string();
                    [id.clone(), status.to_string(), owner.to_string(), tally, title.clone()]
                });
                return Ok(());
            }
            Self::Show { project } => {
                app.out.one(&project::show(context, &project)?, |shown| {
                    let project = &shown.project;
                    let rows = app.out.rows().unwrap_or(usize::MAX);
                    let title = format!("Tasks {}", project.tally);
                    let tasks = part(&title, &shown.tasks, rows, |task| {
                        render::task::short(task, context.now()).cells()
                    });
                    format!("{}\n{tasks}\n{}", line(&project.item), text_of(&project.item.body))
                });
                return Ok(());
            }
        };
        app.out.one(&changed?, |project| line(project));
        Ok(())
    }
}
