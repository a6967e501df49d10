//! The answers that the page asks for. Markdown leaves here only as inert HTML.

use std::{collections::HashMap, str::FromStr};

use serde::Serialize;
use serde_json::{Value, json};

use super::{graph::Graph, markdown::render};
use crate::{
    model::{Code, Error, Result, Status},
    ops::{self, Context, conflict, document, history, memory, task},
    ui::{
        board::{Board, FLOW},
        comparison, detail, digest,
        form::Form,
        landed, mail, rooms, run, search,
        snapshot::Snapshot,
        timeline::Line,
        verb::{Verb, offers},
    },
};

pub(super) type Query = HashMap<String, String>;

const CARDS_A_PAGE: usize = 40;
const HITS: usize = 50;
const REVISIONS: usize = 30;

/// `value`, which is an object, with the fields of `more` added.
fn with(value: impl Serialize, more: Value) -> Value {
    let mut value = json!(value);
    if let (Value::Object(fields), Value::Object(more)) = (&mut value, more) {
        fields.extend(more);
    }
    value
}

fn lines<'a>(lines: impl Iterator<Item = &'a Line>) -> Value {
    let line = |line: &Line| {
        with(line, json!({ "key": line.key().to_string(), "html": render(&line.text) }))
    };
    lines.map(line).collect()
}

pub(super) fn answer(
    context: &Context,
    snapshot: &Snapshot,
    name: &str,
    query: &Query,
) -> Result<Value> {
    let id = query.get("id").map_or("", String::as_str);
    let board = &*snapshot.board;
    Ok(match name {
        "team" => {
            // The page has the lines up to `after`, and keeps those whose serials are still listed.
            let new = snapshot.since(number(query, "after").unwrap_or(0));
            let conversation = lines(new.iter().map(|line| &**line));
            let serials: Vec<_> = snapshot.timeline.iter().map(|line| line.serial).collect();
            with(&snapshot.team, json!({ "conversation": conversation, "serials": serials }))
        }
        "board" => columns(board, query),
        "graph" if id.is_empty() => json!(Graph::of(board, None)),
        "graph" => json!(Graph::of(board, Some(&task::show(context, id)?.item))),
        "task" => task_page(context, snapshot, id)?,
        "landed" => json!(landed::show(context)?),
        "run" => json!(run::of(context, snapshot)),
        "overlaps" => json!(run::overlaps(context)?),
        "steps" => json!(ops::turn::steps(context, &id.parse()?)),
        "digest" => json!(digest::of(context)?),
        "form" => form(context, snapshot, query)?,
        "waiting" => json!(snapshot.team.needs.len() + snapshot.team.more_needs),
        "question" => {
            let thread = mail::thread(context, id)?;
            json!({ "html": render(&thread.text), "offers": offers(&thread.offers) })
        }
        "conflicts" => {
            let summarised =
                |record| with(&record, json!({ "summary": comparison::summary(context, &record) }));
            conflict::list(context, None)?.into_iter().map(summarised).collect()
        }
        "conflict" => {
            let comparison = comparison::of(context, id)?;
            with(&comparison, json!({ "html": render(&comparison.remarks) }))
        }
        "room" => room(context, id, number(query, "since"))?,
        "memory" => json!(memory::stats(context)?),
        "document" => json!({ "html": render(&document::body(context, id)?) }),
        "search" => match number(query, "limit") {
            Some(limit) => json!(search::find(context, id, limit)?),
            None => json!(search::find(context, id, HITS)?.hits),
        },
        _ => return Err(Error::new(Code::NotFound, format!("there is no '{name}' to ask for"))),
    })
}

fn number<T: FromStr>(query: &Query, name: &str) -> Option<T> {
    query.get(name)?.parse().ok()
}

/// The query has a `verb`, an `id` with one to a line, and perhaps the commit that was `seen`.
fn form(context: &Context, snapshot: &Snapshot, query: &Query) -> Result<Value> {
    let verb: Verb = serde_json::from_value(json!(query.get("verb")))
        .map_err(|error| Error::invalid(error.to_string()))?;
    let ids: Vec<_> =
        query.get("id").into_iter().flat_map(|ids| ids.lines()).map(str::to_owned).collect();
    let form = Form::of(context, snapshot, verb, &ids, query.get("seen").map(String::as_str))?;
    let submit = match verb {
        Verb::Edit | Verb::EditDocument | Verb::Prioritise | Verb::OpenRoom => "Save",
        Verb::Create => "Create",
        Verb::Mail => "Send",
        Verb::Cancel => "Cancel the work",
        _ => verb.name(),
    };
    Ok(with(
        &form,
        json!({ "html": render(&form.about), "submit": submit, "is_slow": verb.is_slow() }),
    ))
}

/// With `since`, the room and its entries after that number; without, only its last entries.
fn room(context: &Context, name: &str, since: Option<u64>) -> Result<Value> {
    let room = rooms::transcript(context, name, since)?;
    let entries = lines(room.lines.iter());
    if since.is_none() {
        return Ok(entries);
    }
    Ok(json!({
        "lines": entries,
        "earlier": room.earlier,
        "html": render(&room.context),
        "turns": room.turns,
        "offers": offers(&room.offers),
    }))
}

/// One page of each status. The query has a `filter`, and a page number for each status.
fn columns(board: &Board, query: &Query) -> Value {
    let tasks = board.matching(query.get("filter").map_or("", String::as_str));
    let column = |status: Status| {
        let tasks: Vec<_> = tasks.iter().filter(|task| task.status == status).collect();
        let pages = tasks.len().div_ceil(CARDS_A_PAGE).max(1);
        let page = number(query, status.as_str()).unwrap_or(0);
        let page = usize::min(page, pages - 1);
        let shown = tasks.iter().skip(page * CARDS_A_PAGE).take(CARDS_A_PAGE);
        let cards: Vec<_> = shown.map(|task| board.card(task)).collect();
        json!({ "status": status, "total": tasks.len(), "page": page, "pages": pages, "cards": cards })
    };
    FLOW.into_iter().map(column).collect()
}

fn task_page(context: &Context, snapshot: &Snapshot, id: &str) -> Result<Value> {
    let detail = detail::of(context, &snapshot.board, id)?;
    let check =
        detail.check.as_ref().map(|check| with(check, json!({ "html": render(&check.text) })));
    let paper = |(title, text): &(String, String)| json!({ "title": title, "html": render(text) });
    let more = json!({
        "html": render(&detail.text),
        "offers": offers(&Verb::for_task(&detail.card, &snapshot.team)),
        "check": check,
        "log": lines(detail.log.iter()),
        "papers": detail.papers.iter().map(paper).collect::<Value>(),
        "revisions": history::log(context, Some(&detail.card.path), Some(REVISIONS))?,
    });
    Ok(with(detail, more))
}
