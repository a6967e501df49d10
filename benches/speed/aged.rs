//! A team of 20 agents, on its first day or after a year of work. Both have the same open work.

use std::{fs, path::Path, thread, time::Duration};

use crate::{
    Result,
    place::{COLLAB, Place},
    team::shrunk,
};

pub const AGENTS: usize = 20;
/// The first agent, an L4, which reviews everything.
pub const LEAD: &str = "lead";
const OPEN_TASKS: usize = 10;
/// Each has a handoff and a review.
const FINISHED_TASKS: usize = 5_000;
const READ_MESSAGES: usize = 50_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Age {
    New,
    YearOld,
}

pub struct Aged {
    pub place: Place,
}

/// The id of an agent: the lead for 0, and then `dev-01` and so on, which are L2.
pub fn agent(number: usize) -> String {
    if number == 0 { LEAD.to_owned() } else { format!("dev-{number:02}") }
}

impl Aged {
    /// Nobody has unread mail or a session. History and the indexes know every file, as they do
    /// in a tree that has been in use.
    pub fn new(age: Age) -> Result<Self> {
        eprintln!("making a {} team", if age == Age::New { "new" } else { "year-old" });
        let place = Place::new()?;
        place.collab("init --project Shop")?;
        for number in 0..AGENTS {
            let role = if number == 0 { "L4" } else { "L2" };
            place.collab(&format!("badge issue {} --role {role}", agent(number)))?;
        }
        for number in 0..OPEN_TASKS {
            place.collab(&format!("task create 'Open task {number}' --priority P3"))?;
        }
        if age == Age::YearOld {
            write_year(&place.shared(""))?;
        }
        let team = Self { place };
        team.warm()?;
        Ok(team)
    }

    /// Reads the whole tree once, so that no measurement pays for a first sight of it.
    pub fn warm(&self) -> Result {
        self.place.run("sync", "")?;
        // A file enters an index only once the clock has moved on.
        thread::sleep(Duration::from_millis(100));
        for line in ["status", "handoff list", "review list", "inbox pending"] {
            self.place.collab(line)?;
        }
        Ok(())
    }

    /// What the Claude Code hook answers to an event in the session of `agent`.
    pub fn hook(&self, agent: &str, event: &str) -> Result<String> {
        let input = serde_json::json!({
            "session_id": format!("session-of-{agent}"),
            "cwd": self.place.project(),
            "hook_event_name": event,
            "source": "startup",
            "tool_name": "Read",
            "tool_input": { "file_path": self.place.project().join("src/main.rs") },
        });
        let mut command = self.place.command(COLLAB, "hook claude");
        command.env("COLLAB_AGENT", agent);
        Place::feed(command, &input.to_string())
    }

    /// Removes the mail that measurements have sent, so that it weighs on no later one.
    pub fn remove_new_mail(&self) -> Result {
        for inbox in fs::read_dir(self.place.shared("inbox"))? {
            for message in fs::read_dir(inbox?.path()).into_iter().flatten() {
                let message = message?;
                if !message.file_name().to_string_lossy().contains("-Note-") {
                    fs::remove_file(message.path())?;
                }
            }
        }
        Ok(())
    }

    /// Sends a message from `dev-01`, and gives its id.
    pub fn send(&self, to: &str) -> Result<String> {
        self.place.field(&format!("inbox send --as dev-01 --to {to} --title Hello"), "id")
    }
}

/// Eight hexadecimal digits that differ for each `number`, and look as random as real ids do.
fn serial(number: usize) -> String {
    format!("{:08x}", (number as u32 + 1).wrapping_mul(2_654_435_761))
}

/// The time of the `number`th of `count` things, which are spread over the year before yesterday.
fn moment(number: usize, count: usize) -> String {
    let ago = chrono::Duration::days(1)
        + chrono::Duration::days(364) * (count - number) as i32 / count as i32;
    (chrono::Utc::now() - ago).to_rfc3339_opts(chrono::SecondsFormat::Millis, true)
}

fn developer(number: usize) -> String {
    agent(1 + number % (AGENTS - 1))
}

