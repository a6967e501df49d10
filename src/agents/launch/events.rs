//! Reading what a tool prints during a headless turn: one JSON object a line, in its own dialect.

use chrono::{DateTime, Utc};
use serde_json::Value;

use crate::{agents::tools::Dialect, platform::Stream};

/// The most of an answer that is kept, in bytes.
const ANSWER_BYTES: usize = 1 << 20;
/// How often OpenCode may fail to get an answer before its turn is stopped.
const OPENCODE_TRIES: u32 = 3;

/// What has been learnt of a turn so far.
#[derive(Debug, Default)]
pub(super) struct Heard {
    pub session: Option<String>,
    pub answer: String,
    pub cost: Option<f64>,
    pub tokens: Option<u64>,
    /// The tool calls that were refused, each as the tool's name and its subject.
    pub refused: Vec<(String, String)>,
    /// The error that ended the turn.
    pub error: Option<String>,
    pub is_limited: bool,
    pub resets_at: Option<DateTime<Utc>>,
    /// The error of the model's service or of the network, unless the turn has gone on since.
    pub outage: Option<String>,
    failed_requests: u32,
    pub is_over_budget: bool,
    /// Set when the tool would go on waiting at its limit, while another agent could do the work.
    pub is_stalled: bool,
    /// Gemini CLI names a tool in its call and not in the result.
    last_call: (String, String),
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The command or file that a tool call is about.
fn subject(input: &Value) -> &str {
    let keys = ["command", "file_path", "filePath", "path", "pattern"];
    keys.iter().find_map(|key| input[key].as_str()).unwrap_or_default()
}

fn mentions(message: &str, phrases: &[&str]) -> bool {
    let message = message.to_lowercase();
    phrases.iter().any(|phrase| message.contains(phrase))
}

/// Whether `status` stands in an error as a word of its own, and not within an id.
fn has_status(message: &str, status: &str) -> bool {
    message.split(|c: char| !c.is_alphanumeric() && c != '-').any(|word| word == status)
}

pub(super) fn is_about_limit(error: &str) -> bool {
    let phrases =
        ["usage limit", "rate limit", "rate_limit", "quota", "too many requests", "credit balance"];
    mentions(error, &phrases) || has_status(error, "429")
}

/// Whether an error is the service's or the network's, and so no fault of the agent or its task.
fn is_about_outage(error: &str) -> bool {
    let phrases = [
        "high demand",
        "overloaded",
        "waiting for network",
        "error sending request",
        "stream disconnected",
        "fetch failed",
    ];
    let statuses = ["500", "502", "503", "504", "529"];
    mentions(error, &phrases) || statuses.iter().any(|status| has_status(error, status))
}

/// Whether a tool has refused its command line, as another version of it may.
pub(super) fn is_about_arguments(output: &str) -> bool {
    mentions(output, &["usage: ", "unknown option", "unknown argument", "unexpected argument"])
}

pub(super) fn is_about_login(error: &str) -> bool {
    let phrases = [
        "/login",
        "logged in",
        "api key",
        "api-key",
        "unauthorized",
        "authenticat",
        "auth method",
        "trusted",
    ];
    mentions(error, &phrases) || has_status(error, "401")
}

impl Heard {
    /// Takes in one line, and gives what the agent is doing now if the line tells.
    pub fn take(&mut self, dialect: Option<Dialect>, stream: Stream, line: &str) -> Option<String> {
        if stream == Stream::Stderr {
            self.note_retry(dialect, line);
            return None;
        }
        let read = match dialect {
            Some(Dialect::Claude) => Self::claude,
            Some(Dialect::Codex) => Self::codex,
            Some(Dialect::Gemini) => Self::gemini,
            Some(Dialect::OpenCode) => Self::opencode,
            _ => {
                self.say(&format!("{line}\n"));
                return Some(line.to_owned());
            }
        };
        let event: Value = serde_json::from_str(line).ok()?;
        if self.session.is_none() {
            let keys = ["session_id", "thread_id", "sessionID"];
            self.session = keys.iter().find_map(|key| event[key].as_str()).map(str::to_owned);
        }
        let activity = read(self, &event);
        if activity.is_some() {
            self.outage = None;
            self.failed_requests = 0;
        }
        activity
    }

