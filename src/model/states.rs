//! The words that documents use for their state, and the task state machine.

use super::{Error, keywords, same_word};

keywords! {
    /// Where a task stands. Of two concurrent changes, the later in this order wins.
    pub enum Status as "task status" {
        /// Nobody has it yet.
        Draft = "DRAFT" | "todo" | "open" | "pending" | "backlog" | "new" | "not started"
            | "incomplete"
            | "not done" | "unstarted" | "planned" | "ready" | "queued" | "triage" | "reopened"
            | "草稿" | "待办" | "未开始" | "待处理" | "未着手",
        /// It has an assignee who has not started.
        Assigned = "ASSIGNED" | "已分配",
        /// The assignee is working on it.
        InProgress = "IN_PROGRESS" | "wip" | "doing" | "started" | "active" | "working" | "ongoing"
            | "in development" | "underway" | "进行中" | "進行中",
        /// It cannot go on for now.
        Blocked = "BLOCKED" | "on hold" | "hold" | "waiting" | "paused" | "stuck" | "deferred"
            | "postponed" | "阻塞" | "暂停" | "保留",
        /// It waits for approval.
        Review = "REVIEW" | "in review" | "needs review" | "ready for review" | "under review"
            | "pending review" | "awaiting review" | "to review" | "code review" | "reviewing"
            | "testing" | "in testing" | "qa" | "in qa" | "待审查" | "审查中",
        /// A reviewer sent it back.
        Rework = "REWORK" | "changes requested" | "needs changes" | "needs work" | "返工",
        /// It will not be done.
        Cancelled = "CANCELLED" | "canceled" | "won't do" | "won't fix" | "not planned" | "dropped"
            | "abandoned" | "obsolete" | "duplicate" | "已取消" | "取消",
        /// It was approved.
        Done = "DONE" | "completed" | "complete" | "closed" | "finished" | "resolved" | "fixed"
            | "merged" | "shipped" | "完成" | "已完成" | "完了",
    }
}

impl Status {
    /// The state machine: every status that may follow this one, the usual one first.
    pub fn next(self) -> &'static [Self] {
        use Status::*;
        match self {
            Draft => &[Assigned, Blocked, Cancelled],
            Assigned => &[InProgress, Blocked, Draft, Cancelled],
            InProgress => &[Review, Blocked, Cancelled],
            Blocked => &[InProgress, Assigned, Draft, Cancelled],
            Review => &[Done, Rework, InProgress, Cancelled],
            Rework => &[InProgress, Blocked, Cancelled],
            Cancelled | Done => &[],
        }
    }

    /// The statuses that `word` asks for in a list. There, `open` and `closed` are groups of them.
    pub(crate) fn all_called(word: &str) -> Result<Vec<Self>, Error> {
        let all = Self::ALL.iter().copied();
        if same_word(word, "open") {
            Ok(all.filter(|status| !status.is_final()).collect())
        } else if same_word(word, "closed") {
            Ok(all.filter(|status| status.is_final()).collect())
        } else {
            Ok(vec![word.parse()?])
        }
    }

    /// Whether the task is done or cancelled.
    pub fn is_final(self) -> bool {
        self.next().is_empty()
    }
}

keywords! {
    /// How urgent a task or message is. The most urgent sorts first.
    #[derive(Default)]
    pub enum Priority as "priority" {
        /// Stop and deal with it now.
        P0 = "P0" | "0" | "urgent" | "critical" | "highest" | "blocker" | "asap" | "very high"
            | "紧急",
        /// Deal with it next.
        P1 = "P1" | "1" | "high" | "major" | "important" | "高",
        /// Normal.
        #[default]
        P2 = "P2" | "2" | "normal" | "medium" | "med" | "mid" | "moderate" | "中",
        /// When there is time.
        P3 = "P3" | "3" | "low" | "P4" | "4" | "lowest" | "minor" | "trivial" | "very low"
            | "nice to have" | "低",
    }
}

impl Priority {
    /// Whether this is P0 or P1.
    pub fn is_urgent(self) -> bool {
        self <= Self::P1
    }
}

keywords! {
    /// How far the recipient has got with a message. It only moves forward.
    pub enum MailStatus as "message status" {
        /// Not opened.
        Unread = "unread" | "new" | "pending" | "sent" | "未读",
        /// Opened.
        Read = "read" | "seen" | "已读",
        /// Dealt with.
        Done = "done" | "completed" | "handled" | "replied" | "answered" | "完成" | "已完成" | "已处理",
    }
}

keywords! {
    /// What a message is for.
    #[derive(Default)]
    pub enum MailType as "message type" {
        /// Something to know.
        #[default]
        Notification = "notification",
        /// A request for, or word of, an approval.
        Approval = "approval",
        /// Work that waits for review.
        ReviewRequest = "review_request" | "review",
        /// Something to answer.
        Question = "question",
        /// Something to do.
        Task = "task",
        /// An answer.
        Response = "response" | "reply" | "answer",
    }
}

keywords! {
    /// Whether a conflict has been ruled on.
    pub enum ConflictStatus as "conflict status" {
        /// It waits for a ruling.
        Open = "open",
        /// It has been ruled on.
        Resolved = "resolved" | "closed" | "已解决",
    }
}

keywords! {
    /// The language of the headings that `collab` writes. Both are always read.
    #[derive(Default)]
    pub enum Lang as "language" {
        /// English.
        #[default]
        En = "en" | "english",
        /// Chinese.
        Zh = "zh" | "zh-CN" | "chinese" | "中文",
    }
}

impl Lang {
    pub(crate) fn pick<T>(self, en: T, zh: T) -> T {
        match self {
            Self::En => en,
            Self::Zh => zh,
        }
    }
}
