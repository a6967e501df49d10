//! Running the team's `check` on a commit, and recording the result in a handoff.

mod scratch;

use std::{
    fs::{File, TryLockError},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

pub(crate) use scratch::is_scratch;
use serde::{Deserialize, Serialize};

use super::{
    Context, branch,
    config::{self, setting},
    handoff::{self, Round},
    task, worktree,
};
use crate::{
    format::{handoff as handoff_file, outline, render::handoff::abbreviated, text},
    git::Repository,
    model::{CheckResult, Code, Error, Handoff, Permission, Result, Status, Task, TaskId},
    platform::{self, Job, JobEnd, Process},
    store::Tx,
};

/// How much of the end of a log goes into a handoff and into mail.
const LOG_LINES: usize = 40;
const LOG_BYTES: usize = 3000;
/// In `.local/`: what has passed on this machine, the newest last.
const PASSED_FILE: &str = "checks-passed";
const PASSED_KEPT: usize = 200;
/// In `.local/`: the process of the last check.
const RUNNING_FILE: &str = "check-process";
/// In `.local/`: the process of the last check in any repository, and what it was of.
const SUBJECT_FILE: &str = "check-subject";

/// Fetches an attachment by its checksum and size, and says whether it had anywhere to ask.
pub(crate) type Fetch<'a> = &'a dyn Fn(&str, u64) -> Result<bool>;

/// What a front end adds to an operation that may take long.
#[derive(Default)]
pub(crate) struct Control<'a> {
    /// Hears of each step, and each line that a check prints.
    pub progress: Option<&'a dyn Fn(&str)>,
    /// Ends the operation once it is set.
    pub stop: Arc<AtomicBool>,
    /// In place of the setting `check.timeout`.
    pub timeout: Option<Duration>,
    pub fetch: Option<Fetch<'a>>,
}

impl Control<'_> {
    pub(super) fn say(&self, line: &str) {
        if let Some(progress) = self.progress {
            progress(line);
        }
    }

    pub(super) fn check_stop(&self) -> Result<()> {
        if self.stop.load(Ordering::Relaxed) { Err(interrupted()) } else { Ok(()) }
    }
}

fn interrupted() -> Error {
    Error::new(Code::Busy, "interrupted").with_hint("nothing is half done: run this again to go on")
}

/// The right to use the scratch worktree and move the team branch or the target. The system takes
/// it back from a process that dies.
pub(super) struct LandingLock {
    _file: File,
}

impl LandingLock {
    /// Takes the lock, unless someone has it.
    pub fn try_take(repository: &Repository) -> Result<Option<Self>> {
        let common = repository.git(&["rev-parse", "--git-common-dir"]).text()?;
        let path = repository.folder().join(common).join("collab-land.lock");
        let failed = |error| Error::io(format!("lock {}", path.display()), &error);
        let file = File::create(&path).map_err(failed)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(failed(error)),
        }
    }

    /// Waits for the lock. Its holder's checks have a time limit, so this needs none.
    pub fn take(repository: &Repository, control: &Control) -> Result<Self> {
        if let Some(lock) = Self::try_take(repository)? {
            return Ok(lock);
        }
        control.say("Waiting for another verify, land or accept to finish");
        loop {
            thread::sleep(Duration::from_millis(200));
            control.check_stop()?;
            if let Some(lock) = Self::try_take(repository)? {
                return Ok(lock);
            }
        }
    }
}

/// One run of the check.
pub(super) struct Run {
    pub passed: bool,
    /// How it ended, to follow "the check".
    pub end: String,
    /// The end of what it printed.
    pub log: String,
}

impl Run {
    /// The result and the log, in Markdown. `subject` is what was checked.
    pub fn report(&self, subject: &str) -> String {
        let sentence = format!("The check {} on {subject}.", self.end);
        if self.log.is_empty() {
            sentence
        } else {
            format!("{sentence}\n\n{}", outline::fenced(&self.log))
        }
    }
}

