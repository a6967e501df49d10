//! Ruling on a conflict.
//!
//! A record shows two texts, and whoever rules has judged those two. So a ruling is carried out only
//! where the file still holds the text that the record calls kept. Anywhere else it would undo an
//! edit that the judge has not seen, or claim a winner that is not in the file.

use crate::{
    format::{
        collision::{self, Dispute, Place, Question},
        conflict::RULING,
        document::{Document, Patch, Value, decode},
        inbox::Letter,
        markdown,
        outline::{is_placeholder, slice},
    },
    model::{
        AgentId, Code, Conflict, ConflictStatus, Error, HasFields, Kind, Permission, Result, Shape,
        Shard, WithBody, check_line, same_word,
    },
    ops::{Context, inbox, shard},
    store::{Open, Tx},
};

/// What the file is to hold where two edits collided.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Choice {
    /// The text that the merge kept.
    #[default]
    Kept,
    /// The text that the merge set aside.
    Other,
    /// A new text, in place of the kept one.
    Text(String),
    /// Whatever the file holds now, as after it was mended by hand. This alone is never refused
    /// because the file has changed.
    Current,
}

impl Choice {
    /// Its word in a record's `winners`, and its sentence in the ruling.
    fn recorded(&self) -> (&'static str, &'static str) {
        match self {
            Self::Kept => ("kept", "The kept text stands."),
            Self::Other => ("other", "Took the other text."),
            Self::Text(_) => ("new", "Wrote a new text."),
            Self::Current => ("current", "The file stays as it is."),
        }
    }
}

/// A ruling to make.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ruling {
    /// The conflict's id.
    pub id: String,
    /// What the file is to hold.
    pub choice: Choice,
    /// One place, by its number, key or heading. Without it the ruling is for all that are left.
    pub place: Option<String>,
    /// The reasons, for the record and the parties.
    pub note: Option<String>,
}

impl Ruling {
    /// A ruling on all of a conflict, with no note.
    pub fn new(id: impl Into<String>, choice: Choice) -> Self {
        Self { id: id.into(), choice, place: None, note: None }
    }
}

/// As [`rule`], on all of a conflict.
pub fn resolve(
    context: &Context,
    id: &str,
    choice: &Choice,
    ruling: Option<&str>,
) -> Result<WithBody<Conflict>> {
    rule(context, &Ruling { note: ruling.map(str::to_owned), ..Ruling::new(id, choice.clone()) })
}

/// Changes the disputed file as chosen, and records which text won. Once every place has been
/// ruled on, the conflict is resolved and the parties are told. Takes L4.
pub fn rule(context: &Context, request: &Ruling) -> Result<WithBody<Conflict>> {
    let actor = context.allowed(Permission::ManageConflicts)?;
    if matches!(&request.choice, Choice::Text(text) if text.trim().is_empty()) {
        return Err(Error::invalid("the new text is empty")
            .with_hint("to delete the passage, edit the file and then resolve without --text"));
    }
    context.store().write(&actor.id, |tx| {
        let mut record = tx.find::<Conflict>(Conflict::FOLDER, &request.id)?;
        let conflict = &record.item;
        if conflict.status == ConflictStatus::Resolved {
            let message = format!("{} is resolved already", conflict.id);
            return Err(Error::new(Code::InvalidTransition, message)
                .with_hint(format!("see the ruling with `collab conflict show {}`", conflict.id)));
        }
        let disputes = disputes_of(tx, &record)?;
        let mut open: Vec<_> = (1..).zip(collision::questions(&disputes)).collect();
        open.retain(|(number, _)| conflict.winner_at(*number).is_none());
        let chosen = match &request.place {
            Some(place) => vec![open.remove(find_place(conflict, &open, place)?)],
            None => std::mem::take(&mut open),
        };
        let questions: Vec<_> = chosen.iter().map(|(_, question)| question).collect();
        DisputedFile { context, conflict, by: &actor.id }.change(
            tx,
            &questions,
            &request.choice,
        )?;

        let text = ruling_text(record.document.body(), &chosen, request);
        let body = RULING.set(record.document.body(), context.manifest().lang, &text);
        record.document.set_body(&body);
        if !chosen.is_empty() {
            let (word, _) = request.choice.recorded();
            let mut winners = conflict.winners.clone();
            winners.extend(chosen.iter().map(|(number, _)| format!("{number}: {word}")));
            record.document.set(Conflict::WINNERS, winners);
        }
        if open.is_empty() {
            for party in [&conflict.agent1, &conflict.agent2].into_iter().flatten() {
                let letter = Letter::new(&actor.id, party, format!("Ruling on {}", conflict.file));
                inbox::notify(context, tx, Letter { text: text.clone(), ..letter })?;
            }
            record.document.set(Conflict::STATUS, ConflictStatus::Resolved.as_str());
            record.document.set(Conflict::RESOLVED_BY, actor.id.as_str());
            record.document.set(Conflict::RESOLVED_AT, context.timestamp());
        }
        record.save(tx)
    })
}

