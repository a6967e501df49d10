//! Proposals that every agent's session start afresh.

use chrono::{DateTime, Utc};

use super::{
    AgentId, Permission, Time, entity, keywords,
    read::{self, required},
};

keywords! {
    /// How many of the voters must agree.
    #[derive(Default)]
    pub enum Quorum as "quorum" {
        /// Every one.
        #[default]
        All = "all",
        /// More than half.
        Most = "most" | "majority",
    }
}

keywords! {
    /// Where a proposal stands.
    pub(crate) enum ProposalStatus as "proposal status" {
        Open = "open",
        Carried = "carried",
        Declined = "declined",
        Expired = "expired",
    }
}

entity! {
    /// A proposal that the whole team start afresh, with its votes. In `proposals/`.
    pub struct Proposal, known by id {
        /// Its id, such as `N-3fa85f64`.
        pub id: String = ID("id") => read::id,
        /// The reason for it.
        pub title: String = TITLE("title" | "reason") as Prose => read::title(Self::ID),
        /// Who made it.
        pub created_by: Option<AgentId> = CREATED_BY("created_by"),
        /// When it was made.
        pub created_at: Option<Time> = CREATED_AT("created_at"),
        /// When the voting ends.
        pub expires_at: Time = EXPIRES_AT("expires_at") => required("say when the voting ends"),
        /// How many must agree.
        pub quorum: Quorum = QUORUM("quorum"),
        /// The agents that were asked.
        pub voters: Vec<AgentId> = VOTERS("voters") => required("list the agents that are asked"),
        /// Those that have agreed.
        pub agreed: Vec<AgentId> = AGREED("agreed"),
        /// Those that have declined, and `user` if the human has withdrawn it.
        pub declined: Vec<AgentId> = DECLINED("declined"),
    }
    kind {
        noun: "proposal",
        list_command: "collab new --list",
        folder: "proposals",
        prefix: "N-",
        to_write: Permission::WriteInbox,
        example: Some("voters: [claude-01, codex-01]"),
    }
}

impl Proposal {
    /// The status follows from the votes and is never stored. Lists merge, so machines that voted
    /// while apart come to the same result with no conflict.
    pub(crate) fn status(&self, now: DateTime<Utc>) -> ProposalStatus {
        let needed = match self.quorum {
            Quorum::All => self.voters.len().max(1),
            Quorum::Most => self.voters.len() / 2 + 1,
        };
        // A voter that is in both lists has declined.
        let willing = || self.voters.iter().filter(|voter| !self.declined.contains(voter));
        let agreed = willing().filter(|voter| self.agreed.contains(voter)).count();
        if self.declined.iter().any(AgentId::is_user) || willing().count() < needed {
            ProposalStatus::Declined
        } else if agreed >= needed {
            ProposalStatus::Carried
        } else if self.expires_at.end().is_some_and(|end| now < end) {
            ProposalStatus::Open
        } else {
            ProposalStatus::Expired
        }
    }
}
