//! How a command reaches the node that runs on its tree: by files, so it works without a network.

use std::{
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
    thread::sleep,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

use super::fetcher::Fetched;
use crate::{
    model::{Code, Error, Result},
    platform,
    sync::{Change, Clock, Trade, Trader, encode, private_file, random},
};

const POLL: Duration = Duration::from_millis(10);
/// A node in the middle of a very large pull answers late.
const ANSWER_TIME: Duration = Duration::from_secs(300);

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Stop,
    /// The roster's file has changed.
    Reload,
    Clock,
    Trade(Vec<Change>, Clock),
    /// The checksum and size of an attachment, and whether this command asks for the first time.
    Fetch((String, u64, bool)),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Answer {
    Done,
    Failed(String),
    Clock(Clock),
    Trade(Trade),
    Fetched(Fetched),
}

/// The folder of a tree's node, whether or not it is running.
#[derive(Clone)]
pub(super) struct Control {
    folder: PathBuf,
}

/// The right to be the tree's one node. It ends with the process, however that ends.
pub(super) struct Running(#[expect(dead_code, reason = "holds the lock")] File);

impl Control {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    fn requests(&self) -> PathBuf {
        self.folder.join("requests")
    }

    pub fn is_running(&self) -> bool {
        let lock = File::open(self.folder.join("lock"));
        lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub fn claim(&self) -> Result<Running> {
        let failed = |error| Error::io(format_args!("write in {}", self.folder.display()), &error);
        fs::create_dir_all(self.requests()).map_err(failed)?;
        let lock = File::create(self.folder.join("lock")).map_err(failed)?;
        for made in [self.requests(), self.folder.join("lock")] {
            platform::give_to_folder_owner(&made);
        }
        // `is_running` holds the lock for an instant.
        for _ in 0..20 {
            match lock.try_lock() {
                Ok(()) => {
                    for left in fs::read_dir(self.requests()).map_err(failed)?.flatten() {
                        let _ = fs::remove_file(left.path());
                    }
                    return Ok(Running(lock));
                }
                Err(TryLockError::WouldBlock) => sleep(POLL),
                Err(TryLockError::Error(error)) => return Err(failed(error)),
            }
        }
        Err(already_running())
    }

    /// Sends `request` and waits. The answer is `None` if no node runs, or it stopped first.
    pub fn ask(&self, request: &Request) -> Result<Option<Answer>> {
        if !self.is_running() {
            return Ok(None);
        }
        let question = self.requests().join(hex::encode(random::<8>()?)).with_extension("ask");
        let reply = question.with_extension("answer");
        private_file::replace(&question, &encode(request))?;
        let asked = Instant::now();
        let outcome = loop {
            let is_running = self.is_running();
            match fs::read(&reply).map(|bytes| postcard::from_bytes(&bytes)) {
                Ok(Ok(Answer::Failed(why))) => break Err(Error::new(Code::Network, why)),
                Ok(Ok(answer)) => break Ok(Some(answer)),
                _ if !is_running => break Ok(None),
                Err(_) if asked.elapsed() < ANSWER_TIME => sleep(POLL),
                _ => break Err(no_answer()),
            }
        };
        let _ = (fs::remove_file(question), fs::remove_file(reply));
        outcome
    }

    /// Stops the node and waits until it is gone. Says whether there was one.
    pub fn stop(&self) -> Result<bool> {
        let was_running = self.is_running();
        self.ask(&Request::Stop)?;
        let asked = Instant::now();
        while self.is_running() {
            if asked.elapsed() > ANSWER_TIME {
                return Err(no_answer());
            }
            sleep(POLL);
        }
        Ok(was_running)
    }

    /// The waiting requests, each with the way to answer it.
    pub fn take_requests(&self) -> Vec<(Request, Reply)> {
        let files = fs::read_dir(self.requests()).into_iter().flatten().flatten();
        let questions = files.map(|file| file.path());
        let questions = questions.filter(|path| path.extension().is_some_and(|e| e == "ask"));
        let requests = questions.filter_map(|path| {
            let bytes = fs::read(&path).ok()?;
            fs::remove_file(&path).ok()?;
            let reply = Reply(path.with_extension("answer"));
            match postcard::from_bytes(&bytes) {
                Ok(request) => Some((request, reply)),
                Err(_) => {
                    reply.send(Err(no_answer()));
                    None
                }
            }
        });
        requests.collect()
    }
}

pub(super) struct Reply(PathBuf);

impl Reply {
    pub fn send(self, answer: Result<Answer>) {
        let answer = answer.unwrap_or_else(|error| Answer::Failed(error.message));
        // If this fails the asker times out, and says so.
        let _ = private_file::replace(&self.0, &encode(&answer));
    }
}

impl Trader for Control {
    fn current_clock(&mut self) -> Result<Clock> {
        match self.ask(&Request::Clock)? {
            Some(Answer::Clock(clock)) => Ok(clock),
            _ => Err(no_answer()),
        }
    }

    fn trade(&mut self, changes: Vec<Change>, theirs: &Clock) -> Result<Trade> {
        match self.ask(&Request::Trade(changes, theirs.clone()))? {
            Some(Answer::Trade(trade)) => Ok(trade),
            _ => Err(no_answer()),
        }
    }
}

pub(crate) fn already_running() -> Error {
    Error::new(Code::Exists, "a node is already running on this tree")
        .with_hint("see `collab node status`, or end it with `collab node stop`")
}

pub(super) fn no_answer() -> Error {
    Error::new(Code::Busy, "the node on this tree did not answer")
        .with_hint("run the command again; if that fails, restart the node")
}
