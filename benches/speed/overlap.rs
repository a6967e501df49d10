//! The hook after an edit, with eight worktrees of a repository of 50,000 files.

use std::{fs, path::Path};

use crate::{
    Result,
    place::{COLLAB, Place},
    race::{Race, time},
    report::{figure, head, target, targets},
    team::shrunk,
};

const FILES: usize = 50_000;
const AGENTS: usize = 8;
/// Every agent has changed this file, each in a place of its own.
const BUSY: &str = "src/0/0.rs";
/// Only the editor has changed this one.
const QUIET: &str = "src/1/1.rs";

/// A file of 400 lines, with `changed` in place of one.
fn source(changed: Option<(usize, &str)>) -> String {
    let line = |n| match changed {
        Some((at, text)) if at == n => format!("{text}\n"),
        _ => format!("const LINE_{n}: usize = {n};\n"),
    };
    (0..400).map(line).collect()
}

fn hook(
    place: &Place,
    folder: &Path,
    session: usize,
    event: &str,
    tool: &str,
    file: &str,
) -> Result<String> {
    let input = serde_json::json!({
        "session_id": format!("session-{session}"),
        "cwd": folder,
        "hook_event_name": event,
        "source": "startup",
        "tool_name": tool,
        "tool_input": { "file_path": folder.join(file) },
    });
    place.fed(COLLAB, "hook claude", &input.to_string())
}

pub fn run() -> Result {
    let files = shrunk(FILES).max(2);
    eprintln!("making {AGENTS} worktrees of {files} files");
    let place = Place::new()?;
    let commit = |folder: &Path| {
        let git = format!(
            "-C '{}' -c user.name=bench -c user.email=bench@example.invalid -c gc.auto=0",
            folder.display()
        );
        place.run("git", &format!("{git} add --all"))?;
        place.run("git", &format!("{git} commit --quiet --message work"))
    };
    for n in 0..files {
        let folder = place.project().join(format!("src/{}", n % 500));
        fs::create_dir_all(&folder)?;
        // The hook reads only the edited file. The rest are empty, since that is far quicker to
        // write nine times, and git's index and trees are no smaller for it.
        let text = if n < 2 { source(None) } else { String::new() };
        fs::write(folder.join(format!("{n}.rs")), text)?;
    }
    place.collab("init")?;
    commit(&place.project())?;
    place.run("git", "branch collab/team")?;
    let mut folders = Vec::new();
    for n in 0..AGENTS {
        place.collab(&format!("badge issue claude-{n} --role L1"))?;
        let folder =
            std::path::PathBuf::from(place.field(&format!("worktree add claude-{n}"), "path")?);
        hook(&place, &folder, n, "SessionStart", "", "")?;
        fs::write(folder.join(BUSY), source(Some((n * 40, "// mine"))))?;
        if n % 2 == 1 {
            commit(&folder)?;
        }
        folders.push(folder);
    }
    place.run("sync", "")?;

    let own = &folders[0];
    let edit = |file: &str, line: usize, is_news: bool| -> Result<f64> {
        fs::write(own.join(file), source(Some((line, &format!("// {}", fastrand::u64(..))))))?;
        time(|| {
            let answer = hook(&place, own, 0, "PostToolUse", "Edit", file)?;
            if answer.contains("Overlap") == is_news {
                Ok(())
            } else {
                Err(format!("the hook said {answer:?}").into())
            }
        })
    };
    let names = [
        "A file that only the editor has changed",
        "A file that all eight have changed",
        "An edit that makes a conflict, and tells both",
    ];
    let mut race = Race::default();
    race.add(names[0], 0, || edit(QUIET, 5, false));
    race.add(names[1], 0, || edit(BUSY, 5, false));
    race.add(names[2], 0, || edit(BUSY, 5, false).and_then(|_| edit(BUSY, 40, true)));
    race.add("read", 0, || time(|| hook(&place, own, 0, "PostToolUse", "Read", BUSY)));
    let medians = race.run(30)?;

    head(&["Eight worktrees of 50,000 files", "ms"]);
    println!("| The hook after a read | {} |", figure(medians.of("read", 0)));
    println!("| `collab overlap` | {} |", figure(time(|| place.collab("overlap"))?));
    targets();
    for name in names {
        target(&format!("The hook after an edit, ms. {name}"), medians.of(name, 0), 30.0);
    }
    Ok(())
}
