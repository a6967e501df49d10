//! The Markdown tables that the benchmark prints.

use crate::team::SIZES;

/// Three digits or so; a dash for what was not measured.
pub fn figure(value: f64) -> String {
    match value {
        _ if value.is_nan() => "-".to_owned(),
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => format!("{value:.0}"),
    }
}

pub fn head(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

/// Starts a table with a column for each size of tree.
pub fn sizes(title: &str) {
    head(&[title, "10 tasks", "1,000", "10,000", "100,000"]);
}

pub fn by_size(name: &str, value: impl Fn(usize) -> f64) {
    println!("| {name} | {} |", SIZES.map(|size| figure(value(size))).join(" | "));
}

/// Starts a table of targets.
pub fn targets() {
    head(&["Target", "Measured", "At most", "Met"]);
}

pub fn target(name: &str, value: f64, most: f64) {
    let verdict = match value {
        _ if value.is_nan() => "skipped",
        _ if value <= most => "yes",
        _ => "**no**",
    };
    let shown = if value < 0.1 { format!("{value:.3}") } else { figure(value) };
    println!("| {name} | {shown} | {most} | {verdict} |");
}

/// The greatest of `values`; not a number if none was measured.
pub fn worst(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::NAN, f64::max)
}
