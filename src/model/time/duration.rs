//! Lengths of time as people write them.

use chrono::TimeDelta;

use crate::model::{Error, Result};

/// Reads a length of time such as `90s`, `1h30m` or `2d`. A bare number is seconds.
pub(crate) fn parse_duration(text: &str) -> Result<TimeDelta> {
    const CENTURY: f64 = 100.0 * 365.0 * 86_400_000.0;
    let refuse = |why: &str| {
        Error::invalid(format!("'{text}' {why}")).with_hint("write it like 90s, 30m, 1h30m or 2d")
    };
    let milliseconds = milliseconds(&text.trim().to_lowercase())
        .ok_or_else(|| refuse("is not a length of time"))?;
    if milliseconds < 1.0 {
        return Err(refuse("is no time at all"));
    }
    if milliseconds > CENTURY {
        return Err(refuse("is longer than 100 years"));
    }
    Ok(TimeDelta::milliseconds(milliseconds.round() as i64))
}

fn milliseconds(mut rest: &str) -> Option<f64> {
    let mut total = None;
    while !rest.is_empty() {
        let number: f64 = take(&mut rest, |c| c.is_ascii_digit() || c == '.').parse().ok()?;
        let unit = match take(&mut rest, char::is_alphabetic) {
            "" if total.is_none() && rest.is_empty() => 1e3,
            "ms" => 1.0,
            "s" | "sec" | "secs" | "second" | "seconds" => 1e3,
            "m" | "min" | "mins" | "minute" | "minutes" => 60e3,
            "h" | "hr" | "hrs" | "hour" | "hours" => 3600e3,
            "d" | "day" | "days" => 86_400e3,
            "w" | "week" | "weeks" => 604_800e3,
            _ => return None,
        };
        total = Some(total.unwrap_or(0.0) + number * unit);
    }
    total
}

/// Takes the `wanted` characters off the start of `rest`, and any white space after them.
fn take<'a>(rest: &mut &'a str, wanted: impl Fn(char) -> bool) -> &'a str {
    let (taken, after) = rest.split_at(rest.find(|c| !wanted(c)).unwrap_or(rest.len()));
    *rest = after.trim_start();
    taken
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_positive_and_bounded() {
        for (text, seconds) in
            [("90", 90), ("90s", 90), ("1h30m", 5400), ("1.5 hours", 5400), ("2D", 172_800)]
        {
            assert_eq!(parse_duration(text).unwrap().num_seconds(), seconds, "{text}");
        }
        for text in ["", "0", "-5m", "1h30", "5x", "m", "99999999999999999999d"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
