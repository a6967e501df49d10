//! Finding the process of the session that a hook runs for.

use std::path::Path;

use crate::{agents::tools::Tool, platform::Process};

/// How many shells and launchers may stand between a tool and its hook.
const DEPTH: usize = 4;

/// The nearest ancestor of this hook that is the tool's program, or an interpreter running it.
pub(super) fn nearest(tool: &Tool) -> Option<Process> {
    let is_tool = |process: &Process| {
        let arguments = process.arguments();
        let mut words = arguments.iter().filter(|word| !word.starts_with('-'));
        let mut program = words.next().map(|word| stem(word));
        if matches!(program, Some("node" | "bun")) {
            program = words.next().map(|word| stem(word));
        }
        program.is_some_and(|program| tool.programs.contains(&program))
    };
    Process::ancestors().take(DEPTH).find(is_tool)
}

fn stem(path: &str) -> &str {
    Path::new(path).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

/// Whether this Codex process serves threads for others, and so is no one session.
pub(super) fn is_codex_server(process: &Process) -> bool {
    process.arguments().iter().any(|word| word == "app-server")
}

/// The Codex window in which a person has just given a prompt in `folder`.
///
/// Hooks come from a daemon that all windows share, and name no window. But the person typed in
/// it, so it is the one whose terminal was read last. `is_bound` breaks a tie.
pub(super) fn codex_window(
    server: &Process,
    folder: &Path,
    is_bound: impl Fn(&Process) -> bool,
) -> Option<Process> {
    // An editor runs a server of its own, whose threads are in no terminal.
    if !server.arguments().iter().any(|word| word == "--managed-daemon") {
        return None;
    }
    let mut windows = Process::named("codex");
    windows.retain(is_codex_window);
    let folder = folder.canonicalize().ok();
    let is_in_folder =
        |window: &Process| window.folder().and_then(|f| f.canonicalize().ok()) == folder;
    // A window that was told to work in another folder is not in that folder itself.
    if windows.iter().any(is_in_folder) {
        windows.retain(is_in_folder);
    }
    let mut ranked: Vec<_> = windows
        .into_iter()
        .map(|window| ((window.last_input(), !is_bound(&window)), window))
        .collect();
    ranked.sort_by_key(|(rank, window)| (*rank, window.started));
    let (best, window) = ranked.pop()?;
    let is_tied = ranked.last().is_some_and(|(second, _)| *second == best);
    let (_, is_new) = best;
    // Of two new windows the later is the likelier. A wrong guess between two that have agents
    // would take one from a live session.
    (!is_tied || is_new).then_some(window)
}

fn is_codex_window(process: &Process) -> bool {
    const OTHER_USES: [&str; 5] = ["app-server", "exec", "queue", "mcp-server", "sandbox"];
    let arguments = process.arguments();
    // The same program is also Codex's sandbox and its patch tool, under other names.
    arguments.first().is_some_and(|program| stem(program) == "codex")
        && !arguments.iter().any(|word| OTHER_USES.contains(&word.as_str()))
}