/// Whether the team has a check. One that this machine's human has not approved is an error.
pub(crate) fn is_set(context: &Context) -> Result<bool> {
    Ok(config::text(context, setting::CHECK)?.is_some())
}

/// A check that is running.
#[derive(Serialize, Deserialize)]
pub(crate) struct Checking {
    pub subject: String,
    pub since: String,
}

/// The check that is running on this machine, if one is.
pub(crate) fn under_way(context: &Context) -> Option<Checking> {
    let (process, checking): (Process, _) = context.store().here().read_json(SUBJECT_FILE)?;
    if process.is_running()? { Some(checking) } else { None }
}

/// Runs checks in one repository, and holds its landing lock.
pub(super) struct Checker<'a> {
    pub context: &'a Context,
    pub repository: Repository,
    pub control: &'a Control<'a>,
    _lock: LandingLock,
}

impl<'a> Checker<'a> {
    pub fn new(context: &'a Context, control: &'a Control<'a>) -> Result<Self> {
        let repository = branch::repository(context)?;
        let lock = LandingLock::take(&repository, control)?;
        Ok(Self { context, repository, control, _lock: lock })
    }

    /// What a pass is remembered by: the command, and the files that it ran on.
    fn fingerprint(&self, command: &str, commit: &str) -> Result<String> {
        Ok(format!("{} {command}", self.repository.tree_of(commit)?))
    }

    fn passes(&self) -> Vec<String> {
        self.context.store().here().read_json(PASSED_FILE).unwrap_or_default()
    }

    /// As [`Checker::run`], unless the same files have passed the same command on this machine.
    /// What a document says has passed does not count, since anyone can write that.
    pub fn run_if_new(&self, commit: &str, subject: &str) -> Result<Option<Run>> {
        let Some(command) = config::text(self.context, setting::CHECK)? else { return Ok(None) };
        if self.passes().contains(&self.fingerprint(&command, commit)?) {
            return Ok(Some(Run { passed: true, end: "passed".to_owned(), log: String::new() }));
        }
        self.run(commit, subject)
    }

    /// Runs the check on `commit`; `None` if the team has none. `subject` is for the progress.
    fn run(&self, commit: &str, subject: &str) -> Result<Option<Run>> {
        let Self { context, control, .. } = self;
        let line = config::text(context, setting::CHECK)?;
        let Some((line, mut command)) = line.zip(config::command(context, setting::CHECK)?) else {
            return Ok(None);
        };
        let configured = config::number(context, setting::CHECK_TIMEOUT)?.unwrap_or_default();
        let timeout = control.timeout.unwrap_or(Duration::from_secs(configured));
        control.say(&format!("Checking {subject}, for up to {} s: {line}", timeout.as_secs()));

        let here = context.store().here();
        let running_file = super::repository::own_record(context, RUNNING_FILE);
        // A check outlives a `collab` that is killed, and would write into the files of this one.
        if let Some(Some(orphan)) = here.read_json::<Option<Process>>(&running_file)
            && orphan.is_running() == Some(true)
        {
            platform::end_group_of(&orphan);
        }
        let path = scratch::check_out(&self.repository, commit)?;
        let preparation = worktree::Preparation {
            progress: control.progress,
            stop: Arc::clone(&control.stop),
            ..worktree::Preparation::default()
        };
        worktree::prepare(context, &path, &preparation)?;
        command.current_dir(worktree::project_in(context, &path)).env("COLLAB_COMMIT", commit);
        let finished = Job::new(command)
            .timeout(timeout)
            .stop_on(&control.stop)
            .start()
            .and_then(|job| {
                let process = Process::with_id(job.id());
                here.write_json(&running_file, &process)?;
                let checking = Checking { subject: subject.to_owned(), since: context.timestamp() };
                here.write_json(SUBJECT_FILE, &(process, checking))?;
                job.finish(|_, line| control.say(line))
            })
            .map_err(|error| Error::io("run the check", &error))?;
        if finished.end == JobEnd::Stopped {
            return Err(interrupted());
        }

        let passed = finished.succeeded();
        self.remember(self.fingerprint(&line, commit)?, passed)?;
        let end = match finished.code() {
            Some(0) => "passed".to_owned(),
            Some(code) => format!("failed with exit status {code}"),
            None => finished.end.to_string(),
        };
        Ok(Some(Run { passed, end, log: end_of(&finished.log) }))
    }

