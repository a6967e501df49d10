//! Settings that cannot be used.

use super::{Findings, Problem};
use crate::{
    model::Manifest,
    ops::{
        Context,
        config::{self, MACHINE_FILE, Report, setting::Scope},
    },
};

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let machine_file = format!(".local/{MACHINE_FILE}");
    let reports = match config::list(context) {
        Ok(reports) => reports,
        Err(error) => return findings.add(Problem::Broken, &machine_file, error.message),
    };
    // A MANIFEST that cannot be read, or its `human_gate`, has been found already.
    let is_manifest_known = findings.0.iter().any(|finding| finding.path == Manifest::PATH);
    for Report { key, scope, problem, trusted, .. } in reports {
        match (problem, scope) {
            (Some(_), Scope::Team) if is_manifest_known => {}
            (Some(problem), Scope::Team) => findings.add(Problem::Broken, Manifest::PATH, problem),
            (Some(problem), Scope::Machine) => findings.add(Problem::Broken, &machine_file, problem),
            // This is no fault: a machine that never needs the command need not approve it.
            (None, _) if trusted == Some(false) => context.warn(format!(
                "{key} will not be used on this machine until you approve it; see `collab config {key}`"
            )),
            (None, _) => {}
        }
    }
}