/// A record whose other side lies in a file beside it shows no texts, and is about the whole file.
fn disputes_of(tx: &mut Tx, record: &Open<Conflict>) -> Result<Vec<Dispute>> {
    if other_side(tx, &record.item)?.is_some() {
        return Ok(vec![Dispute {
            place: Place::Whole,
            kept: String::new(),
            other: String::new(),
        }]);
    }
    Ok(collision::read(record.document.body()))
}

fn other_side(tx: &mut Tx, conflict: &Conflict) -> Result<Option<Vec<u8>>> {
    let path = collision::other_side_path(&conflict.id);
    // The id of a record that was written by hand need not be fit for a path.
    if tx.store().stat(&path).is_none() { Ok(None) } else { tx.read_bytes(&path) }
}

/// The position in `open` of the one place that `name` names.
fn find_place(conflict: &Conflict, open: &[(usize, Question)], name: &str) -> Result<usize> {
    let is_named = |(number, question): &(usize, Question)| match name.parse::<usize>() {
        Ok(wanted) => wanted == *number,
        Err(_) => same_word(question.lead.place.name(), name),
    };
    let mut matches = (0..).zip(open).filter(|(_, place)| is_named(place));
    if let (Some((position, _)), None) = (matches.next(), matches.next()) {
        return Ok(position);
    }
    let places: Vec<_> = open
        .iter()
        .map(|(number, question)| format!("{number} ({})", question.lead.title()))
        .collect();
    let hint = match places.as_slice() {
        [] => "leave --place out".to_owned(),
        _ => format!("give one of these numbers: {}", places.join(", ")),
    };
    let message = format!("'{name}' is not one place of {} that waits for a ruling", conflict.id);
    Err(Error::invalid(message).with_hint(hint))
}

/// What is to stand under the record's Ruling: any earlier rulings, the outcomes, and the note.
fn ruling_text(body: &str, chosen: &[(usize, Question)], request: &Ruling) -> String {
    let (_, sentence) = request.choice.recorded();
    let mut parts = Vec::new();
    parts.extend(RULING.content(body).filter(|text| !is_placeholder(text)).map(str::to_owned));
    for (_, question) in chosen {
        parts.push(format!("{}: {sentence}", question.lead.title()));
    }
    match request.note.as_deref().filter(|note| !note.trim().is_empty()) {
        Some(note) => parts.push(markdown::inert(note, 3)),
        None if chosen.is_empty() => parts.push("Resolved; the file stays as it is.".to_owned()),
        None => {}
    }
    parts.join("\n\n")
}

/// One side of a dispute over a key, as a document that has only those lines of frontmatter.
pub(in crate::ops) fn side(lines: &str) -> Option<Document> {
    Document::parse(format!("---\n{}\n---\n", lines.trim_end()).as_bytes()).ok()
}

/// The file that a conflict is about.
struct DisputedFile<'a> {
    context: &'a Context,
    conflict: &'a Conflict,
    by: &'a AgentId,
}

