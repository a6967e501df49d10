//! What a view asks before it acts. Both views draw these forms, so they ask the same.

use serde::Serialize;

use super::{comparison, detail, landed, mail, snapshot::Snapshot, verb::Verb};
use crate::{
    format::{task as task_format, text},
    model::{AgentId, Error, Priority, Result, Task, Time},
    ops::{Context, document, room},
};

/// The field whose value an action always carries. Others are sent if changed, or required.
pub(super) const TEXT: &str = "text";
/// The field of Return that holds the notes on lines.
pub(super) const FINDINGS: &str = "findings";
/// The choice of every place in a conflict that is left to rule on.
pub(super) const ALL_PLACES: &str = "all";
/// How many of several tasks a form names.
const NAMED: usize = 12;

#[derive(Default, Serialize)]
pub(super) struct Form {
    pub name: &'static str,
    /// What it is about, in one line.
    pub title: String,
    /// The same at length, in Markdown.
    #[serde(skip)]
    pub about: String,
    /// Names its draft, in the same way whether the subject was reached by its id or by its path.
    pub key: String,
    /// What the action is to be checked against: the commit that is judged, or the text that is edited.
    pub seen: Option<String>,
    /// Whether `seen` is a text that the draft is an edit of, and so is kept with the draft.
    pub keeps_base: bool,
    pub fields: Vec<Field>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Shape {
    Line,
    Text,
    Choice,
}

#[derive(Serialize)]
pub(super) struct Field {
    pub name: &'static str,
    pub label: &'static str,
    pub value: String,
    pub kind: Shape,
    /// An empty one stands for nobody.
    pub choices: Vec<String>,
    pub required: bool,
}

fn line(name: &'static str, label: &'static str) -> Field {
    Field {
        name,
        label,
        value: String::new(),
        kind: Shape::Line,
        choices: Vec::new(),
        required: false,
    }
}

fn long(name: &'static str, label: &'static str) -> Field {
    Field { kind: Shape::Text, ..line(name, label) }
}

/// `value` is among the choices even if it is no longer one of `others`.
fn choice(name: &'static str, label: &'static str, value: &str, mut others: Vec<String>) -> Field {
    if !others.iter().any(|other| other == value) {
        others.insert(0, value.to_owned());
    }
    Field { kind: Shape::Choice, choices: others, ..line(name, label).with(value) }
}

fn priority(name: &'static str, value: Priority) -> Field {
    let all = Priority::ALL.iter().map(ToString::to_string).collect();
    choice(name, "Priority", value.as_str(), all)
}

impl Field {
    fn with(self, value: &str) -> Self {
        Self { value: value.to_owned(), ..self }
    }

