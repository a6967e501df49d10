//! Points in time as people write them.

use std::{fmt, str::FromStr};

use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, SecondsFormat, TimeDelta, Utc};
use unicode_normalization::UnicodeNormalization;

use super::{Error, Result};

/// A time or date from a document, kept as it was written.
///
/// Any spelling with one obvious meaning is understood. A time without a zone is UTC.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Time(String);

enum Moment {
    Day(NaiveDate),
    Instant(DateTime<Utc>),
}

impl Time {
    /// Keeps `text`, whether or not it can be understood.
    pub fn new(text: &str) -> Self {
        Self(text.to_owned())
    }

    /// The canonical spelling of `instant`, to the millisecond: `2026-12-25T11:01:18.123Z`.
    pub fn at(instant: DateTime<Utc>) -> Self {
        Self(instant.to_rfc3339_opts(SecondsFormat::Millis, true))
    }

    /// The instant meant, which for a bare date is the start of that day.
    pub fn instant(&self) -> Option<DateTime<Utc>> {
        self.on_day(NaiveTime::MIN)
    }

    /// The last instant meant, which for a bare date is the end of that day.
    pub fn end(&self) -> Option<DateTime<Utc>> {
        self.on_day(NaiveTime::from_hms_milli_opt(23, 59, 59, 999)?)
    }

    fn on_day(&self, time: NaiveTime) -> Option<DateTime<Utc>> {
        Some(match read(&self.0)? {
            Moment::Day(day) => day.and_time(time).and_utc(),
            Moment::Instant(instant) => instant,
        })
    }
}

impl FromStr for Time {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match read(text) {
            Some(_) => Ok(Self::new(text.trim())),
            None => Err(Error::invalid(format!(
                "'{text}' is not a date or time with one clear meaning"
            ))
            .with_hint("write the year first, as in 2026-12-31 or 2026-12-31T17:00+08:00")),
        }
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if DateTime::parse_from_rfc3339(&self.0).is_ok() && is_canonical(&self.0) {
            return f.pad(&self.0);
        }
        match read(&self.0) {
            Some(Moment::Day(day)) => f.pad(&day.to_string()),
            Some(Moment::Instant(instant)) => {
                f.pad(&instant.to_rfc3339_opts(SecondsFormat::AutoSi, true))
            }
            None => f.pad(&self.0),
        }
    }
}

impl serde::Serialize for Time {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// chrono also takes a space for `T` and lower case, which other readers may not.
fn is_canonical(text: &str) -> bool {
    text.is_ascii() && !text.contains([' ', 't', 'z'])
}

fn read(text: &str) -> Option<Moment> {
    if let Ok(time) = DateTime::parse_from_rfc3339(text) {
        return Some(Moment::Instant(time.to_utc()));
    }
    if text.len() > 100 {
        return None;
    }
    let text: String = text.nfkc().collect();
    let text = text.trim_matches(|c: char| c.is_whitespace() || "'\"`*“”‘’".contains(c));
    if let Ok(time) = DateTime::parse_from_rfc2822(text) {
        return Some(Moment::Instant(time.to_utc()));
    }
    let moment = epoch(text).or_else(|| spelled(&text.to_lowercase()))?;
    match moment {
        Moment::Instant(instant) if !(0..=9999).contains(&instant.year()) => None,
        moment => Some(moment),
    }
}

fn epoch(text: &str) -> Option<Moment> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    if !whole.bytes().chain(fraction.bytes()).all(|b| b.is_ascii_digit()) {
        return None;
    }
    let instant = match whole.len() {
        9 | 10 => DateTime::from_timestamp(whole.parse().ok()?, nanoseconds(fraction)?),
        13 => DateTime::from_timestamp_millis(whole.parse().ok()?),
        16 => DateTime::from_timestamp_micros(whole.parse().ok()?),
        _ => None,
    };
    instant.map(Moment::Instant)
}

fn nanoseconds(fraction: &str) -> Option<u32> {
    format!("{fraction:0<9.9}").parse().ok()
}

const MONTHS: &str =
    "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
