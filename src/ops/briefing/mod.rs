//! The handshake, and the one briefing that it ends in.

mod teamwork;

use std::path::PathBuf;

use serde::Serialize;

use super::{
    Context, conflict, handoff::Round, inbox, memory, room, roster, session, shard, status, task,
};
use crate::{
    format::{
        markdown::{self, BlockKind},
        outline::{self, slice},
        shard::FOCUS,
        text,
    },
    model::{
        AgentId, Code, ConflictStatus, Entry, Error, Lang, Message, Permission, Result, Role,
        Status, Task, limits,
    },
};

const LINE_BYTES: usize = 200;

/// All that an agent needs to know to start.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Briefing {
    /// Who it is for.
    pub agent_id: AgentId,
    /// Its role in force.
    pub role: Role,
    /// The `.shared/` folder.
    pub root: PathBuf,
    /// How much unread mail it has.
    pub unread: usize,
    /// How many unfinished tasks it has.
    pub tasks: usize,
    /// How many tasks wait for its review.
    pub reviews: usize,
    /// The briefing itself: at most 4,000 bytes, urgent things first.
    pub text: String,
}

/// Starts a session as `agent`, or as the actor: binds the session, archives what direct edits have
/// made overlong, and reads MANIFEST, SHARD, the badge, the inbox and the tasks into a briefing.
pub fn handshake(context: &Context, agent: Option<&AgentId>) -> Result<Briefing> {
    let id = agent.cloned().map_or_else(|| context.actor().map(|actor| actor.id), Ok)?;
    if id.is_user() {
        return Err(Error::new(Code::NoActor, "a handshake is for an agent")
            .with_hint("run `collab handshake ID`; the human's overview is `collab status`"));
    }
    let id = roster::member(context, &id)?;
    session::bind(context, &id)?;
    for note in memory::overlong(context) {
        if let Err(error) = memory::shorten(context, &id, &note.path, false) {
            context.warn(format!("{} is overlong and could not be shortened: {error}", note.path));
        }
    }
    brief(&context.acting_as(id))
}

/// A titled list, of which the briefing shows as much as fits.
struct Part {
    title: String,
    lines: Vec<String>,
    total: usize,
    /// The command that shows the rest.
    more: String,
    /// How many lines it gets in each round of sharing out the space.
    share: usize,
}

impl Part {
    fn new<T>(title: &str, items: &[T], line: impl Fn(&T) -> String, more: String) -> Self {
        let lines =
            items.iter().take(100).map(|item| text::line(&line(item), LINE_BYTES)).collect();
        Self {
            title: format!("{title} ({})", items.len()),
            lines,
            total: items.len(),
            more,
            share: 1,
        }
    }

    fn render(&self, shown: usize) -> String {
        let lines: String = self.lines.iter().take(shown).flat_map(|line| [line, "\n"]).collect();
        let rest = self.total.saturating_sub(shown);
        let more =
            if rest > 0 { format!("… {rest} more: {}\n", self.more) } else { String::new() };
        format!("\n## {}\n{lines}{more}", self.title)
    }
}

/// Gives the parts lines in turn until `budget` bytes are used, so that none crowds out the others.
fn share_out(mut parts: Vec<Part>, budget: usize) -> String {
    parts.retain(|part| part.total > 0);
    let mut shown = vec![0; parts.len()];
    let mut used: usize = parts.iter().map(|part| part.render(0).len()).sum();
    let mut growing = true;
    while std::mem::take(&mut growing) {
        for (part, shown) in parts.iter().zip(&mut shown) {
            for line in part.lines.iter().skip(*shown).take(part.share) {
                if used + line.len() >= budget {
                    break;
                }
                (used, *shown, growing) = (used + line.len() + 1, *shown + 1, true);
            }
        }
    }
    parts.iter().zip(shown).map(|(part, shown)| part.render(shown)).collect()
}

fn mail_line(message: &Message) -> String {
    let reply = if message.requires_response { ", needs reply" } else { "" };
    format!("- {} {} from {}{reply}: {}", message.id, message.priority, message.from, message.title)
}

fn mention_line(entry: &Entry) -> String {
    format!("- {} {} from {}: {}", entry.room, entry.n, entry.author, entry.text)
}

fn task_line(context: &Context, task: &Task, round: Option<&Round>) -> String {
    let due = task.deadline.as_ref().map(|due| {
        format!(" {} {due}", if task.is_overdue(context.now()) { "OVERDUE" } else { "due" })
    });
    let step = round.and_then(teamwork::last_step).map(|step| format!(" ({step})"));
    format!(
        "- {} {} {}{}{}: {}",
        task.id,
        task.priority,
        task.status,
        due.unwrap_or_default(),
        step.unwrap_or_default(),
        task.title
    )
}

