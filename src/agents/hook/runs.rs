//! What `doctor` says of the hooks on this machine.

use crate::{
    agents::{install::mentions_us, tools::TOOLS, wake},
    ops::{Context, delivery::hook_log, session},
};

/// One line for each hook that has run on this machine, each tool whose hooks never have, and each
/// idle session that cannot be woken.
pub(crate) fn hook_report(context: &Context) -> Vec<String> {
    let runs = hook_log::list(context);
    let mut lines = Vec::new();
    for run in &runs {
        let mut line = format!("hook {} {}: last ran {}", run.tool, run.event, run.last_ran);
        if let Some((at, error)) = &run.last_error {
            line += &format!("; last error {at}: {error}");
        }
        lines.push(line);
    }
    for tool in TOOLS {
        let Some(hooks) = &tool.hooks else { continue };
        let has_run = runs.iter().any(|run| run.tool == tool.name);
        if !has_run && mentions_us(&context.project_root().join(hooks.file)) {
            let step = tool.trust.map(|step| format!("; {step}")).unwrap_or_default();
            lines.push(format!("hook {}: installed, but has never run{step}", tool.name));
        }
    }
    for session in
        session::open(context).iter().filter(|s| s.is_between_turns() && s.holds(context))
    {
        let agent = session.agent();
        if let Some(obstacle) = wake::report(context, &agent).obstacle {
            lines.push(format!("{agent} cannot be woken: {obstacle}"));
        }
    }
    lines
}
