//! Claims that a command would have refused.

use super::{Findings, Problem};
use crate::{
    model::{Claim, Permission, Result, Task},
    ops::{Context, claim},
};

pub(super) fn check(context: &Context, tasks: &[Task], findings: &mut Findings) -> Result<()> {
    let claims = context.store().scan::<Claim>(Claim::FOLDER)?.items;
    for claim in &claims {
        findings.check_able(context, &claim.path, &claim.agent, Permission::ClaimFiles);
        for fault in claim::faults(claim) {
            findings.add(Problem::Broken, &claim.path, fault.message);
        }
    }
    let ledger = claim::Ledger::of(context, claims, Some(tasks));
    for (path, breach) in claim::breaches(context, &ledger) {
        findings.add(Problem::BrokenRule, &path, breach);
    }
    Ok(())
}
