//! One agent's turn at the work or the review of one task, and what its end does to that task.

use std::path::Path;

use super::{
    budget::Terms,
    job::{Outcome, Worker},
};
use crate::{
    agents::{
        install::wire_worktree,
        launch::{End, Launcher, Request, Turn, probe},
    },
    model::{AgentId, Code, Handoff, Result, Status, Task},
    ops::{
        Context,
        check::Control,
        handoff, land,
        run::{self, Job, prompt},
        task,
        worktree::{self, CatchUp, Preparation, Worktree},
    },
};

/// One turn on one task.
struct Attempt<'a> {
    worker: &'a Worker,
    launcher: &'a Launcher,
    task: &'a Task,
    job: Job,
    terms: Terms,
    outcome: Outcome,
}

/// Why an attempt failed, to follow the agent's name in a sentence; `None` if it did not.
type Failure = Option<String>;

impl Worker {
    pub fn work(
        &self,
        launcher: &Launcher,
        task: &Task,
        reviewer: &AgentId,
        terms: Terms,
    ) -> Outcome {
        let mut attempt = Attempt::new(self, launcher, task, Job::Work, terms);
        let result = attempt.work(reviewer);
        attempt.conclude(result)
    }

    pub fn review(
        &self,
        launcher: &Launcher,
        task: &Task,
        handoff: &Handoff,
        terms: Terms,
    ) -> Outcome {
        let mut attempt = Attempt::new(self, launcher, task, Job::Review, terms);
        let result = attempt.review(handoff);
        attempt.conclude(result)
    }
}

impl<'a> Attempt<'a> {
    fn new(
        worker: &'a Worker,
        launcher: &'a Launcher,
        task: &'a Task,
        job: Job,
        terms: Terms,
    ) -> Self {
        Self { worker, launcher, task, job, terms, outcome: Outcome::default() }
    }

    fn context(&self) -> &Context {
        &self.worker.context
    }

    fn agent(&self) -> &AgentId {
        &self.launcher.agent
    }

    fn say(&self, text: impl Into<String>) {
        self.worker.send(Some(self.agent()), Some(&self.task.id), text.into(), false);
    }

    fn worktree(&self) -> Result<Worktree> {
        let context = self.context();
        let install = |project: &Path| wire_worktree(context, project);
        let preparation = Preparation {
            install: self.launcher.tool().is_some().then_some(&install),
            progress: None,
            stop: self.worker.stop(),
        };
        let worktree = worktree::add(context, self.task.id.as_str(), &preparation)?;
        worktree::give_to(&worktree, self.agent())?;
        Ok(worktree)
    }

    /// Runs the turn, and gives how it ended.
    fn turn(&mut self, worktree: &Worktree, prompt: &str) -> Result<End> {
        let context = self.context();
        let folder = worktree.project(context);
        let request = Request {
            task: Some(&self.task.id),
            job: self.job,
            allowance: self.terms.allowance,
            stop: self.worker.stop(),
            ..Request::new(prompt, &folder, self.terms.timeout)
        };
        let before = probe::last_session(context, self.agent());
        let show = |activity: &str| {
            self.worker.send(Some(self.agent()), Some(&self.task.id), activity.to_owned(), true)
        };
        let turn = self.launcher.run(context, &request, show)?;
        if turn.end == End::Finished
            && let Some(problem) = self.launcher.hook_problem(context, before.as_deref())
        {
            self.say(format!("warning: {problem}"));
        }
        let end = turn.end.clone();
        self.outcome.turn = Some(turn);
        Ok(end)
    }

    fn answer(&self) -> &str {
        self.outcome.turn.as_ref().map_or("", |turn| &turn.answer)
    }

    fn refusal(&self) -> Option<String> {
        self.outcome.turn.as_ref()?.refusal()
    }

    /// For a turn that ended through no fault of its own: notes why, for whoever goes on.
    fn put_down(&self) -> Result<Failure> {
        let why = self.outcome.turn.as_ref().and_then(Turn::failure).unwrap_or_default();
        self.say(why.as_str());
        let mut note = format!("the {} is put down, since {} {why}", self.job, self.agent());
        if !self.answer().is_empty() {
            note += &format!(". Its last words: {}", self.answer());
        }
        run::note(self.context(), self.task, self.agent(), &note)?;
        Ok(None)
    }

    /// Has the task tried again shortly, with no failed attempt in its log.
    fn wait_for(&mut self, what: &str) -> Result<Failure> {
        self.worker.send(None, Some(&self.task.id), format!("waits for {what}"), true);
        self.outcome.has_failed = true;
        Ok(None)
    }

