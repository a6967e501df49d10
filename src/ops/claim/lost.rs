//! Telling the loser when two machines claimed one task or path while apart. Every machine may do
//! this, so what is written holds no time and no name of a device.

use super::{Ledger, ledger};
use crate::{
    format::{
        collision::{self, Place},
        inbox::Letter,
    },
    model::{AgentId, Claim, Conflict, ConflictStatus, Priority, Result, Task, is_markdown},
    ops::{Context, conflict::side, inbox, presence, roster},
};

/// Tells whoever has lost a task or a path through the files at `changed`, which have just come from
/// another machine.
pub(crate) fn tell_losers(context: &Context, changed: &[impl AsRef<str>]) -> Result<()> {
    let within = |folder: &'static str| {
        let paths = changed.iter().map(AsRef::as_ref).filter(|path| is_markdown(path));
        paths.filter(move |path| path.split_once('/').is_some_and(|(top, _)| top == folder))
    };
    for path in within(Conflict::FOLDER) {
        if let Some((task, loser, winner)) = contested_task(context, path) {
            let letter = Letter {
                text: format!(
                    "You and {winner} both took it while your machines were apart. Stop work on it, \
                     and tell {winner} what you have done. The record is {path}."
                ),
                task: Some(task.id.clone()),
                ..warning(&loser, format!("{} went to {winner}", task.id))
            };
            inbox::post_once(context, &letter, &["lost task", path, loser.as_str()])?;
            presence::finished(context, &loser, &task.id);
        }
    }
    if within(Claim::FOLDER).next().is_some() { withdraw_lost_paths(context) } else { Ok(()) }
}

fn warning(to: &AgentId, title: String) -> Letter {
    Letter { priority: Priority::P1, ..Letter::new(&AgentId::system(), to, title) }
}

/// If the record at `path` is of two assignees for one task: the task, the loser and the winner.
fn contested_task(context: &Context, path: &str) -> Option<(Task, AgentId, AgentId)> {
    let record = context.store().open::<Conflict>(path).ok()??;
    let Conflict { file, status, .. } = &record.item;
    if *status != ConflictStatus::Open || file.split('/').next() != Some(Task::FOLDER) {
        return None;
    }
    let disputes = collision::read(record.document.body());
    let dispute = disputes
        .iter()
        .find(|d| matches!(&d.place, Place::Key(key) if key == Task::ASSIGNEE.name))?;
    let agent = |lines: &str| {
        roster::member(context, &AgentId::written(side(lines)?.text(Task::ASSIGNEE)?)).ok()
    };
    let loser = agent(&dispute.other)?;
    let winner = agent(&dispute.kept)?;
    let task = context.store().open::<Task>(file).ok()??.item;
    (loser != winner && !task.is_held_by(&loser)).then_some((task, loser, winner))
}

fn withdraw_lost_paths(context: &Context) -> Result<()> {
    let _lock = context.store().lock()?;
    let ledger = Ledger::of(context, context.store().scan::<Claim>(Claim::FOLDER)?.items, None);
    for losses in ledger.lost.chunk_by(|a, b| a.claim.path == b.claim.path) {
        let Some(ledger::Loss { claim, winner, .. }) = losses.first() else { continue };
        let lines: String = losses
            .iter()
            .map(|loss| format!("- `{}` is held by {}\n", loss.path, loss.winner.agent))
            .collect();
        let Ok(loser) = roster::member(context, &claim.agent) else { continue };
        let letter = Letter {
            text: format!(
                "These were claimed twice while your machines were apart, and are no longer \
                 yours. Stop editing them, and tell the holder what you changed.\n\n{lines}"
            ),
            task: claim.task.clone(),
            ..warning(&loser, format!("Claim {} lost to {}", claim.id, winner.agent))
        };
        inbox::post_once(context, &letter, &["lost claim", &claim.id, &lines])?;
        context.store().write(AgentId::system(), |tx| {
            ledger::strip(tx, claim, |path| losses.iter().any(|loss| loss.path == path))
        })?;
    }
    Ok(())
}
