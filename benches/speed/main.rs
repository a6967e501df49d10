//! Measures `collab` as a whole process beside its rivals and the machine's floors, and prints
//! the tables of `docs/performance.md`. Linux only.
//!
//! `cargo bench --profile dist --bench speed [-- PART…]`, where a part is `calls`, `lists`, `load`, `rooms`,
//! `views`, `sync`, `context`, `overlap` or `runner`.

mod calls;
mod context;
mod floors;
mod lists;
mod load;
mod overlap;
mod place;
mod race;
mod report;
mod rivals;
mod rooms;
mod runner;
mod sync;
mod syncthing;
mod team;
mod views;

use std::{
    env,
    process::{Command, ExitCode},
};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Set once the benchmark is in a network namespace of its own.
const ISOLATED: &str = "COLLAB_BENCH_ISOLATED";

fn main() -> Result<ExitCode> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    if env::var_os(ISOLATED).is_none() {
        // With nothing but loopback, no rival can reach the network, and the wire can be counted.
        let status = Command::new("unshare")
            .args(["--net", "--map-root-user", "sh", "-c", r#"ip link set lo up && exec "$@""#])
            .args(["sh".into(), env::current_exe()?])
            .args(&arguments)
            .env(ISOLATED, "1")
            .status()
            .map_err(|error| format!("cannot run unshare, which util-linux provides: {error}"))?;
        return Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }

    let parts: Vec<_> = arguments.iter().filter(|word| !word.starts_with('-')).collect();
    let wanted = |part: &str| parts.is_empty() || parts.iter().any(|named| *named == part);
    if wanted("calls") || wanted("lists") {
        let teams = team::SIZES.map(team::Team::new).into_iter().collect::<Result<Vec<_>>>()?;
        if wanted("calls") {
            calls::run(&teams)?;
        }
        if wanted("lists") {
            lists::run(&teams)?;
        }
    }
    for (part, run) in [
        ("load", load::run as fn() -> Result),
        ("rooms", rooms::run),
        ("views", views::run),
        ("sync", sync::run),
        ("context", context::run),
        ("overlap", overlap::run),
        ("runner", runner::run),
    ] {
        if wanted(part) {
            run()?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
