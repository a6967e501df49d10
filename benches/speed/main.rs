//! Measures `collab` as a whole process beside its rivals and the machine's floors, and prints
//! the tables of `docs/performance.md`. Linux only.
//!
//! `cargo speed [-- PART…]`, where a part is `calls`, `lists` or one
//! of [`PARTS`]. With `keep` instead, it makes a year-old team to profile in, and prints its folder.
//!
//! `COLLAB_BENCH_SHRINK=50 cargo test --bench speed -- PART` tries a part quickly, in a debug build.

mod age;
mod aged;
mod calls;
mod claims;
mod context;
mod floors;
mod import;
mod lists;
mod load;
mod overlap;
mod place;
mod race;
mod report;
mod restart;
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
    time::Instant,
};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Set once the benchmark is in a network namespace of its own.
const ISOLATED: &str = "COLLAB_BENCH_ISOLATED";

/// A part's name, and what measures it.
type Part = (&'static str, fn() -> Result);

/// The parts that make trees of their own.
const PARTS: &[Part] = &[
    ("load", load::run),
    ("rooms", rooms::run),
    ("views", views::run),
    ("sync", sync::run),
    ("context", context::run),
    ("overlap", overlap::run),
    ("runner", runner::run),
    ("age", age::run),
    ("restart", restart::run),
    ("claims", claims::run),
    ("import", import::run),
];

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
    if parts == ["keep"] {
        return aged::keep().map(|()| ExitCode::SUCCESS);
    }
    let known: Vec<_> =
        ["calls", "lists"].into_iter().chain(PARTS.iter().map(|(name, _)| *name)).collect();
    if let Some(unknown) = parts.iter().find(|part| !known.contains(&part.as_str())) {
        return Err(format!("there is no part {unknown}; name one of {}", known.join(", ")).into());
    }
    let wanted = |part: &str| parts.is_empty() || parts.iter().any(|named| *named == part);
    let mut failed = Vec::new();
    // A part that fails does not cost the figures of the others.
    let mut measure = |part: &'static str, run: &dyn Fn() -> Result| {
        let started = Instant::now();
        match run() {
            Ok(()) => eprintln!("{part} took {} s", started.elapsed().as_secs()),
            Err(error) => {
                eprintln!("{part} failed: {error}");
                failed.push(part);
            }
        }
    };
    if wanted("calls") || wanted("lists") {
        let teams = team::SIZES.map(team::Team::new).into_iter().collect::<Result<Vec<_>>>()?;
        if wanted("calls") {
            measure("calls", &|| calls::run(&teams));
        }
        if wanted("lists") {
            measure("lists", &|| lists::run(&teams));
        }
    }
    for (part, run) in PARTS {
        if wanted(part) {
            measure(part, run);
        }
    }
    if !failed.is_empty() {
        return Err(format!("these parts failed: {}", failed.join(", ")).into());
    }
    Ok(ExitCode::SUCCESS)
}
