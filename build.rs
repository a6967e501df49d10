//! On Linux, has the linker put the functions that commands run side by side. Most of a call is
//! spent paging the program in, and they are otherwise spread over all of it.

use std::{env, fs, path::PathBuf, process::Command};

const LAYOUT: &str = "src/platform/layout.ld";

fn main() {
    println!("cargo::rerun-if-changed={LAYOUT}");
    let is = |name: &str, value: &str| env::var(name).is_ok_and(|actual| actual == value);
    if is("CARGO_CFG_TARGET_OS", "linux")
        && is("PROFILE", "release")
        && is("CARGO_FEATURE_CLI", "1")
        && let Ok(folder) = env::var("CARGO_MANIFEST_DIR")
        && let argument = format!("-T{folder}/{LAYOUT}")
        && links_with(&argument) == Some(true)
    {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
}

/// Some linkers, such as gold and mold, do not read such a script, and then do without it.
fn links_with(argument: &str) -> Option<bool> {
    let folder = PathBuf::from(env::var_os("OUT_DIR")?);
    fs::write(folder.join("trial.rs"), "fn main() {}").ok()?;
    let mut rustc = Command::new(env::var_os("RUSTC")?);
    rustc.arg(folder.join("trial.rs")).arg("--out-dir").arg(&folder);
    rustc.arg("--target").arg(env::var_os("TARGET")?).arg(format!("-Clink-arg={argument}"));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS").ok()?.split_terminator('\x1f'));
    Some(rustc.output().ok()?.status.success())
}