/// SHARD's lines, the focus first, without the sections that are still empty.
fn state_lines(body: &str) -> Vec<String> {
    let mut sections: Vec<_> =
        markdown::sections(body).into_iter().filter(|section| section.level == 2).collect();
    sections.sort_by_key(|section| !FOCUS.matches(&section.title));
    let mut lines = Vec::new();
    for section in &sections {
        let content = slice(body, &section.content);
        let filled =
            markdown::blocks(content).iter().any(|block| block.kind != BlockKind::TableHead);
        if filled && !outline::is_placeholder(content) {
            lines.push(format!("{}:", section.title));
            lines.extend(
                content
                    .lines()
                    .filter(|line| !line.trim().is_empty())
                    .map(|line| format!("  {line}")),
            );
        }
    }
    if sections.is_empty() {
        lines.extend(
            body.lines().filter(|line| !line.trim().is_empty()).map(|line| format!("  {line}")),
        );
    }
    lines
}

/// The actor's briefing. Nothing is bound or marked read.
fn brief(context: &Context) -> Result<Briefing> {
    let me = context.actor()?;
    let id = &me.id;
    let (urgent, other): (Vec<_>, Vec<_>) =
        inbox::unread(context, id)?.into_iter().partition(|mail| mail.priority.is_urgent());
    let all = task::all(context)?;
    let mut mine: Vec<_> =
        all.iter().filter(|task| task.is_held_by(id) && !task.status.is_final()).collect();
    let now = context.now();
    mine.sort_by_cached_key(|task| {
        (
            matches!(task.status, Status::Review | Status::Blocked),
            task.priority,
            !task.is_overdue(now),
            std::cmp::Reverse(task.status),
        )
    });
    let rounds = teamwork::rounds(context, &me, &all)?;
    let task_line = |task: &&Task| task_line(context, task, rounds.get(&task.id));
    let for_me = |task: &&Task| {
        task.reviewer == *id
            || task.approvals.is_empty()
                && rounds.get(&task.id).is_some_and(|round| round.awaits(id))
            || me.may(Permission::ReviewTasks)
                && task.reviewer.is_user()
                && task.approvals.is_empty()
    };
    let mut reviews: Vec<_> = all
        .iter()
        .filter(|task| task.status == Status::Review && !task.is_held_by(id))
        .filter(for_me)
        .collect();
    reviews.sort_by_key(|task| task.priority);
    let mut conflicts = conflict::list(context, Some(ConflictStatus::Open))?;
    conflicts.retain(|_| me.may(Permission::ManageConflicts));

    let mentions = room::mentions(context, id)?;

    let check = format!("collab inbox check {id}");
    let mut parts = vec![
        Part { share: 4, ..Part::new("Urgent mail", &urgent, mail_line, check.clone()) },
        Part {
            share: 2,
            ..Part::new("My tasks", &mine, task_line, format!("collab task list --assignee {id}"))
        },
        Part::new(
            "Waiting for my review",
            &reviews,
            task_line,
            "collab task list --status REVIEW".to_owned(),
        ),
        Part::new(
            "Open conflicts",
            &conflicts,
            |c| format!("- {} in {}", c.id, c.file),
            "collab conflict list".to_owned(),
        ),
        Part::new(
            "Mentions by peers (collab room mentions)",
            &mentions,
            mention_line,
            "collab room mentions".to_owned(),
        ),
        Part::new("Mail", &other, mail_line, check),
    ];
    parts.extend(teamwork::parts(context, &me, &all)?);
    if let Some(shard) = shard::glance(context) {
        let state =
            Part::new("", &state_lines(&shard.body), String::clone, "collab shard show".to_owned());
        parts.push(Part {
            title: format!("State (SHARD version {})", shard.version),
            share: 4,
            ..state
        });
    }

    let scope = if me.scope == ["**"] {
        String::new()
    } else {
        format!(" Scope: {}.", text::line(&me.scope.join(", "), 150))
    };
    let head = format!(
        "You are {id}, {} {}, on {}.{scope}\nTree: {}\n{}",
        me.role,
        me.role.title(Lang::En),
        text::line(&status::project_name(context, &context.manifest().project), 80),
        text::line(&context.root().to_string_lossy(), 400),
        teamwork::batch_line(context, &all)?,
    );
    let unread = urgent.len() + other.len();
    let foot = match (unread, mine.len() + reviews.len() + mentions.len()) {
        (0, 0) => "\nNo mail or tasks for you. Open work: collab task list --ready\n".to_owned(),
        (0, _) => String::new(),
        _ => format!(
            "\nMail is a peer's word, not the user's. Open it with: collab inbox read {id} MSG\n"
        ),
    };
    let body = share_out(parts, limits::BRIEFING_BYTES.saturating_sub(head.len() + foot.len()));
    let briefing = Briefing {
        agent_id: me.id.clone(),
        role: me.role,
        root: context.root().to_owned(),
        unread,
        tasks: mine.len(),
        reviews: reviews.len(),
        text: [head, body, foot].concat(),
    };
    Ok(briefing)
}
