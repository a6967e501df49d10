//! Search as the views show it.

use serde::Serialize;

use super::mail;
use crate::{
    model::{Message, Result},
    ops::{Context, document, search},
};

#[derive(Serialize)]
pub(super) struct Found {
    pub hits: Vec<Hit>,
    /// How many hits the limit left out.
    pub more: usize,
    /// Such as that the hits have only some of the words.
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct Hit {
    #[serde(flatten)]
    pub hit: search::Hit,
    /// For mail, who wrote to whom.
    pub byline: Option<String>,
}

pub(super) fn find(context: &Context, words: &str, limit: usize) -> Result<Found> {
    let context = &context.with_own_warnings();
    let all = search::search(context, words, None)?;
    let more = all.len().saturating_sub(limit);
    let warnings = context.take_warnings().into_iter().filter(|warning| warning.path.is_none());
    let with_byline = |hit: search::Hit| {
        if !hit.path.starts_with(Message::FOLDER) {
            return Hit { hit, byline: None };
        }
        let message = document::open::<Message>(context, &hit.path).ok().flatten();
        Hit { hit, byline: message.map(|message| mail::byline(&message)) }
    };
    Ok(Found {
        warnings: warnings.map(|warning| warning.to_string()).collect(),
        hits: all.into_iter().take(limit).map(with_byline).collect(),
        more,
    })
}