const FILLERS: &str = "t at of st nd rd th 年 月 日 号 년 월 일 分 秒 분 초";
/// Only abbreviations with one meaning: CST, IST and BST each name several zones.
const ZONES: [(&str, i64); 15] = [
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

/// What is left of a text, read from the left.
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn take(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.0.split_at(self.0.find(|c| !wanted(c)).unwrap_or(self.0.len()));
        self.0 = rest;
        taken
    }

    fn digits(&mut self) -> &'a str {
        self.take(|c| c.is_ascii_digit())
    }

    /// The digits after one of `marks`, if both come next.
    fn digits_after(&mut self, marks: &[char]) -> Option<&'a str> {
        self.0 = self
            .0
            .strip_prefix(marks)
            .filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))?;
        Some(self.digits())
    }

    fn clock(&mut self, first: &'a str) -> Option<NaiveTime> {
        let (hour, minute, second) = match first.len() {
            4 | 6 => (
                first.get(..2)?,
                first.get(2..4),
                first.get(4..).filter(|second| !second.is_empty()),
            ),
            _ => (
                first,
                self.digits_after(&[':', '.', '时', '時', '点']),
                self.digits_after(&[':', '分']),
            ),
        };
        let number = |digits: Option<&str>| digits.map_or(Some(0), |digits| digits.parse().ok());
        let fraction = nanoseconds(self.digits_after(&['.', ',']).unwrap_or(""))?;
        self.take(|c| "时時点".contains(c));
        NaiveTime::from_hms_nano_opt(hour.parse().ok()?, number(minute)?, number(second)?, fraction)
    }

    fn offset_minutes(&mut self) -> Option<i64> {
        let sign = if self.0.starts_with('-') { -1 } else { 1 };
        let digits = self.digits_after(&['+', '-'])?;
        let (hours, minutes) = match digits.len() {
            4 => digits.split_at(2),
            _ => (digits, self.digits_after(&[':']).unwrap_or("0")),
        };
        let (hours, minutes) = (hours.parse::<i64>().ok()?, minutes.parse::<i64>().ok()?);
        (hours < 24 && minutes < 60).then(|| sign * (hours * 60 + minutes))
    }
}

fn spelled(text: &str) -> Option<Moment> {
    let mut cursor = Cursor(text);
    let (mut numbers, mut month, mut clock, mut offset, mut afternoon) =
        (Vec::new(), None, None, None, None);
    while let Some(next) = cursor.0.chars().next() {
        if next.is_ascii_digit() {
            let digits = cursor.digits();
            let date_is_whole = numbers.len() + usize::from(month.is_some()) == 3;
            if date_is_whole || cursor.0.starts_with(':') {
                let hour_alone =
                    digits.len() < 3 && !cursor.0.starts_with([':', '.', '时', '時', '点']);
                if clock.is_some() || (hour_alone && !cursor.0.trim_start().starts_with(['a', 'p']))
                {
                    return None;
                }
                clock = Some(cursor.clock(digits)?);
            } else if numbers.is_empty() && matches!(digits.len(), 8 | 12 | 14) {
                numbers.extend([digits.get(..4)?, digits.get(4..6)?, digits.get(6..8)?]);
                if digits.len() > 8 {
                    clock = Some(cursor.clock(digits.get(8..)?)?);
                }
            } else {
                numbers.push(digits);
            }
        } else if clock.is_some() && matches!(next, '+' | '-') {
            offset = Some(cursor.offset_minutes()?);
        } else if next == '(' {
            cursor.take(|c| c != ')');
        } else if next.is_alphabetic() {
            let word = match next.is_ascii() {
                true => cursor.take(|c| c.is_ascii_alphabetic()),
                false => cursor.take(|c| c == next || c == '午'),
            };
            let find = |names: &str| {
                names.split(' ').position(|name| word.len() >= 3 && name.starts_with(word))
            };
            if let Some(index) = find(MONTHS).filter(|_| month.is_none()) {
                month = Some(u32::try_from(index).ok()? + 1);
            } else if let Some((_, hours)) = ZONES.iter().find(|(name, _)| *name == word) {
                offset = offset.or(Some(hours * 60));
            } else if matches!(word, "am" | "pm" | "上午" | "下午") {
                afternoon = Some(matches!(word, "pm" | "下午"));
            } else if find(WEEKDAYS).is_none() && !FILLERS.split(' ').any(|filler| filler == word) {
                return None;
            }
        } else if " \t-/.,_)".contains(next) {
            cursor.0 = cursor.0.get(1..)?;
        } else {
            return None;
        }
    }
    let day = date(
        &numbers,
        month,
        text.split(' ').next().is_some_and(|date| date.matches('.').count() == 2),
    )?;
    let Some(clock) = clock else { return Some(Moment::Day(day)) };
    let shift = match (afternoon, chrono::Timelike::hour(&clock)) {
        (Some(true), 1..12) => 12,
        (Some(false), 12) => -12,
        _ => 0,
    };
    let local = day.and_time(clock).and_utc();
    local
        .checked_add_signed(TimeDelta::minutes(shift * 60 - offset.unwrap_or(0)))
        .map(Moment::Instant)
}