    fn work(&mut self, reviewer: &AgentId) -> Result<Failure> {
        let context = &self.worker.context;
        let agent = &self.launcher.agent;
        if !run::has_dependencies_here(context, self.task)? {
            return self.wait_for("the team branch to arrive");
        }
        let started = match run::start(context, self.task, agent) {
            Err(error) if error.code == Code::Stale => return Ok(None),
            started => started?,
        };
        self.say(format!("works on: {}", started.title));
        let worktree = self.worktree()?;
        // By the id in its subject a commit stays this task's when another agent takes over.
        let message = format!("{} ({})\n\nAgent: {agent}\n", started.title, started.id);
        // A run that was killed has left its last turn uncommitted.
        let mut conflicts = worktree.keep_work(agent, &message)?;
        if let CatchUp::Conflicts(files) = worktree::catch_up(context, &worktree, true)? {
            conflicts = files;
        }
        let end = self.turn(&worktree, &prompt::work(context, &started, agent, &conflicts)?)?;
        let unresolved = worktree.keep_work(agent, &message)?;

        let now = task::show(context, &started.path)?.item;
        if !now.is_held_by(agent)
            || !matches!(now.status, Status::InProgress | Status::Review | Status::Blocked)
        {
            self.say("stops, since the task is no longer its own");
            return Ok(None);
        }
        if let Some(question) = run::park(context, &started, agent)? {
            self.say(format!(
                "asks you: {} (collab inbox reply {} TEXT)",
                question.title, question.id
            ));
            self.outcome.needs_human = true;
            return Ok(None);
        }
        if now.status == Status::Blocked {
            self.say("has blocked the task");
            self.outcome.needs_human = true;
            return Ok(None);
        }
        let failure = match end {
            End::Failed(why) => Some(why),
            End::Finished if !unresolved.is_empty() => {
                Some(format!("left conflicts in {}", unresolved.join(", ")))
            }
            End::Finished
                if self.outcome.turn.as_ref().is_some_and(|turn| turn.edit_was_refused) =>
            {
                self.refusal()
            }
            End::Finished if !run::has_new_work(context, &now, &worktree)? => {
                let refusal = self.refusal().map(|refusal| format!(", and {refusal}"));
                Some(format!("changed nothing{}", refusal.unwrap_or_default()))
            }
            End::Finished => return self.hand_off(&now, &worktree, reviewer),
            _ => self.put_down()?,
        };
        if now.status == Status::Review {
            run::take_back(context, &now)?;
        }
        Ok(failure)
    }

    fn hand_off(&self, task: &Task, worktree: &Worktree, reviewer: &AgentId) -> Result<Failure> {
        let mut request = handoff::Create::new(task.id.as_str(), reviewer.clone());
        request.commit = Some(worktree.repository().commit("HEAD")?);
        request.folder = Some(worktree.path.clone());
        let answer = self.answer();
        let (_, last_words) =
            answer.split_at(answer.ceil_char_boundary(answer.len().saturating_sub(4000)));
        last_words.clone_into(&mut request.done);
        request.review =
            self.refusal().map(|refusal| format!("The agent {refusal}.")).unwrap_or_default();
        run::hand_off(self.context(), task, self.agent(), request)?;
        self.say("hands off");
        Ok(None)
    }

    fn review(&mut self, handoff: &Handoff) -> Result<Failure> {
        let context = &self.worker.context;
        let agent = &self.launcher.agent;
        let take =
            |control: &Control| run::take_review(context, self.task, handoff, agent, control);
        let diff = match self.worker.controlled(take) {
            // The machine that has the work is away, which is no fault of the reviewer.
            Err(error) if error.code == Code::Network => {
                return self.wait_for(&format!("the work to arrive: {error}"));
            }
            diff => diff?,
        };
        self.say(format!("reviews: {}", self.task.title));
        let worktree = self.worktree()?;
        self.put_back(&worktree, &diff.commit)?;
        let end = self
            .turn(&worktree, &prompt::review(context, self.task, handoff, agent, &diff.patch)?)?;
        self.put_back(&worktree, &diff.commit)?;

        let now = task::show(context, &self.task.path)?.item;
        if now.status == Status::Rework {
            self.say("asks for changes");
        } else if land::is_approved(context, &now)? {
            self.say("approves");
        } else if now.status == Status::Review {
            return match end {
                End::Failed(why) => Ok(Some(why)),
                End::Finished => {
                    let refusal = self.refusal().map(|refusal| format!(", and {refusal}"));
                    Ok(Some(format!("gave no verdict{}", refusal.unwrap_or_default())))
                }
                _ => self.put_down(),
            };
        }
        Ok(None)
    }

    /// What a reviewer sees and leaves behind is just the commit that was handed off.
    fn put_back(&self, worktree: &Worktree, commit: &str) -> Result<()> {
        if let Some(saved) = worktree::put_back(self.context(), worktree, commit)? {
            let text = format!("other changes in the worktree were put aside in {saved}");
            self.worker.send(None, Some(&self.task.id), text, true);
        }
        Ok(())
    }

    /// An error counts as a failed attempt, so that it has the same bound and blocks only this task.
    fn conclude(mut self, result: Result<Failure>) -> Outcome {
        let why = match result {
            Ok(None) => return self.outcome,
            Ok(Some(why)) => why,
            Err(_) if self.worker.is_error_from_stop() => return self.outcome,
            Err(error) => format!("could not be run: {error}"),
        };
        self.say(format!("failed: it {why}"));
        let log = self.outcome.turn.as_ref().map(|turn| turn.log.as_path());
        match run::fail(self.context(), self.task, self.agent(), self.job, &why, log) {
            Ok(false) => self.outcome.has_failed = true,
            Ok(true) => {
                self.worker.say(&self.task.id, "is blocked");
                self.outcome.needs_human = true;
            }
            Err(error) => {
                let now = task::show(self.context(), &self.task.path)
                    .map_or_else(|_| self.task.clone(), |now| now.item);
                self.outcome.stalled =
                    self.worker.stall(&[now], &format!("cannot be written: {error}")).stalled;
            }
        }
        self.outcome
    }
}