    fn remember(&self, fingerprint: String, passed: bool) -> Result<()> {
        let mut passes = self.passes();
        passes.retain(|earlier| *earlier != fingerprint);
        if passed {
            passes.push(fingerprint);
        }
        passes.drain(..passes.len().saturating_sub(PASSED_KEPT));
        let written = self.context.store().here().write_json(PASSED_FILE, &passes);
        written.map_err(|error| Error::io("record the check's result", &error))
    }
}

fn end_of(log: &str) -> String {
    let lines: Vec<_> = log.trim_end().lines().collect();
    let last = lines.split_at(lines.len().saturating_sub(LOG_LINES)).1.join("\n");
    let last = text::printable(&last);
    let start = last.ceil_char_boundary(last.len().saturating_sub(LOG_BYTES));
    last.split_at(start).1.to_owned()
}

/// Writes the result of a check into the handoff whose work it ran on.
pub(super) fn record(
    context: &Context,
    tx: &mut Tx,
    handoff: &Handoff,
    run: &Run,
    subject: &str,
) -> Result<()> {
    let Some(mut handoff) = tx.open::<Handoff>(&handoff.path)? else { return Ok(()) };
    let result = if run.passed { CheckResult::Passed } else { CheckResult::Failed };
    handoff.document.set(Handoff::CHECK, result.as_str());
    let lang = context.manifest().lang;
    let body = handoff_file::CHECK.set(handoff.document.body(), lang, &run.report(subject));
    handoff.document.set_body(&body);
    handoff.save(tx).map(drop)
}

/// What came of checking a handoff.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Verified {
    pub task: TaskId,
    pub commit: String,
    pub passed: bool,
    /// How the check ended, to follow "the check".
    pub result: String,
    /// The end of what it printed.
    pub log: String,
    /// Where the task stands now.
    pub status: Status,
}

impl Verified {
    pub fn describe(&self) -> String {
        let Self { task, status, result, .. } = self;
        format!("{task} is in {status}: the check {result} on {}", abbreviated(&self.commit))
    }
}

/// Runs the team's check on the commit of a task's last handoff, and records the result there. A
/// failure sends a task that is in REVIEW to REWORK. Takes L1.
pub(crate) fn verify(context: &Context, id: &str, control: &Control) -> Result<Verified> {
    let actor = context.allowed(Permission::WriteOwnTasks)?;
    let handoff = handoff::find::<Handoff>(context, id)?.item;
    super::repository::find_task(context, handoff.task.as_str())?;
    let checker = Checker::new(context, control)?;
    let commit = handoff::obtain(context, &checker.repository, &handoff, control)?;
    let subject = format!("commit {}", abbreviated(&commit));
    let run =
        checker.run(&commit, &format!("{} at {subject}", handoff.task))?.ok_or_else(|| {
            Error::new(Code::NotFound, "the team has no check")
                .with_hint("the human sets one, as in `collab config check 'cargo test'`")
        })?;
    let task = context.store().write(&actor.id, |tx| {
        record(context, tx, &handoff, &run, &subject)?;
        let task = tx.find::<Task>(Task::FOLDER, handoff.task.as_str())?;
        // Newer work may have been handed off while the check ran, and it has not failed.
        let round = Round::of(context, &task.item.id)?;
        let is_current = round.handoff_of(&task).is_some_and(|current| current.id == handoff.id);
        if run.passed || !is_current || task.item.status != Status::Review {
            return task::save(
                context,
                tx,
                task,
                &actor.id,
                &format!("the check {} on {subject}", run.end),
            );
        }
        task::send_back(context, tx, &actor.id, task, &run.report(&subject))
    })?;
    let Run { passed, end, log } = run;
    Ok(Verified { task: handoff.task, commit, passed, result: end, log, status: task.status })
}