    fn required(self) -> Self {
        Self { required: true, ..self }
    }
}

fn joined(items: &[impl ToString]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

/// The agents, after `first`.
fn agents(snapshot: &Snapshot, first: &str) -> Vec<String> {
    let agents = snapshot.team.agents.iter().map(|agent| agent.id.to_string());
    [first.to_owned()].into_iter().chain(agents).collect()
}

impl Form {
    /// One line, for a view's own use.
    pub fn line(text: &str) -> Self {
        Self { fields: vec![line(TEXT, "").with(text)], ..Self::default() }
    }

    /// The form for doing `verb` to `ids`. `shown` is the commit that the human has been looking at.
    pub fn of(
        context: &Context,
        snapshot: &Snapshot,
        verb: Verb,
        ids: &[String],
        shown: Option<&str>,
    ) -> Result<Self> {
        let id = ids.first().map_or("", String::as_str);
        let mut form =
            Self { name: verb.name(), title: id.to_owned(), key: ids.join(" "), ..Self::default() };
        form.fields = match verb {
            Verb::Create => new_task(snapshot),
            Verb::Edit
            | Verb::Assign
            | Verb::Prioritise
            | Verb::Unblock
            | Verb::Cancel
            | Verb::Reopen
            | Verb::Confirm
            | Verb::Return
            | Verb::Land
            | Verb::Comment => form.on_tasks(context, snapshot, verb, ids, shown)?,
            Verb::Accept => {
                form.on_team_branch(context, shown)?;
                Vec::new()
            }
            Verb::Post => vec![long(TEXT, "Text").required()],
            Verb::Reply => {
                form.about = super::rooms::recent(context, id)?;
                vec![long(TEXT, "Your reply").required()]
            }
            Verb::MarkRead | Verb::CloseRoom => {
                form.about = format!("The room {id}");
                Vec::new()
            }
            Verb::OpenRoom => room_settings(context, id)?,
            Verb::Mail => {
                form.key.clear();
                new_mail(snapshot, id)?
            }
            Verb::Answer | Verb::Dismiss => {
                let thread = mail::thread(context, id)?;
                form.key = thread.id;
                form.title = thread.title;
                form.about = thread.text;
                if verb == Verb::Answer {
                    vec![long(TEXT, "Your answer").required()]
                } else {
                    Vec::new()
                }
            }
            Verb::EditDocument => {
                let body = document::body(context, id)?;
                let field = long(TEXT, "Markdown").with(body.trim_matches('\n'));
                form.about = format!("`{id}`");
                form.seen = Some(body);
                form.keeps_base = true;
                vec![field]
            }
            Verb::Remember => {
                vec![line("topic", "Topic").required(), long(TEXT, "Note").required()]
            }
            Verb::Clear => {
                let need = snapshot.team.needs.iter().find(|need| need.need.id == id);
                form.title = need.map_or(id, |need| &need.need.title).to_owned();
                form.about = text::literal(&form.title);
                Vec::new()
            }
            Verb::Keep | Verb::Swap | Verb::Leave | Verb::Rewrite => {
                let conflict = comparison::of(context, id)?;
                form.about = text::literal(&conflict.file);
                form.title = conflict.file.clone();
                form.key = conflict.id.clone();
                ruling(&conflict, verb)
            }
        };
        Ok(form)
    }

    /// Names the commit and the tasks that would be accepted.
    fn on_team_branch(&mut self, context: &Context, shown: Option<&str>) -> Result<()> {
        let plan = landed::plan(context, shown)?;
        self.title = format!("{:.12} into {}", plan.commit, plan.target);
        self.about =
            format!("Merge **{:.12}** into **{}**\n\n", plan.commit, text::literal(&plan.target));
        for item in &plan.tasks {
            self.about +=
                &format!("- {}: {}\n", item.task, text::literal(&text::line(&item.title, 300)));
        }
        self.seen = Some(plan.commit);
        Ok(())
    }

    /// Names the tasks in the form, and gives the fields of `verb`.
    fn on_tasks(
        &mut self,
        context: &Context,
        snapshot: &Snapshot,
        verb: Verb,
        ids: &[String],
        shown: Option<&str>,
    ) -> Result<Vec<Field>> {
        let open = |id: &String| detail::open(context, &snapshot.board, id);
        let tasks = ids.iter().take(NAMED).map(open).collect::<Result<Vec<_>>>()?;
        let task = tasks.first().ok_or_else(|| Error::invalid("no task is chosen"))?;
        let name =
            |task: &Task| format!("{}: {}", task.id, text::literal(&text::line(&task.title, 300)));
        self.about = tasks.iter().map(|task| name(task)).collect::<Vec<_>>().join("\n");
        if ids.len() > NAMED {
            self.about += &format!("\nand {} more", ids.len() - NAMED);
        }
        self.title =
            if ids.len() > 1 { format!("{} tasks", ids.len()) } else { task.title.clone() };
        if ids.len() == 1 {
            self.key = task.id.to_string();
        }
        let assignee = task.assignee.as_ref().map_or("", AgentId::as_str);
        Ok(match verb {
            Verb::Edit => edit_task(snapshot, task, &task.body),
            Verb::Assign => vec![choice(TEXT, "Assignee", assignee, agents(snapshot, ""))],
            Verb::Prioritise => vec![priority(TEXT, task.priority)],
            Verb::Comment => vec![long(TEXT, "Text").required()],
            Verb::Confirm | Verb::Return | Verb::Land => {
                let commit = match shown {
                    Some(commit) => commit.to_owned(),
                    None => detail::commit(context, task)?.unwrap_or_default(),
                };
                let mut fields = match verb {
                    Verb::Confirm => vec![line(TEXT, "Note (optional)")],
                    Verb::Return => vec![long(TEXT, "What must change?")],
                    _ => Vec::new(),
                };
                if !commit.is_empty() {
                    self.title = format!("{commit:.12} {}", self.title);
                    self.about += &format!(
                        "\n\nAt the commit **{}**",
                        text::literal(&format!("{commit:.12}"))
                    );
                    if verb == Verb::Return {
                        fields.push(long(FINDINGS, "Notes, each as FILE:LINE TEXT"));
                    }
                }
                if verb == Verb::Confirm && snapshot.team.landable.contains(&task.id) {
                    self.title = format!("without merging {}", self.title);
                    self.about +=
                        "\n\nThis makes it DONE without merging it. To merge it, land it.";
                }
                self.seen = Some(commit);
                fields
            }
            Verb::Unblock => {
                if let [task] = tasks.as_slice()
                    && let Some(last) = task_format::log(&task.body).first()
                {
                    self.about += &format!("\n\n{}: {}", last.by, last.text);
                }
                vec![long(TEXT, "What the agent needs to know")]
            }
            _ => vec![line(TEXT, "Why (optional)")],
        })
    }
}

fn new_task(snapshot: &Snapshot) -> Vec<Field> {
    vec![
        line("title", "Title").required(),
        long("description", "Description"),
        long("criteria", "Acceptance criteria, one to a line"),
        choice("assignee", "Assignee", "", agents(snapshot, "")),
        priority("priority", Priority::default()),
        line("depends_on", "Depends on (ids)"),
    ]
}

fn edit_task(snapshot: &Snapshot, task: &Task, body: &str) -> Vec<Field> {
    let deadline = task.deadline.as_ref().map(Time::to_string).unwrap_or_default();
    vec![
        line("title", "Title").with(&task.title),
        long("description", "Description").with(task_format::description(body)),
        long("criteria", "More criteria, one to a line"),
        choice(
            "reviewer",
            "Last word",
            task.reviewer.as_str(),
            agents(snapshot, AgentId::user().as_str()),
        ),
        priority("priority", task.priority),
        line("depends_on", "Depends on (ids)").with(&joined(&task.depends_on)),
        line("deadline", "Deadline (YYYY-MM-DD)").with(&deadline),
    ]
}

fn new_mail(snapshot: &Snapshot, to: &str) -> Result<Vec<Field>> {
    let mut agents: Vec<_> =
        snapshot.team.agents.iter().map(|agent| agent.id.to_string()).collect();
    let Some(first) = agents.first().cloned() else {
        return Err(Error::invalid("there is no agent to write to").with_hint("run `collab setup`"));
    };
    agents.push("all".to_owned());
    Ok(vec![
        line("title", "Subject").required(),
        long(TEXT, "Text"),
        choice("to", "To", if to.is_empty() { &first } else { to }, agents).required(),
        priority("priority", Priority::default()),
        choice("needs_reply", "Needs a reply", "no", vec!["no".to_owned(), "yes".to_owned()]),
    ])
}

fn room_settings(context: &Context, name: &str) -> Result<Vec<Field>> {
    let about = long("context", "What a newcomer should know");
    let turns = line("turns", "Who speaks in turn (optional)");
    if name.is_empty() {
        return Ok(vec![line("name", "Name").required(), about, turns]);
    }
    let now = room::peek(context, name, &room::Read { limit: Some(1), ..Default::default() })?;
    Ok(vec![about.with(&now.context), turns.with(&joined(&now.room.turns))])
}

fn ruling(conflict: &comparison::Comparison, verb: Verb) -> Vec<Field> {
    let mut places: Vec<_> = conflict.open_places.iter().map(ToString::to_string).collect();
    let mut fields = Vec::new();
    if verb == Verb::Rewrite {
        fields.push(long(TEXT, "The text for the file").with(&conflict.draft));
    } else {
        fields.push(long(TEXT, "Ruling (optional)"));
        places.insert(0, ALL_PLACES.to_owned());
    }
    if conflict.open_places.len() > 1
        && let Some(first) = places.first().cloned()
    {
        fields.push(choice("place", "Place", &first, places).required());
    }
    fields
}