    /// Gemini CLI and OpenCode tell of their retries only on stderr, and would go on for long.
    fn note_retry(&mut self, dialect: Option<Dialect>, line: &str) {
        match dialect {
            Some(Dialect::Gemini) if line.starts_with("Attempt 3 failed with status 429") => {
                self.stall(line);
            }
            Some(Dialect::Gemini) if line.starts_with("Attempt ") && is_about_outage(line) => {
                self.outage = Some(line.to_owned());
            }
            // A small request is one for a title. The log does not give the HTTP status.
            Some(Dialect::OpenCode)
                if line.contains(r#"message="stream error""#) && line.contains("small=false") =>
            {
                self.failed_requests += 1;
                if self.failed_requests >= OPENCODE_TRIES {
                    let error = line.rsplit_once("error=").map_or(line, |(_, error)| error);
                    self.stall(error);
                    self.outage = Some(error.to_owned());
                }
            }
            _ => {}
        }
    }

    fn say(&mut self, words: &str) {
        if self.answer.len() < ANSWER_BYTES {
            self.answer.push_str(words);
        }
    }

    fn fail(&mut self, error: &str) {
        self.is_limited |= is_about_limit(error);
        if is_about_outage(error) {
            self.outage = Some(error.to_owned());
        }
        self.error = Some(error.to_owned());
    }

    fn stall(&mut self, error: &str) {
        self.fail(error);
        self.is_stalled = true;
    }

    fn count(&mut self, usage: &Value, keys: &[&str]) {
        for tokens in keys.iter().filter_map(|key| usage[key].as_u64()) {
            self.tokens = Some(self.tokens.unwrap_or(0).saturating_add(tokens));
        }
    }

    fn claude(&mut self, event: &Value) -> Option<String> {
        match text(&event["type"]) {
            "assistant" => {
                self.is_limited = matches!(text(&event["error"]), "rate_limit" | "billing_error");
                let blocks = event["message"]["content"].as_array()?;
                if matches!(text(&event["error"]), "server_error" | "overloaded") {
                    self.outage = blocks.first().map(|block| text(&block["text"]).to_owned());
                }
                let call = blocks.iter().find(|block| block["type"] == "tool_use")?;
                return Some(format!("{} {}", text(&call["name"]), subject(&call["input"])));
            }
            "rate_limit_event" if event["rate_limit_info"]["status"] == "rejected" => {
                let seconds = event["rate_limit_info"]["resetsAt"].as_i64()?;
                self.resets_at = DateTime::from_timestamp(seconds, 0);
            }
            "result" => {
                text(&event["result"]).clone_into(&mut self.answer);
                self.cost = event["total_cost_usd"].as_f64();
                let kinds = [
                    "input_tokens",
                    "cache_creation_input_tokens",
                    "cache_read_input_tokens",
                    "output_tokens",
                ];
                self.count(&event["usage"], &kinds);
                for denial in event["permission_denials"].as_array().into_iter().flatten() {
                    let call =
                        (text(&denial["tool_name"]).into(), subject(&denial["tool_input"]).into());
                    self.refused.push(call);
                }
                self.is_over_budget = event["subtype"] == "error_max_budget_usd";
                if event["is_error"] == true {
                    self.is_limited |= event["api_error_status"] == 429;
                    self.fail(event["result"].as_str().unwrap_or(text(&event["subtype"])));
                }
            }
            _ => {}
        }
        None
    }

    fn codex(&mut self, event: &Value) -> Option<String> {
        let item = &event["item"];
        match (text(&event["type"]), text(&item["type"])) {
            ("item.started", "command_execution") => return Some(subject(item).to_owned()),
            ("item.started", "mcp_tool_call") => return Some(text(&item["tool"]).to_owned()),
            ("item.completed", "agent_message") => text(&item["text"]).clone_into(&mut self.answer),
            ("item.completed", "file_change") => {
                return Some(format!("edit {}", subject(&item["changes"][0])));
            }
            ("item.completed", kind) if item["status"] == "declined" => {
                self.refused.push((kind.to_owned(), subject(item).to_owned()));
            }
            ("turn.completed", _) => {
                self.count(&event["usage"], &["input_tokens", "output_tokens"])
            }
            ("turn.failed", _) => self.fail(text(&event["error"]["message"])),
            // It sleeps for as long as the server says before it tries again, which may be hours.
            ("error", _) if is_about_limit(text(&event["message"])) => {
                self.stall(text(&event["message"]))
            }
            // It waits for the network without end, and goes on where it was if that comes back.
            ("error", _) if is_about_outage(text(&event["message"])) => {
                self.outage = Some(text(&event["message"]).to_owned());
            }
            _ => {}
        }
        None
    }

    fn gemini(&mut self, event: &Value) -> Option<String> {
        match text(&event["type"]) {
            "message" if event["role"] == "assistant" => self.say(text(&event["content"])),
            "tool_use" => {
                // What it said before a call was not its answer.
                self.answer.clear();
                self.last_call =
                    (text(&event["tool_name"]).into(), subject(&event["parameters"]).into());
                return Some(format!("{} {}", self.last_call.0, self.last_call.1));
            }
            "tool_result"
                if matches!(
                    text(&event["error"]["type"]),
                    "policy_violation" | "tool_not_registered"
                ) =>
            {
                self.refused.push(self.last_call.clone());
            }
            "result" => {
                self.count(&event["stats"], &["total_tokens"]);
                if event["status"] == "error" {
                    self.fail(text(&event["error"]["message"]));
                }
            }
            _ => {}
        }
        None
    }

    fn opencode(&mut self, event: &Value) -> Option<String> {
        let part = &event["part"];
        match text(&event["type"]) {
            "text" => text(&part["text"]).clone_into(&mut self.answer),
            "tool_use" => {
                let (tool, about) = (text(&part["tool"]), subject(&part["state"]["input"]));
                if mentions(
                    text(&part["state"]["error"]),
                    &["rule which prevents", "rejected permission"],
                ) {
                    self.refused.push((tool.to_owned(), about.to_owned()));
                }
                return Some(format!("{tool} {about}"));
            }
            "step_finish" => {
                self.count(&part["tokens"], &["total"]);
                if let Some(cost) = part["cost"].as_f64() {
                    self.cost = Some(self.cost.unwrap_or(0.0) + cost);
                }
            }
            "error" => {
                let error = &event["error"];
                self.is_limited |= error["data"]["statusCode"] == 429;
                self.fail(error["data"]["message"].as_str().unwrap_or(text(&error["name"])));
            }
            _ => {}
        }
        None
    }
}
