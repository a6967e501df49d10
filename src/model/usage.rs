//! What an agent has used, as its tool reports it.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The figures of an agent's latest session. Each is `None` if its tool has not told.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// The model that answered last.
    pub model: Option<String>,
    /// How full its context window is, from 0 to 100.
    pub context_percent: Option<u8>,
    /// What the tool says that the session has cost.
    pub cost_usd: Option<Dollars>,
    /// Tokens read, from a cache too, and written.
    pub tokens: Option<u64>,
    /// The quota windows of its account.
    pub limits: Option<Vec<Quota>>,
}

/// One window of an account's quota.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Quota {
    /// Its length, such as `5h`, or else the tool's name for it.
    pub window: String,
    /// How much of it is used, from 0 to 100.
    pub used_percent: u8,
    /// When it starts afresh, in RFC 3339.
    pub resets_at: Option<String>,
}

/// An amount of US dollars. It is kept in billionths, so that sums are exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "f64", into = "f64")]
pub struct Dollars(pub(crate) u64);

impl From<f64> for Dollars {
    fn from(dollars: f64) -> Self {
        Self((dollars * 1e9).round() as u64)
    }
}

impl From<Dollars> for f64 {
    fn from(dollars: Dollars) -> Self {
        dollars.0 as f64 / 1e9
    }
}

impl fmt::Display for Dollars {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match f64::from(*self) {
            dollars if dollars > 0.0 && dollars < 0.005 => f.write_str("<$0.01"),
            dollars => write!(f, "${dollars:.2}"),
        }
    }
}

impl fmt::Display for Quota {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}%", self.window, self.used_percent)
    }
}

impl Usage {
    /// The known figures in a few words, such as `opus, context 41%, $1.20, 5h 80%`.
    pub(crate) fn summary(&self) -> String {
        let mut parts: Vec<String> = self.model.iter().cloned().collect();
        parts.extend(self.context_percent.map(|percent| format!("context {percent}%")));
        parts.extend(self.cost_usd.map(|cost| cost.to_string()));
        parts.extend(self.limits.iter().flatten().map(Quota::to_string));
        parts.join(", ")
    }
}
