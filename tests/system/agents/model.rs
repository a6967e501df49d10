//! A stand-in for the model providers. The test plays the model, one request at a time.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
        mpsc::{Receiver, Sender, channel},
    },
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use super::PATIENCE;

/// What the model does with a request.
pub enum Move {
    Say(&'static str),
    Call(&'static str, Value),
    /// An item of the Responses API that is no plain function call.
    Item(Value),
    /// HTTP 429.
    Refuse,
}

/// A request that offers tools, and so belongs to the conversation itself.
pub struct Request {
    body: String,
    answer: Sender<Move>,
}

impl Request {
    pub fn count(&self, text: &str) -> usize {
        self.body.matches(text).count()
    }

    #[track_caller]
    pub fn expect(self, text: &str) -> Self {
        let ours = |line: &&str| line.contains("collab") || line.contains("rror");
        let lines: Vec<_> =
            self.body.split("\\n").filter(ours).map(|l| format!("{l:.500}")).collect();
        assert!(self.count(text) > 0, "{text:?} did not reach the model:\n{}", lines.join("\n"));
        self
    }

    pub fn answer(self, answer: Move) {
        self.answer.send(answer).unwrap();
    }
}

pub struct Model {
    pub url: String,
    requests: Receiver<Request>,
    counts: Arc<Counts>,
}

struct Counts {
    /// How often a summary has been asked for.
    summaries: AtomicU32,
    /// The size of the context that each answer reports.
    input_tokens: AtomicU32,
}

const FEW_TOKENS: u32 = 10;

/// Words by which each tool asks for a summary of the conversation.
const ASKS_FOR_SUMMARY: [&str; 4] = [
    "detailed summary of the conversation",
    "CONTEXT CHECKPOINT COMPACTION",
    "<state_snapshot>",
    "anchored summary",
];

impl Model {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = channel();
        let counts = Arc::new(Counts { summaries: 0.into(), input_tokens: FEW_TOKENS.into() });
        let shared = Arc::clone(&counts);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let sender = sender.clone();
                let counts = Arc::clone(&shared);
                thread::spawn(move || serve(stream, &sender, &counts));
            }
        });
        Self { url, requests, counts }
    }

    /// How often a summary has been asked for since the last call. The model gives those by itself.
    pub fn take_summaries(&self) -> u32 {
        self.counts.summaries.swap(0, Ordering::Relaxed)
    }

    /// Has each answer report a context of this size, until the next summary.
    pub fn fill_context(&self, tokens: u32) {
        self.counts.input_tokens.store(tokens, Ordering::Relaxed);
    }

    #[track_caller]
    pub fn next(&self) -> Request {
        self.next_within(PATIENCE).expect("the agent sent no request")
    }

    pub fn next_within(&self, time: Duration) -> Option<Request> {
        self.requests.recv_timeout(time).ok()
    }
}

fn serve(mut stream: TcpStream, requests: &Sender<Request>, counts: &Counts) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
    let length = head.iter().find_map(|header| {
        header.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok()
    });
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body).ok()?;
    let target = head.first()?;
    let (status, kind, text) = if !target.starts_with("POST") {
        (404, "application/json", "{}".to_owned())
    } else if target.contains("count_tokens") || target.contains("countTokens") {
        (200, "application/json", json!({ "input_tokens": 1, "totalTokens": 1 }).to_string())
    } else {
        let parsed: Value = serde_json::from_str(&body).ok()?;
        let has_tools = parsed["tools"].as_array().is_some_and(|tools| !tools.is_empty());
        // Codex offers tools even when it only asks for a title.
        let wants_title = head.iter().any(|header| header.contains("thread_title"));
        let answer = if ASKS_FOR_SUMMARY.iter().any(|words| body.contains(words)) {
            counts.summaries.fetch_add(1, Ordering::Relaxed);
            counts.input_tokens.store(FEW_TOKENS, Ordering::Relaxed);
            Move::Say("<summary>So far, so good</summary>")
        } else if has_tools && !wants_title {
            let (answer, answered) = channel();
            requests.send(Request { body, answer }).ok()?;
            answered.recv().ok()?
        } else {
            Move::Say("A title")
        };
        if matches!(answer, Move::Refuse) {
            let error = json!({ "type": "rate_limit_error", "code": 429, "message": "Slow down" });
            (429, "application/json", json!({ "type": "error", "error": error }).to_string())
        } else {
            let (kind, text) = encode(target, answer, counts.input_tokens.load(Ordering::Relaxed));
            (200, kind, text)
        }
    };
    let length = text.len();
    let head = format!(
        "content-type: {kind}\r\ncontent-length: {length}\r\nconnection: close\r\nx-should-retry: false"
    );
    write!(stream, "HTTP/1.1 {status} -\r\n{head}\r\n\r\n{text}").ok()
}

fn encode(target: &str, answer: Move, input_tokens: u32) -> (&'static str, String) {
    static SERIAL: AtomicU32 = AtomicU32::new(1);
    let id = SERIAL.fetch_add(1, Ordering::Relaxed);
    let events = if target.contains("/messages") {
        anthropic(answer, id, input_tokens)
    } else if target.contains("/responses") {
        openai(answer, id, input_tokens)
    } else if target.contains(":stream") {
        vec![google(answer)]
    } else {
        return ("application/json", google(answer).to_string());
    };
    let frame = |event: &Value| match event["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    ("text/event-stream", events.iter().map(frame).collect())
}

fn anthropic(answer: Move, id: u32, input_tokens: u32) -> Vec<Value> {
    let (stop, block, delta) = match answer {
        Move::Say(text) => (
            "end_turn",
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": text }),
        ),
        Move::Call(name, input) => (
            "tool_use",
            json!({ "type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
        ),
        Move::Item(_) | Move::Refuse => unreachable!("this is no message"),
    };
    let usage = json!({ "input_tokens": input_tokens, "output_tokens": 10 });
    let message = json!({
        "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": "scripted",
        "content": [], "usage": usage,
    });
    vec![
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ]
}

fn openai(answer: Move, id: u32, input_tokens: u32) -> Vec<Value> {
    let mut item = match answer {
        Move::Say(text) => json!({
            "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": text }],
        }),
        Move::Call(name, input) => {
            json!({ "type": "function_call", "name": name, "arguments": input.to_string() })
        }
        Move::Item(item) => item,
        Move::Refuse => unreachable!("this is no message"),
    };
    let key = if item["type"] == "message" { "id" } else { "call_id" };
    item[key] = format!("item_{id}").into();
    let usage = json!({ "input_tokens": input_tokens, "output_tokens": 10, "total_tokens": input_tokens + 10 });
    let response = json!({ "id": format!("resp_{id}"), "usage": usage });
    vec![
        json!({ "type": "response.created", "response": response }),
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": response }),
    ]
}

fn google(answer: Move) -> Value {
    let part = match answer {
        Move::Say(text) => json!({ "text": text }),
        Move::Call(name, args) => json!({ "functionCall": { "name": name, "args": args } }),
        Move::Item(_) | Move::Refuse => unreachable!("this is no message"),
    };
    json!({
        "candidates": [{ "content": { "role": "model", "parts": [part] }, "finishReason": "STOP" }],
        "usageMetadata": { "promptTokenCount": 10, "candidatesTokenCount": 10, "totalTokenCount": 20 },
    })
}
