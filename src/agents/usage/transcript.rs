//! The usage figures in a tool's transcript, which is one JSON object a line and only grows.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{quotas, sum};
use crate::{
    agents::tools::Dialect,
    model::{Dollars, Error, Result},
    ops::usage::Reading,
};

/// A message is written again for each of its parts, among at most this many others.
const RECENT_MESSAGES: usize = 16;

/// How far the files of one session have been read. The first is the conversation itself, and any
/// others are its subagents'.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Bookmark(Vec<Position>);

#[derive(Default, Serialize, Deserialize)]
struct Position {
    path: PathBuf,
    offset: u64,
    /// All that the file has told of up to there.
    tokens: Option<u64>,
    /// The last messages, each with the tokens that were counted for it.
    recent: Vec<(String, u64)>,
}

impl From<Value> for Bookmark {
    /// A bookmark that cannot be understood starts again at the top, which gives the same totals.
    fn from(value: Value) -> Self {
        serde_json::from_value(value).unwrap_or_default()
    }
}

impl Bookmark {
    /// Takes `path` as the conversation's transcript.
    pub fn follow(&mut self, path: &Path) {
        if self.0.first().is_none_or(|main| main.path != path) {
            self.0 = vec![Position { path: path.to_owned(), ..Position::default() }];
        }
    }

    /// Reads what is new into `reading`, and says whether anything was.
    pub fn read_on(mut self, dialect: Dialect, reading: &mut Reading) -> Result<bool> {
        if dialect == Dialect::Claude {
            self.add_subagents();
        }
        let mut has_grown = false;
        for (index, position) in self.0.iter_mut().enumerate() {
            let offset = position.offset;
            // A subagent has a model and a context of its own.
            let mut of_subagent = Reading::default();
            let target = if index == 0 { &mut *reading } else { &mut of_subagent };
            let read = position.read_on(dialect, target);
            read.map_err(|error| Error::io(format!("read {}", position.path.display()), &error))?;
            has_grown |= position.offset != offset;
        }
        reading.total.tokens =
            self.0.iter().filter_map(|file| file.tokens).reduce(u64::saturating_add);
        reading.bookmark = serde_json::to_value(&self).ok();
        Ok(has_grown)
    }

    fn add_subagents(&mut self) {
        let Some(main) = self.0.first() else { return };
        let entries = fs::read_dir(main.path.with_extension("").join("subagents"));
        for path in entries.into_iter().flatten().flatten().map(|entry| entry.path()) {
            let is_transcript = path.extension().is_some_and(|extension| extension == "jsonl");
            if is_transcript && self.0.iter().all(|known| known.path != path) {
                self.0.push(Position { path, ..Position::default() });
            }
        }
    }
}

impl Position {
    fn read_on(&mut self, dialect: Dialect, reading: &mut Reading) -> io::Result<()> {
        let length = match fs::metadata(&self.path) {
            Ok(metadata) if metadata.is_file() => metadata.len(),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            // A tool makes its transcript with the first message, and deletes old ones.
            _ => return Ok(()),
        };
        if length < self.offset {
            *self = Self { path: self.path.clone(), ..Self::default() };
        }
        let mut file = BufReader::new(File::open(&self.path)?);
        file.seek(SeekFrom::Start(self.offset))?;
        let mut line = Vec::new();
        loop {
            line.clear();
            file.read_until(b'\n', &mut line)?;
            // A line without its end is still being written.
            if !line.ends_with(b"\n") {
                return Ok(());
            }
            self.offset += line.len() as u64;
            // Most lines are long and tell nothing of usage, so they are not parsed.
            let has = |word: &[u8]| memchr::memmem::find(&line, word).is_some();
            if (has(b"okens\"") || has(b"rate_limits") || has(b"totalCostUSD"))
                && let Ok(entry) = serde_json::from_slice(&line)
            {
                self.take(dialect, &entry, reading);
            }
        }
    }

    fn take(&mut self, dialect: Dialect, entry: &Value, reading: &mut Reading) {
        match (dialect, entry["type"].as_str().unwrap_or_default()) {
            (Dialect::Claude, "assistant") => self.claude_message(entry, reading),
            (Dialect::Claude, "cost-state") if entry["hasUnknownModelCost"] != true => {
                reading.total.cost_usd = entry["totalCostUSD"].as_f64().map(Dollars::from);
            }
            (Dialect::Codex, "token_usage_record") => {
                note_model(&entry["payload"]["model"], reading)
            }
            (Dialect::Codex, "event_msg") if entry["payload"]["type"] == "token_count" => {
                let info = &entry["payload"]["info"];
                self.tokens = self.tokens.max(info["total_token_usage"]["total_tokens"].as_u64());
                let fill = info["last_token_usage"]["total_tokens"].as_u64();
                reading.context_tokens = fill.or(reading.context_tokens);
                let window = info["model_context_window"].as_u64();
                reading.context_window = window.or(reading.context_window);
                reading.limits = quotas(&entry["payload"]["rate_limits"]).or(reading.limits.take());
            }
            (Dialect::Gemini, "gemini") => {
                self.count(&entry["id"], entry["tokens"]["total"].as_u64());
                note_model(&entry["model"], reading);
            }
            (Dialect::Copilot, "session.shutdown") => {
                let data = &entry["data"];
                let models = data["accountingSnapshot"]["modelMetrics"].as_object();
                let Some(models) = models.or(data["modelMetrics"].as_object()) else { return };
                let used = |model: &Value| sum(&model["usage"], &["inputTokens", "outputTokens"]);
                let total = models.values().filter_map(used).reduce(u64::saturating_add);
                self.tokens = self.tokens.max(total);
                note_model(&data["currentModel"], reading);
            }
            _ => {}
        }
    }

    fn claude_message(&mut self, entry: &Value, reading: &mut Reading) {
        const READ: [&str; 3] =
            ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        let message = &entry["message"];
        // Claude Code writes its own error texts as messages of this model.
        if message["model"] == "<synthetic>" {
            return;
        }
        let Some(read) = sum(&message["usage"], &READ) else { return };
        let written = message["usage"]["output_tokens"].as_u64().unwrap_or(0);
        self.count(&message["id"], Some(read.saturating_add(written)));
        if entry["isSidechain"] != true {
            reading.context_tokens = Some(read);
            note_model(&message["model"], reading);
        }
    }

    /// Counts a message once, with the highest figure that it is written with.
    fn count(&mut self, id: &Value, tokens: Option<u64>) {
        let Some(tokens) = tokens else { return };
        let mut counted = 0;
        if let Some(id) = id.as_str() {
            if let Some(index) = self.recent.iter().position(|(known, _)| known == id) {
                counted = self.recent.remove(index).1;
            }
            self.recent.insert(0, (id.to_owned(), tokens.max(counted)));
            self.recent.truncate(RECENT_MESSAGES);
        }
        self.tokens = Some(self.tokens.unwrap_or(0).saturating_add(tokens.saturating_sub(counted)));
    }
}

fn note_model(name: &Value, reading: &mut Reading) {
    if let Some(name) = name.as_str() {
        reading.model = Some(name.to_owned());
    }
}
