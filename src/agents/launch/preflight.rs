//! What a tool can say of itself without asking a model: whether it is logged in, and whether it
//! will run our hooks.
//!
//! Only a plain "no" counts. A tool that is too old to be asked, or that does not answer, is given
//! its first turn, which tells the same.

use std::{
    env,
    path::Path,
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use serde_json::{Value, json};

use super::{Launcher, Program, act_as, arguments::Permissions};
use crate::{
    agents::tools::{Dialect, Tool},
    model::{Error, Result},
    ops::Context,
    platform::{Job, Stream},
};

const PATIENCE: Duration = Duration::from_secs(15);

impl Launcher {
    /// Refuses an agent whose tool says that it is not logged in, or will skip the hooks.
    pub fn preflight(&self, context: &Context) -> Result<()> {
        let Program::Tool { tool, file, permissions } = &self.program else { return Ok(()) };
        // The human's own flags may name another login, or waive the trust.
        if matches!(permissions, Permissions::Flags(_)) {
            return Ok(());
        }
        let project = context.project_root();
        let mut command = Command::new(file);
        act_as(context, &self.agent, &project, &mut command);
        match self.dialect() {
            Some(Dialect::Claude) => ask_claude(tool, command),
            Some(Dialect::Codex) => ask_codex(tool, command, &project),
            _ => Ok(()),
        }
    }
}

fn not_logged_in(tool: &Tool, remedy: &str) -> Error {
    Error::invalid(format!("{} is not logged in", tool.title)).with_hint(format!("run `{remedy}`"))
}

fn ask_claude(tool: &Tool, mut command: Command) -> Result<()> {
    command.args(["auth", "status"]);
    let finished = Job::new(command).timeout(PATIENCE).run();
    let status = finished.ok().and_then(|finished| finished.log.parse::<Value>().ok());
    if status.is_some_and(|status| status["loggedIn"] == false) {
        return Err(not_logged_in(tool, "claude auth login"));
    }
    Ok(())
}

fn ask_codex(tool: &Tool, command: Command, project: &Path) -> Result<()> {
    let [account, listed] = call_app_server(command, project);
    // `codex exec` takes this key, and the app server does not.
    let has_key = env::var_os("CODEX_API_KEY").is_some();
    if account["requiresOpenaiAuth"] == true && account["account"].is_null() && !has_key {
        return Err(not_logged_in(tool, "codex login"));
    }
    // In a project that it does not trust, it lists none of the project's hooks.
    let Some(hooks) = listed["data"][0]["hooks"].as_array() else { return Ok(()) };
    let is_ours =
        |hook: &&Value| hook["command"].as_str().is_some_and(|line| line.contains("hook codex"));
    let is_skipped =
        |hook: &&Value| matches!(hook["trustStatus"].as_str(), Some("untrusted" | "modified"));
    let ours: Vec<_> = hooks.iter().filter(is_ours).collect();
    if ours.is_empty() || ours.iter().any(is_skipped) {
        let message = format!("{} does not trust this project's hooks", tool.title);
        return Err(Error::invalid(message).with_hint(tool.trust.unwrap_or_default()));
    }
    Ok(())
}

/// The results of `account/read` and `hooks/list`, each null if it did not come.
fn call_app_server(mut command: Command, project: &Path) -> [Value; 2] {
    let client = json!({ "name": "collab", "version": env!("CARGO_PKG_VERSION") });
    let calls = [
        ("initialize", json!({ "clientInfo": client })),
        ("account/read", json!({})),
        ("hooks/list", json!({ "cwds": [project.to_string_lossy()] })),
    ];
    let mut input = String::new();
    for (method, params) in calls {
        input += &format!("{}\n", json!({ "id": method, "method": method, "params": params }));
    }
    command.arg("app-server");
    let stop = Arc::new(AtomicBool::new(false));
    let mut account = None;
    let mut hooks = None;
    let hear = |stream, line: &str| {
        let reply = line.parse::<Value>().unwrap_or_default();
        match reply["id"].as_str() {
            _ if stream == Stream::Stderr => {}
            Some("account/read") => account = Some(reply["result"].clone()),
            Some("hooks/list") => hooks = Some(reply["result"].clone()),
            _ => {}
        }
        stop.store(account.is_some() && hooks.is_some(), Ordering::Relaxed);
    };
    // At the end of its input it would leave without answering.
    let job = Job::new(command).input(input).keep_input_open().timeout(PATIENCE).stop_on(&stop);
    // A program that cannot be started has said nothing, and its first turn reports why.
    let _ = job.start().and_then(|running| running.finish(hear));
    [account, hooks].map(Option::unwrap_or_default)
}
