//! Just enough HTTP to call the endpoint and to read its streams.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Client {
    pub address: String,
    pub token: String,
}

pub struct Response {
    pub status: u16,
    body: BufReader<TcpStream>,
}

/// One connection that carries many requests.
pub struct Connection {
    stream: BufReader<TcpStream>,
    token: String,
}

impl Connection {
    /// Gives the status of the answer.
    pub fn post(&mut self, body: &str) -> u16 {
        let request = format!(
            "POST / HTTP/1.1\r\nHost: node\r\nAuthorization: Bearer {}\r\n\
             Content-Length: {}\r\n\r\n{body}",
            self.token,
            body.len()
        );
        self.stream.get_mut().write_all(request.as_bytes()).unwrap();
        let lines = (&mut self.stream).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        self.stream.read_exact(&mut vec![0; length.parse().unwrap()]).unwrap();
        head[0].split(' ').nth(1).unwrap().parse().unwrap()
    }
}

impl Client {
    pub fn keep_alive(&self) -> Connection {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        Connection { stream: BufReader::new(stream), token: self.token.clone() }
    }

    /// HTTP/1.0, so that a body is plain bytes up to the end of the connection.
    pub fn request(&self, line: &str, headers: &str, body: &str) -> Response {
        let Self { address, token } = self;
        let mut stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let request = format!(
            "{line} HTTP/1.0\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n\
             Content-Length: {}\r\n{headers}\r\n{body}",
            body.len()
        );
        stream.write_all(request.as_bytes()).unwrap();
        let mut body = BufReader::new(stream);
        let head: Vec<_> =
            (&mut body).lines().map(Result::unwrap).take_while(|l| !l.is_empty()).collect();
        Response { status: head[0].split(' ').nth(1).unwrap().parse().unwrap(), body }
    }

    pub fn open(&self, method: &str, params: Value) -> Response {
        let call = json!({ "jsonrpc": "2.0", "id": 7, "method": method, "params": params });
        self.request("POST /", "A2A-Version: 1.0\r\n", &call.to_string())
    }

    #[track_caller]
    pub fn call(&self, method: &str, params: Value) -> Value {
        let answer = self.open(method, params).json();
        assert!(answer["id"] == 7 && answer["error"].is_null(), "{answer}");
        answer["result"].clone()
    }

    pub fn error(&self, method: &str, params: Value) -> Value {
        self.open(method, params).json()["error"].clone()
    }

    pub fn feed(&self, last_id: Option<&str>) -> Response {
        let header = last_id.map(|id| format!("Last-Event-ID: {id}\r\n"));
        self.request("GET /events", &header.unwrap_or_default(), "")
    }
}

impl Response {
    pub fn json(self) -> Value {
        serde_json::Deserializer::from_reader(self.body).into_iter().next().unwrap().unwrap()
    }
}

/// The id and data of each server-sent event.
impl Iterator for Response {
    type Item = (String, Value);

    fn next(&mut self) -> Option<Self::Item> {
        let (mut id, started) = (String::new(), Instant::now());
        for line in (&mut self.body).lines().map(Result::unwrap) {
            assert!(started.elapsed() < PATIENCE, "no event came");
            match line.split_once(": ") {
                Some(("id", value)) => id = value.to_owned(),
                Some(("data", value)) => return Some((id, serde_json::from_str(value).unwrap())),
                _ => {}
            }
        }
        None
    }
}
