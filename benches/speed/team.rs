//! A tree of a given size, with four agents and some mail.

use std::{env, fs, path::Path};

use crate::{
    Result,
    place::{COLLAB, Place},
};

pub const SIZES: [usize; 4] = [10, 1_000, 10_000, 100_000];

/// `count`, divided by the number in `COLLAB_BENCH_SHRINK`. A shrunk run shows quickly that the
/// benchmark works, and its figures mean nothing.
pub fn shrunk(count: usize) -> usize {
    let divisor = env::var("COLLAB_BENCH_SHRINK").ok().and_then(|text| text.parse().ok());
    count.div_ceil(divisor.unwrap_or(1).max(1))
}

pub struct Team {
    pub place: Place,
    pub size: usize,
    /// Tasks of `codex-01` that are in progress.
    pub tasks: Vec<String>,
}

impl Team {
    /// `claude-01` has a session and no mail, `gemini-01` has ten unread messages.
    pub fn new(size: usize) -> Result<Self> {
        eprintln!("making a tree of {size} tasks");
        let place = Place::new()?;
        place.collab(
            "setup --agents cursor-01:Cursor,claude-01:Claude,codex-01:Codex,gemini-01:Gemini",
        )?;
        for n in 0..10 {
            place
                .collab(&format!("inbox send --to gemini-01 --title 'Message {n}' --body hello"))?;
        }
        let start = |_| {
            place.collab("task create Measure")?;
            place.field("task claim --next --as codex-01", "id")
        };
        let tasks = (0..8).map(start).collect::<Result<Vec<_>>>()?;
        write_tasks(&place.shared("tasks"), shrunk(size - tasks.len()))?;
        let team = Self { place, size, tasks };
        team.hook("SessionStart")?;
        team.place.run("sync", "")?;
        Ok(team)
    }

    /// What the Claude Code hook answers to an event.
    pub fn hook(&self, event: &str) -> Result<String> {
        self.place.fed(COLLAB, "hook claude", &self.event(event))
    }

    /// What Claude Code tells its hook.
    pub fn event(&self, event: &str) -> String {
        let input = serde_json::json!({
            "session_id": "85fe2377-4042-45b6-847e-468066ad96e1",
            "cwd": self.place.project(),
            "hook_event_name": event,
            "source": "startup",
            "tool_name": "Read",
            "tool_input": { "file_path": self.place.project().join("src/main.rs") },
        });
        input.to_string()
    }
}

/// Tasks as `task create` writes them, of about 700 bytes; three in four are done.
pub fn write_tasks(folder: &Path, count: usize) -> Result {
    const WORDS: [&str; 16] = [
        "parser", "login", "cache", "router", "export", "upload", "search", "billing", "session",
        "report", "schema", "worker", "queue", "theme", "import", "metrics",
    ];
    fs::create_dir_all(folder)?;
    let mut random = fastrand::Rng::with_seed(7);
    for n in 0..count {
        let id = format!("T-{:08x}", (n as u32 + 1).wrapping_mul(2_654_435_761));
        let [a, b, c] = [(); 3].map(|()| WORDS[random.usize(..WORDS.len())]);
        let status = if n % 4 > 0 { "DONE" } else { ["ASSIGNED", "IN_PROGRESS"][n / 4 % 2] };
        let (assignee, priority) = (["codex-01", "gemini-01", "cursor-01"][n % 3], random.u8(..4));
        let text = format!(
            "---\nid: {id}\ntitle: Rework the {a} for {b} {n}\nstatus: {status}\npriority: P{priority}\n\
             assignee: {assignee}\nreviewer: user\ncreated_by: claude-01\n\
             created_at: \"2026-01-05T09:30:00Z\"\ndeadline: null\ndepends_on: []\n\
             rev: \"{:012x}\"\n---\n\n# {id}: Rework the {a} for {b} {n}\n\n\
             The {a} reads its settings from the {b} each time, which makes the {c} slow under load.\n\
             Keep the settings in memory and reload them when the file changes.\n\n\
             ## Acceptance criteria\n\n- [ ] The {c} has a test\n- [ ] The manual says so\n\n\
             ## Progress log\n\n| Time | By | Event |\n|---|---|---|\n\
             | 2026-01-05T09:30:00Z | claude-01 | created |\n",
            random.u64(..1 << 48)
        );
        fs::write(folder.join(format!("{id}-Rework-the-{a}-for-{b}-{n}.md")), text)?;
    }
    Ok(())
}