/// With the year last, only dots, a month's name or a day above 12 tell which number is the day.
fn date(numbers: &[&str], month: Option<u32>, dotted: bool) -> Option<NaiveDate> {
    let small = |digits: &str| digits.parse::<u32>().ok().filter(|_| digits.len() <= 2);
    let (year, month, day) = match (numbers, month) {
        ([year, day] | [day, year], Some(month)) if year.len() == 4 => (year, month, small(day)?),
        ([year, month, day], None) if year.len() == 4 => (year, small(month)?, small(day)?),
        ([first, second, year], None) if year.len() == 4 => match (small(first)?, small(second)?) {
            (month, day) if day > 12 => (year, month, day),
            (day, month) if day > 12 || day == month || dotted => (year, month, day),
            _ => return None,
        },
        _ => return None,
    };
    NaiveDate::from_ymd_opt(year.parse().ok()?, month, day)
}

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

fn milliseconds(text: &str) -> Option<f64> {
    let mut cursor = Cursor(text);
    let mut total = None;
    while !cursor.0.is_empty() {
        let number: f64 = cursor.take(|c| c.is_ascii_digit() || c == '.').parse().ok()?;
        cursor.take(char::is_whitespace);
        let unit = match cursor.take(char::is_alphabetic) {
            "" if total.is_none() && cursor.0.is_empty() => 1e3,
            "ms" => 1.0,
            "s" | "sec" | "secs" | "second" | "seconds" => 1e3,
            "m" | "min" | "mins" | "minute" | "minutes" => 60e3,
            "h" | "hr" | "hrs" | "hour" | "hours" => 3600e3,
            "d" | "day" | "days" => 86_400e3,
            "w" | "week" | "weeks" => 604_800e3,
            _ => return None,
        };
        cursor.take(char::is_whitespace);
        total = Some(total.unwrap_or(0.0) + number * unit);
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn obvious_spellings_of_a_day_are_understood() {
        let spellings = "2026-06-17|2026/6/17|2026.06.17|20260617|17 June 2026|Jun 17th, 2026|17-JUN-2026|6/17/2026|\
            17/06/2026|17.6.2026|2026年6月17日|2026년 6월 17일|'2026-06-17'|Wednesday, June 17, 2026|２０２６-０６-１７";
        for text in spellings.split('|') {
            assert_eq!(Time::new(text).to_string(), "2026-06-17", "{text}");
        }
    }

    #[test]
    fn obvious_spellings_of_an_instant_are_understood() {
        let spellings = "2026-06-17T13:05:00Z|2026-06-17 13:05|2026-06-17t21:05+08:00|2026-06-17 08:05:00 -0500|\
            Wed, 17 Jun 2026 13:05:00 GMT|Wed Jun 17 13:05:00 UTC 2026|June 17, 2026 at 1:05 PM|20260617T130500Z|\
            Wed Jun 17 2026 21:05:00 GMT+0800 (China Standard Time)|2026年6月17日 下午1点05分|1781701500|1781701500000|\
            2026/06/17 22:05 JST|2026-06-17 13:05:00,000";
        let expected = "2026-06-17T13:05:00Z".parse::<DateTime<Utc>>().ok();
        for text in spellings.split('|') {
            assert_eq!(Time::new(text).instant(), expected, "{text}");
        }
    }

    #[test]
    fn unclear_text_is_kept_but_not_understood() {
        for text in [
            "01/02/2024",
            "soon",
            "",
            "2026-02-30",
            "2026-06",
            "26-06-17",
            "2026-06-17 25:00",
            "session_end",
        ] {
            assert_eq!(Time::new(text).instant(), None, "{text}");
            assert_eq!(Time::new(text).to_string(), text);
            assert!(text.parse::<Time>().unwrap_err().hint.is_some());
        }
    }

    #[test]
    fn a_bare_date_ends_when_its_day_does() {
        assert_eq!(
            Time::at(Time::new("2026-06-17").end().unwrap()).to_string(),
            "2026-06-17T23:59:59.999Z"
        );
        assert_eq!(Time::new("2026-06-17 10:00").end(), Time::new("2026-06-17 10:00").instant());
    }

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
