//! The spellings of a time that are read: a date, then perhaps a time of day and a zone, each from
//! a short list. Every part of a text must be accounted for, so that none is silently ignored.

use chrono::{
    DateTime, Datelike, NaiveDate, NaiveTime, TimeDelta, Utc, Weekday,
    format::{Parsed, StrftimeItems, parse_and_remainder},
};
use unicode_normalization::UnicodeNormalization;

/// `%B` takes a month's name or its first three letters. A space stands for any number of spaces.
const DATES: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y%m%d",
    "%Y年%m月%d日",
    "%Y년 %m월 %d일",
    "%d %B %Y",
    "%d-%B-%Y",
    "%B %d %Y",
    "%d.%m.%Y",
    // These two are only read where they cannot disagree.
    "%d/%m/%Y",
    "%m/%d/%Y",
];

const CLOCKS: &[&str] = &[
    "%H:%M:%S%.f",
    "%H:%M",
    "%H%M%S",
    "%I:%M:%S %p",
    "%I:%M %p",
    "%I %p",
    "%p %I:%M",
    "%p %I:",
    "%H:",
];

/// Hours east of UTC. Only abbreviations with one meaning: CST, IST and BST each name several zones.
const ZONES: &[(&str, i64)] = &[
    ("z", 0),
    ("utc", 0),
    ("gmt", 0),
    ("cet", 1),
    ("cest", 2),
    ("hkt", 8),
    ("sgt", 8),
    ("jst", 9),
    ("kst", 9),
    ("est", -5),
    ("edt", -4),
    ("mst", -7),
    ("mdt", -6),
    ("pst", -8),
    ("pdt", -7),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Moment {
    Day(NaiveDate),
    Instant(DateTime<Utc>),
}

/// What `text` means, if it has exactly one meaning.
pub(super) fn read(text: &str) -> Option<Moment> {
    if let Ok(time) = DateTime::parse_from_rfc3339(text) {
        return Some(Moment::Instant(time.to_utc()));
    }
    if text.len() > 100 {
        return None;
    }
    let text = tidy(text);
    if let Some(instant) = epoch(&text) {
        return Some(Moment::Instant(instant));
    }
    let mut meanings = DATES.iter().filter_map(|format| read_as(&text, format));
    let first = meanings.next()?;
    meanings.all(|other| other == first).then_some(first)
}

/// `text` in lower case and plain characters, without the words that add nothing to a date.
fn tidy(text: &str) -> String {
    let text = text.nfkc().collect::<String>().to_lowercase();
    let text = text.trim_matches(|c: char| c.is_whitespace() || "'\"`*“”‘’".contains(c));
    let mut words = Vec::new();
    for word in text.split_whitespace().map(|word| word.trim_end_matches(',')) {
        let is_weekday = word.trim_matches(['(', ')']).parse::<Weekday>().is_ok();
        if !is_weekday && !matches!(word, "at" | "of") {
            words.push(without_ordinal(word));
        }
    }
    // `date` and `git log` put the year after the time: `Jun 17 13:05:00 UTC 2026`.
    if words.get(2).is_some_and(|word| word.contains(':'))
        && let Some(at) = words.iter().rposition(|word| word.len() == 4 && is_digits(word))
        && at > 2
    {
        let year = words.remove(at);
        words.insert(2, year);
    }
    let signs = [
        ("上午", "am"),
        ("下午", "pm"),
        ("点", ":"),
        ("时", ":"),
        ("時", ":"),
        ("分", ""),
        (",", "."),
    ];
    signs.iter().fold(words.join(" "), |text, (sign, plain)| text.replace(sign, plain))
}

/// `17` for `17th`.
fn without_ordinal(word: &str) -> &str {
    let number = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending));
    number.filter(|number| is_digits(number)).unwrap_or(word)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Seconds, milliseconds or microseconds since 1970, told apart by the number of digits.
fn epoch(text: &str) -> Option<DateTime<Utc>> {
    let whole = text.split_once('.').map_or(text, |(whole, _)| whole);
    if !is_digits(whole) {
        return None;
    }
    match whole.len() {
        9 | 10 => DateTime::parse_from_str(text, "%s%.f").ok().map(|time| time.to_utc()),
        13 => DateTime::from_timestamp_millis(text.parse().ok()?),
        16 => DateTime::from_timestamp_micros(text.parse().ok()?),
        _ => None,
    }
}

/// The meaning of `text`, if it starts with a date in `format`.
fn read_as(text: &str, format: &str) -> Option<Moment> {
    let (day, rest) = NaiveDate::parse_and_remainder(text, format).ok()?;
    // chrono lets numbers be short, which would make a date of `26-06-17` or `2026111`.
    let is_cut_short = format == "%Y%m%d" && !text.get(..8).is_some_and(is_digits);
    if is_cut_short || !(1000..=9999).contains(&day.year()) {
        return None;
    }
    if rest.is_empty() {
        return Some(Moment::Day(day));
    }
    let rest = rest.trim_start_matches([' ', 't', '_']);
    let instant = CLOCKS.iter().find_map(|format| {
        let (clock, zone) = clock(rest, format)?;
        day.and_time(clock).and_utc().checked_sub_signed(offset(zone.trim())?)
    })?;
    (instant.year() <= 9999).then_some(Moment::Instant(instant))
}

/// The time of day that `text` starts with, and what follows it.
fn clock<'a>(text: &'a str, format: &str) -> Option<(NaiveTime, &'a str)> {
    let mut parsed = Parsed::new();
    let rest = parse_and_remainder(&mut parsed, text, StrftimeItems::new(format)).ok()?;
    if parsed.minute().is_none() {
        parsed.set_minute(0).ok()?;
    }
    Some((parsed.to_naive_time().ok()?, rest))
}

/// How far east of UTC a zone is, such as `jst`, `+0800` or `(utc+8)`. No zone means UTC.
fn offset(zone: &str) -> Option<TimeDelta> {
    let zone = match zone.strip_suffix(')').and_then(|zone| zone.split_once('(')) {
        Some(("", inside)) => inside,
        // After a zone, brackets only spell out its name, as JavaScript's dates do.
        Some((before, _)) => before.trim_end(),
        None => zone,
    };
    if zone.is_empty() {
        return Some(TimeDelta::zero());
    }
    if let Some((_, hours)) = ZONES.iter().find(|(name, _)| *name == zone) {
        return Some(TimeDelta::hours(*hours));
    }
    let signed = zone.strip_prefix("utc").or(zone.strip_prefix("gmt")).unwrap_or(zone).trim_start();
    let digits = signed.strip_prefix(['+', '-'])?;
    let (hours, minutes) = match digits.split_once(':') {
        Some(parts) => parts,
        None if digits.len() == 4 => digits.split_at_checked(2)?,
        None => (digits, "0"),
    };
    let hours = hours.parse::<u8>().ok().filter(|hours| *hours < 24)?;
    let minutes = minutes.parse::<u8>().ok().filter(|minutes| *minutes < 60)?;
    let offset = TimeDelta::hours(hours.into()) + TimeDelta::minutes(minutes.into());
    Some(if signed.starts_with('-') { -offset } else { offset })
}
