//! Roles, and the table of who may do what.

use super::{Lang, keywords};

keywords! {
    /// What a badge allows. Each role includes those below it.
    pub enum Role as "role" {
        /// Observer.
        L0 = "L0" | "0" | "observer" | "观察者",
        /// Executor.
        L1 = "L1" | "1" | "executor" | "执行者",
        /// Contributor.
        L2 = "L2" | "2" | "contributor" | "贡献者",
        /// Reviewer.
        L3 = "L3" | "3" | "reviewer" | "审查者",
        /// Chief engineer.
        L4 = "L4" | "4" | "chief engineer" | "chief" | "总工",
    }
}

impl Role {
    /// The role's name in words.
    pub fn title(self, lang: Lang) -> &'static str {
        match self {
            Self::L0 => lang.pick("Observer", "观察者"),
            Self::L1 => lang.pick("Executor", "执行者"),
            Self::L2 => lang.pick("Contributor", "贡献者"),
            Self::L3 => lang.pick("Reviewer", "审查者"),
            Self::L4 => lang.pick("Chief Engineer", "总工"),
        }
    }

    /// Whether this role is enough for `permission`.
    pub fn allows(self, permission: Permission) -> bool {
        self >= permission.least_role()
    }
}

keywords! {
    /// Something that a role allows.
    pub enum Permission as "permission" {
        /// Read SHARD, tasks and mail.
        ReadShard = "read_shard" | "read_all" | "read",
        /// Read memory and the archive.
        ReadMemory = "read_memory",
        /// Create tasks for oneself or nobody, and move one's own.
        WriteOwnTasks = "write_own_tasks",
        /// Send mail, post in rooms and report conflicts.
        WriteInbox = "write_inbox",
        /// Claim files.
        ClaimFiles = "claim_files",
        /// Write memory and the archive.
        WriteMemory = "write_memory",
        /// Review others' work, and send it to REWORK.
        SubmitReview = "submit_review",
        /// Write SHARD.
        WriteShard = "write_shard",
        /// Approve others' work.
        ReviewTasks = "review_tasks",
        /// Assign, edit and cancel anyone's tasks.
        AssignTasks = "assign_tasks",
        /// Issue and revoke badges up to L3.
        ManageBadges = "manage_badges",
        /// Resolve conflicts.
        ManageConflicts = "manage_conflicts",
        /// Change MANIFEST.
        ManageManifest = "manage_manifest",
    }
}

impl Permission {
    /// The permission matrix: the lowest role that has this permission.
    pub fn least_role(self) -> Role {
        use Permission::*;
        match self {
            ReadShard | ReadMemory => Role::L0,
            WriteOwnTasks | WriteInbox | ClaimFiles => Role::L1,
            WriteMemory | SubmitReview => Role::L2,
            WriteShard | ReviewTasks | AssignTasks => Role::L3,
            ManageBadges | ManageConflicts | ManageManifest => Role::L4,
        }
    }
}
