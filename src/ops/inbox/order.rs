//! Which mail is shown when there is no room for all of it.

use std::cmp::Reverse;

use chrono::{DateTime, Utc};

use crate::{
    model::{Entry, Message, Priority, Time},
    ops::Context,
};

/// How urgent something is, and when it came.
pub(crate) type Rank = (Priority, Option<DateTime<Utc>>);

/// The rank of a message. One that was written by hand need not say when it was sent.
pub(crate) fn rank(context: &Context, message: &Message) -> Rank {
    let written = || Some(context.store().stat(&message.path)?.modified().into());
    let sent = message.created_at.as_ref().and_then(Time::instant);
    (message.priority, sent.or_else(written))
}

/// A mention counts as mail of the usual priority.
pub(crate) fn rank_of_mention(entry: &Entry) -> Rank {
    (Priority::default(), entry.at.as_ref().and_then(Time::instant))
}

/// The positions in `ranks`, in the order in which they deserve room: by turns the most urgent and
/// the newest of those that are left. So no heap of old mail hides a new message, however urgent
/// the heap, and no flood of new mail hides an urgent one.
pub(crate) fn foremost(ranks: &[Rank]) -> Vec<usize> {
    let mut by_urgency: Vec<_> = ranks.iter().enumerate().collect();
    by_urgency.sort_by_key(|(_, (priority, at))| (*priority, Reverse(*at)));
    let mut by_age = by_urgency.clone();
    by_age.sort_by_key(|(_, (_, at))| Reverse(*at));

    let mut is_placed = vec![false; ranks.len()];
    let mut order = Vec::new();
    for ((urgent, _), (new, _)) in by_urgency.into_iter().zip(by_age) {
        for position in [urgent, new] {
            if !is_placed[position] {
                is_placed[position] = true;
                order.push(position);
            }
        }
    }
    order
}

/// `messages` in the order of [`foremost`].
pub(crate) fn foremost_first<'a>(context: &Context, messages: &'a [Message]) -> Vec<&'a Message> {
    let ranks: Vec<_> = messages.iter().map(|message| rank(context, message)).collect();
    foremost(&ranks).into_iter().map(|position| &messages[position]).collect()
}

/// `messages` for a list that is cut after `rows`: the foremost come before the cut, and the order
/// stays as it was on each side of it.
pub(crate) fn paged(context: &Context, messages: Vec<Message>, rows: usize) -> Vec<Message> {
    if messages.len() <= rows {
        return messages;
    }
    let ranks: Vec<_> = messages.iter().map(|message| rank(context, message)).collect();
    let mut is_cut = vec![true; messages.len()];
    for position in foremost(&ranks).into_iter().take(rows) {
        is_cut[position] = false;
    }
    let mut marked: Vec<_> = is_cut.into_iter().zip(messages).collect();
    marked.sort_by_key(|(is_cut, _)| *is_cut);
    marked.into_iter().map(|(_, message)| message).collect()
}
