//! What the human can do from a view, and which of that is offered for each thing.

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use super::{board::Card, snapshot::Team};
use crate::{
    model::Status,
    ops::status::{Need, NeedKind},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Verb {
    Create,
    Edit,
    Assign,
    Prioritise,
    Unblock,
    Cancel,
    Reopen,
    Confirm,
    Return,
    /// Merges an approved task onto the team branch.
    Land,
    /// Merges the team branch into the main line.
    Accept,
    Comment,
    Post,
    /// Posts in a room that called on the human, which then counts as read.
    Reply,
    MarkRead,
    OpenRoom,
    CloseRoom,
    Mail,
    Answer,
    /// Closes a message without an answer.
    Dismiss,
    /// Rewrites SHARD or a topic.
    EditDocument,
    /// Adds an entry to a topic.
    Remember,
    /// Ends a claim.
    Clear,
    /// Resolves a conflict with the text that the merge kept.
    Keep,
    /// Resolves it with the text that was set aside.
    Swap,
    /// Resolves it with a new text.
    Rewrite,
    /// Resolves it with whatever the file holds now.
    Leave,
}

impl Verb {
    /// Its key in the terminal, its name, and what it does.
    fn row(self) -> (char, &'static str, &'static str) {
        match self {
            Self::Create => ('n', "New task", "creates it"),
            Self::Edit => ('e', "Edit", "saves what you changed"),
            Self::Assign => ('a', "Assign", "assigns, and tells the agent"),
            Self::Prioritise => ('!', "Priority", "sets the priority"),
            Self::Unblock => ('u', "Unblock", "lets the work go on, with your note"),
            Self::Cancel => ('x', "Cancel", "makes it CANCELLED"),
            Self::Reopen => ('o', "Reopen", "opens it again"),
            Self::Confirm => ('c', "Confirm", "makes it DONE; a note is optional"),
            Self::Return => ('r', "Return", "sends it to REWORK; say what must change"),
            Self::Land => ('L', "Land", "checks it, and merges it onto the team branch"),
            Self::Accept => ('A', "Accept", "moves the main line, and makes these tasks DONE"),
            Self::Comment => ('m', "Comment", "sends"),
            Self::Post => ('p', "Post", "sends"),
            Self::Reply => ('a', "Reply", "posts in the room"),
            Self::MarkRead => ('d', "Mark read", "marks the room read"),
            Self::OpenRoom => ('o', "Set up room", "opens the room with these settings"),
            Self::CloseRoom => ('x', "Close room", "takes no more entries in it"),
            Self::Mail => ('i', "Write mail", "sends"),
            Self::Answer => ('a', "Answer", "sends"),
            Self::Dismiss => ('d', "Dismiss", "closes it without an answer"),
            Self::EditDocument => ('e', "Edit", "saves"),
            Self::Remember => ('+', "Add a note", "adds it to the topic"),
            Self::Clear => ('x', "Clear", "ends the claim and tells its holder"),
            Self::Keep => ('1', "Keep this text", "resolves the conflict; a ruling is optional"),
            Self::Swap => ('2', "Take the other", "resolves the conflict; a ruling is optional"),
            Self::Leave => {
                ('3', "Leave the file as it is", "resolves the conflict; a ruling is optional")
            }
            Self::Rewrite => ('e', "Write a new text", "puts this text in the file"),
        }
    }

    pub fn key(self) -> char {
        self.row().0
    }

    pub fn name(self) -> &'static str {
        self.row().1
    }

    pub fn explanation(self) -> &'static str {
        self.row().2
    }

    /// Whether it may run the team's check, which can take minutes.
    pub fn is_slow(self) -> bool {
        matches!(self, Self::Land | Self::Accept)
    }

    /// What can be done to several tasks at once. A verdict cannot: it is on one commit.
    pub const FOR_SEVERAL: [Self; 5] =
        [Self::Assign, Self::Prioritise, Self::Unblock, Self::Cancel, Self::Reopen];

    const FOR_LANDABLE: &[Self] = &[Self::Land, Self::Confirm, Self::Return];

    /// What is worth offering for a task. The operations decide what is allowed.
    pub fn for_task(task: &Card, team: &Team) -> Vec<Self> {
        let particular: &[Self] = match task.status {
            Status::Done | Status::Cancelled => return vec![Self::Reopen, Self::Comment],
            // Accepting the team branch is what makes it DONE.
            Status::Review if task.is_landed => &[Self::Return],
            Status::Review if team.landable.contains(&task.id) => Self::FOR_LANDABLE,
            Status::Review => &[Self::Confirm, Self::Return],
            Status::Blocked => &[Self::Unblock, Self::Assign],
            _ => &[Self::Assign],
        };
        [particular, &[Self::Comment, Self::Edit, Self::Prioritise, Self::Cancel]].concat()
    }
}

/// Each verb with its name, as the page draws a button for it.
pub(super) fn offers(verbs: &[Verb]) -> Value {
    verbs.iter().map(|verb| json!({ "verb": verb, "name": verb.name() })).collect()
}

pub(super) fn as_offers<S: Serializer>(verbs: &[Verb], serializer: S) -> Result<S::Ok, S::Error> {
    offers(verbs).serialize(serializer)
}

/// What a view can open, or act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Noun {
    Task,
    Mail,
    Conflict,
    Claim,
    Room,
    Agent,
    Document,
    /// What is on the team branch, and waits to be accepted.
    Landed,
}

/// What the id of a need names, and the ways of settling it.
/// `is_from_member` says whether the agent that it concerns can be written to, and `can_land`
/// whether its task is ready to land.
pub(super) fn for_need(
    need: &Need,
    is_from_member: bool,
    can_land: bool,
) -> (Noun, &'static [Verb]) {
    match need.kind {
        NeedKind::Confirm if can_land => (Noun::Task, Verb::FOR_LANDABLE),
        // Accepting is offered only with the changes in sight.
        NeedKind::Accept => (Noun::Landed, &[]),
        NeedKind::Confirm | NeedKind::Review => (Noun::Task, &[Verb::Confirm, Verb::Return]),
        NeedKind::Blocked => (Noun::Task, &[Verb::Unblock]),
        NeedKind::Stalled => (Noun::Task, &[Verb::Assign]),
        NeedKind::Overdue => (Noun::Task, &[Verb::Edit]),
        NeedKind::Question | NeedKind::Urgent if !is_from_member => (Noun::Mail, &[Verb::Dismiss]),
        NeedKind::Question => (Noun::Mail, &[Verb::Answer]),
        NeedKind::Urgent => (Noun::Mail, &[Verb::Answer, Verb::Dismiss]),
        NeedKind::Mention => (Noun::Room, &[Verb::Reply, Verb::MarkRead]),
        // A ruling is offered only with both texts in sight.
        NeedKind::Conflict => (Noun::Conflict, &[]),
        NeedKind::Claim => (Noun::Claim, &[Verb::Clear]),
        _ => (Noun::Agent, &[]),
    }
}
