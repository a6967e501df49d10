//! Points in time as people write them.

mod duration;
mod spelling;

use std::{fmt, str::FromStr};

use chrono::{DateTime, NaiveTime, SecondsFormat, Utc};
pub(crate) use duration::parse_duration;
use spelling::{Moment, read};

use super::{Error, Result};

/// A time or date from a document, kept as it was written.
///
/// The usual spellings are understood, if they have one meaning. A time without a zone is UTC.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Time(String);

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
            2026/06/17 22:05 JST|2026-06-17 22:05 (JST)|2026-06-17 21:05 (UTC+8)|2026-06-17 18:35 +05:30|\
            Wed Jun 17 15:05:00 2026 +0200|2026-06-17\u{a0}1:05pm|2026-06-17 13:05:00,000";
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
            "2026-06-17 17:00 (Tokyo)",
            "2026-06-17 17:00 CST",
            "Wed, 17 Jun 2026 13:05:00 CST",
            "2026-06-17 17:00 JST+8",
            "2026-06-17 (tentative)",
            "2026111",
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
}
