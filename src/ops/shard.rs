//! SHARD: the state of the project now, in at most 80 lines.

use super::{Context, archive};
use crate::{
    format::{
        document::Document,
        markdown,
        outline::{self, line_count, slice},
        overflow, shard as file, text,
    },
    model::{
        AgentId, Code, Entity, Error, Permission, Result, Shard, WithBody, check_line, limits,
    },
    store::{Open, Tx},
};

/// New text for one section.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Set {
    /// The section's heading in either language. An unknown one is added.
    pub section: String,
    /// Markdown.
    pub text: String,
    /// Whether to add to the section instead of replacing it.
    pub append: bool,
    /// Refuse unless SHARD still has this version.
    pub if_version: Option<u64>,
}

impl Set {
    /// Replaces the section, whatever the version.
    pub fn new(section: impl Into<String>, text: impl Into<String>) -> Self {
        Self { section: section.into(), text: text.into(), append: false, if_version: None }
    }
}

/// SHARD with its text.
pub fn show(context: &Context) -> Result<WithBody<Shard>> {
    context.may_read()?;
    let missing = || {
        Error::new(Code::NotFound, format!("{} is missing", Shard::PATH)).with_hint(format!(
            "bring it back with `collab restore {}`, or start anew with `collab init`",
            Shard::PATH
        ))
    };
    Ok(context.store().open(Shard::PATH)?.ok_or_else(missing)?.with_body())
}

/// SHARD for an overview, which a missing or broken one must not stop.
pub(super) fn read_if_intact(context: &Context) -> Option<WithBody<Shard>> {
    context.store().read_or_warn(Shard::PATH, |document| {
        Ok(Open { item: Shard::of(Shard::PATH, &document)?, document }.with_body())
    })
}

/// Writes one section, and archives the oldest entries if SHARD is then too long. Takes L3.
pub fn set(context: &Context, request: &Set) -> Result<WithBody<Shard>> {
    let actor = context.allowed(Permission::WriteShard)?;
    let name = check_line("the section's name", request.section.trim_start_matches(['#', ' ']))?;
    let lang = context.manifest().lang;
    context.store().write(&actor.id, |tx| {
        let document = tx.read(Shard::PATH)?.unwrap_or_else(|| Document::new(&file::body(lang)));
        let mut shard = Open::<Shard>::new(Shard::PATH, document)?;
        if let Some(version) = request.if_version.filter(|version| *version != shard.item.version) {
            return Err(stale(context, &shard, version));
        }
        let old = shard.document.body();
        let body = match file::section(old, name) {
            Some(section) => {
                let new = markdown::inert(&request.text, section.level);
                let kept = Some(slice(old, &section.content).trim())
                    .filter(|kept| request.append && !outline::is_placeholder(kept));
                outline::set_content(old, &section, &[kept.unwrap_or_default(), &new].join("\n"))
            }
            None => outline::append_section(
                old,
                file::heading(name, lang),
                &markdown::inert(&request.text, 2),
            ),
        };
        let split = overflow::of_shard(&body, None);
        let lines = line_count(split.as_ref().map_or(&body, |split| &split.kept));
        if lines > limits::SHARD_LINES.max(line_count(old)) {
            let message = format!(
                "SHARD would have {lines} lines of {}, and the current focus is never archived",
                limits::SHARD_LINES
            );
            return Err(Error::new(Code::TooLarge, message)
                .with_hint("shorten the focus, and keep the details with `collab memory add`"));
        }
        shard.document.set_body(&body);
        if let Some(split) = split {
            let archive = archive::move_overflow(
                context,
                tx,
                &actor.id,
                Shard::PATH,
                &mut shard.document,
                &split,
            )?;
            context.warn(format!(
                "SHARD was over {} lines, so its oldest entries moved to {archive}",
                limits::SHARD_LINES
            ));
        }
        save(context, tx, shard, &actor.id)
    })
}

pub(super) fn save(
    context: &Context,
    tx: &mut Tx,
    mut shard: Open<Shard>,
    by: &AgentId,
) -> Result<WithBody<Shard>> {
    shard.document.set(Shard::VERSION, shard.item.version.saturating_add(1));
    shard.document.set(Shard::LAST_UPDATED_BY, by.as_str());
    shard.document.set(Shard::LAST_UPDATED_AT, context.timestamp());
    shard.save(tx)
}

/// The refusal for a writer who last saw `version`, with what has changed since.
fn stale(context: &Context, shard: &Open<Shard>, version: u64) -> Error {
    let history = context.store().history_of(Shard::PATH);
    let kept = history.records.iter().filter(|record| record.event.is_accepted());
    let mut documents = kept.filter_map(|record| Document::parse(&history.text(record)?).ok());
    let seen = documents
        .find(|document| Shard::of(Shard::PATH, document).is_ok_and(|old| old.version == version));
    let changes = match seen {
        Some(seen) => format!("since then:\n{}", text::diff(seen.body(), shard.document.body())),
        None => format!("it now reads:\n{}", shard.document.body().trim()),
    };
    let Shard { version: current, last_updated_by: by, .. } = &shard.item;
    let by = by.as_ref().map_or(String::new(), |by| format!(" (by {by})"));
    Error::new(
        Code::Stale,
        format!("SHARD is at version {current}{by}, not {version}; {}", changes.trim_end()),
    )
    .with_hint(format!("take that into account, then write with --if-version {current}"))
}