impl DisputedFile<'_> {
    fn change(&self, tx: &mut Tx, questions: &[&Question], choice: &Choice) -> Result<()> {
        let Conflict { id, file: path, .. } = self.conflict;
        match (questions, choice) {
            (_, Choice::Current) | ([], Choice::Kept) => return Ok(()),
            ([], _) => {
                let message = format!("{id} holds no two texts to choose between");
                return Err(self.refusal(Code::InvalidInput, message));
            }
            ([only], _) if only.lead.place == Place::Whole => {
                return self.change_whole(tx, only.lead, choice);
            }
            ([_, _, ..], Choice::Text(_)) => {
                let message =
                    format!("{id} is about several places, and one text cannot go to all");
                return Err(Error::invalid(message)
                    .with_hint(format!("name one with --place; see `collab conflict show {id}`")));
            }
            _ => {}
        }
        let old =
            tx.read(path)?.ok_or_else(|| self.refusal(Code::Stale, format!("{path} is gone")))?;
        let mut document = old.clone();
        // All passages are found before any is replaced, since a new text may repeat another's.
        let mut passages = Vec::new();
        for question in questions {
            for dispute in [&question.lead].into_iter().chain(&question.followers) {
                match &dispute.place {
                    Place::Key(key) => self.check_key(&old, key, dispute)?,
                    Place::Text(heading) => {
                        let range = collision::locate(old.body(), heading, &dispute.kept);
                        passages.push((range.ok_or_else(|| self.changed_at(dispute))?, *dispute));
                    }
                    Place::Whole => return Err(self.changed_at(dispute)),
                }
            }
            change_keys(&mut document, question, choice)?;
        }
        if *choice == Choice::Kept {
            return Ok(());
        }
        // From the last to the first, so that the earlier ones stay where they were found.
        passages.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
        let mut body = old.body().to_owned();
        for (range, dispute) in passages {
            let new = if let Choice::Text(text) = choice { text } else { &dispute.other };
            let before = slice(&body, &(0..range.start));
            let after = slice(&body, &(range.end..body.len()));
            body = [before, new.trim_matches('\n'), after].concat();
        }
        document.set_body(&body);
        if let Choice::Text(_) = choice {
            self.check_outline(&old, &document)?;
            self.check_reads_well(&old, &document)?;
        }
        if path == Shard::PATH {
            return shard::save(self.context, tx, Open::new(path, document)?, self.by).map(drop);
        }
        tx.put(path, &mut document)
    }

    fn change_whole(&self, tx: &mut Tx, dispute: &Dispute, choice: &Choice) -> Result<()> {
        let Conflict { id, file: path, .. } = self.conflict;
        let current = tx.read_bytes(path)?.unwrap_or_default();
        let aside = other_side(tx, self.conflict)?;
        let holds_kept = if aside.is_none() {
            decode(&current).is_ok_and(|text| text.trim_end() == dispute.kept.trim_end())
        } else if let Some(checksum) = tx.read_bytes(&collision::kept_checksum_path(id))? {
            checksum.trim_ascii() == collision::checksum(&current).trim().as_bytes()
        } else {
            // Version 2.0 wrote no checksum.
            self.context.warn(format!("{id} cannot tell if {path} has changed; see `collab log`"));
            true
        };
        if !holds_kept {
            return Err(self.changed_at(dispute));
        }
        let bytes = match choice {
            Choice::Other => aside.unwrap_or_else(|| dispute.other.clone().into_bytes()),
            Choice::Text(text) => {
                let bytes = format!("{}\n", text.trim_end_matches('\n')).into_bytes();
                if Kind::of(path).is_some() {
                    let new = Document::parse(&bytes).map_err(|fault| self.misfit(&fault.cause))?;
                    self.check_reads_well(&Document::parse(&current).unwrap_or_default(), &new)?;
                }
                bytes
            }
            Choice::Kept | Choice::Current => return Ok(()),
        };
        tx.put_bytes(path, bytes)
    }

    fn check_key(&self, document: &Document, key: &str, dispute: &Dispute) -> Result<()> {
        let value = |document: &Document| match document.field(key).map(|field| &field.value) {
            Some(Value::List(items)) if items.is_empty() => Value::Null,
            value => value.cloned().unwrap_or(Value::Null),
        };
        let kept = side(&dispute.kept).unwrap_or_default();
        if value(document) == value(&kept) { Ok(()) } else { Err(self.changed_at(dispute)) }
    }

    /// A new text must not start a section of its own, nor swallow those below it.
    fn check_outline(&self, old: &Document, new: &Document) -> Result<()> {
        let levels = |document: &Document| {
            // An open fence shows by hiding a heading that is put at the very end.
            let sections = markdown::sections(&format!("{}\n\n# end\n", document.body()));
            sections.iter().map(|section| section.level).collect::<Vec<_>>()
        };
        if levels(old) == levels(new) {
            return Ok(());
        }
        Err(self.misfit("a heading or an open code fence in it would change the file's sections"))
    }

    /// A new text must give the reader of its kind nothing new to complain of.
    fn check_reads_well(&self, old: &Document, new: &Document) -> Result<()> {
        let path = &self.conflict.file;
        let Some(kind) = Kind::of(path) else { return Ok(()) };
        let complaints = |document: &Document| {
            let fields = document.fields_at(path);
            let fault = (kind.read)(&fields).err();
            fault.into_iter().chain(fields.into_warnings()).map(|it| it.cause).collect::<Vec<_>>()
        };
        let known = complaints(old);
        match complaints(new).into_iter().find(|cause| !known.contains(cause)) {
            Some(cause) => Err(self.misfit(&cause)),
            None => Ok(()),
        }
    }

    fn misfit(&self, cause: &str) -> Error {
        let message = format!("that text does not fit {}: {cause}", self.conflict.file);
        self.refusal(Code::InvalidInput, message)
    }

    fn changed_at(&self, dispute: &Dispute) -> Error {
        let path = &self.conflict.file;
        let place = dispute.title();
        self.refusal(
            Code::Stale,
            format!("{path} has changed there since the conflict arose ({place})"),
        )
    }

    fn refusal(&self, code: Code, message: String) -> Error {
        let Conflict { id, file, .. } = self.conflict;
        Error::new(code, message).with_hint(format!(
            "see that {file} says what it should, then run `collab conflict resolve {id}`, which leaves it as it is"
        ))
    }
}

/// Makes the choice in `document`, if the question is about keys.
fn change_keys(document: &mut Document, question: &Question, choice: &Choice) -> Result<()> {
    let Place::Key(lead) = &question.lead.place else { return Ok(()) };
    match choice {
        Choice::Text(text) => {
            let text = check_line("a key's new text", text)?;
            match Shape::of(lead) {
                shape if shape.is_list() => {
                    let items = shape.items_in_text(text.trim_matches(['[', ']']));
                    document.set(lead, items.into_iter().map(str::to_owned).collect::<Vec<_>>());
                }
                _ => document.set(lead, text),
            }
        }
        Choice::Other => {
            for dispute in [&question.lead].into_iter().chain(&question.followers) {
                // A key that the other side lacks is removed by being copied.
                let other = side(&dispute.other).unwrap_or_default();
                document.patch(&[(dispute.place.name(), Patch::Copy(&other))]);
            }
        }
        Choice::Kept | Choice::Current => {}
    }
    Ok(())
}