fn write_year(tree: &Path) -> Result {
    for folder in ["tasks", "handoffs", "reviews"] {
        fs::create_dir_all(tree.join(folder))?;
    }
    for number in 0..AGENTS {
        fs::create_dir_all(tree.join("inbox").join(agent(number)))?;
    }
    let tasks = shrunk(FINISHED_TASKS);
    for number in 0..tasks {
        write_finished_task(tree, number, &moment(number, tasks))?;
    }
    let messages = shrunk(READ_MESSAGES);
    for number in 0..messages {
        write_read_message(tree, number, number * tasks / messages, &moment(number, messages))?;
    }
    Ok(())
}

fn write_finished_task(tree: &Path, number: usize, at: &str) -> Result {
    let serial = serial(number);
    let author = developer(number);
    let title = format!("Rework part {number}");
    let commit = serial.repeat(5);
    let task = format!(
        "---\nid: T-{serial}\ntitle: {title}\nstatus: DONE\npriority: P2\nassignee: {author}\n\
         reviewer: {LEAD}\ncreated_by: {LEAD}\ncreated_at: '{at}'\ndeadline: null\ndepends_on: []\n\
         last_updated_at: '{at}'\napprovals: [{LEAD}]\nrev: a{serial}001\n---\n\n\
         # T-{serial}: {title}\n\n\
         It reads its settings each time, which is slow under load. Keep them in memory.\n\n\
         ## Acceptance criteria\n\n- [x] It has a test\n- [x] The manual says so\n\n\
         ## Progress log\n\n| Time | By | Event |\n|---|---|---|\n\
         | {at} | {LEAD} | created |\n| {at} | {author} | ASSIGNED -> IN_PROGRESS |\n\
         | {at} | {author} | IN_PROGRESS -> REVIEW: HO-{serial} to {LEAD} |\n\
         | {at} | {LEAD} | REVIEW -> DONE: see RV-{serial} |\n"
    );
    let handoff = format!(
        "---\nid: HO-{serial}\ntask: T-{serial}\nfrom: {author}\nto: {LEAD}\ncreated_at: '{at}'\n\
         commit: '{commit}'\nbranch: main\nbase: null\nfiles: [src/part{number}.rs]\nfiles_total: 1\n\
         rev: a{serial}002\n---\n\n# {title}\n\n## Done\n\nThe settings are kept in memory.\n"
    );
    let review = format!(
        "---\nid: RV-{serial}\ntask: T-{serial}\nhandoff: HO-{serial}\nreviewer: {LEAD}\n\
         verdict: approved\ncommit: '{commit}'\ncreated_at: '{at}'\nrev: a{serial}003\n---\n\n# {title}\n"
    );
    fs::write(tree.join(format!("tasks/T-{serial}-Rework-part-{number}.md")), task)?;
    fs::write(tree.join(format!("handoffs/HO-{serial}.md")), handoff)?;
    Ok(fs::write(tree.join(format!("reviews/RV-{serial}.md")), review)?)
}

/// Three messages in ten are the lead's. Half are read and half are done.
fn write_read_message(tree: &Path, number: usize, task: usize, at: &str) -> Result {
    let is_leads = number % 10 < 3;
    let from = if is_leads { developer(number) } else { LEAD.to_owned() };
    let to = if is_leads { LEAD.to_owned() } else { developer(number) };
    let task = serial(task);
    let serial = serial(number);
    let status = if number.is_multiple_of(2) { "read" } else { "done" };
    let text = format!(
        "---\nid: MSG-{serial}\nfrom: {from}\nto: {to}\npriority: P2\ntype: notification\n\
         status: {status}\ncreated_at: '{at}'\nrelated_task: T-{task}\nrequires_response: false\n\
         read_at: '{at}'\nrev: a{serial}004\n---\n\n# Note {number}\n\n\
         The settings are in memory now, so you need not read them again.\n"
    );
    Ok(fs::write(tree.join(format!("inbox/{to}/{serial}-Note-{number}.md")), text)?)
}

/// Makes a year-old team that stays on disk, to profile commands in.
pub fn keep() -> Result {
    println!("{}", Aged::new(Age::YearOld)?.place.keep().display());
    Ok(())
}
