//! The answers that the page asks for. Markdown leaves here only as inert HTML.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::{graph::Graph, markdown::render};
use crate::{
    model::{Code, Error, Result, Status, check_path, is_document, is_markdown},
    ops::{Context, conflict, history, memory, search, task},
    ui::{
        board::{Board, FLOW},
        comparison,
        conversation::Line,
        dossier, rooms,
        snapshot::Snapshot,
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
    let (id, board) = (query.get("id").map_or("", String::as_str), &*snapshot.board);
    Ok(match name {
        "team" => {
            let conversation = lines(snapshot.conversation.iter().map(|line| &**line));
            with(&snapshot.team, json!({ "conversation": conversation }))
        }
        "board" => columns(board, query),
        "graph" if id.is_empty() => json!(Graph::of(board, None)),
        "graph" => json!(Graph::of(board, Some(&task::show(context, id)?.item))),
        "task" => detail(context, board, id)?,
        "question" => json!({ "html": render(&dossier::question(context, id)?) }),
        "conflicts" => json!(conflict::list(context, None)?),
        "conflict" => {
            let comparison = comparison::of(context, id)?;
            with(&comparison, json!({ "html": render(&comparison.remarks) }))
        }
        "room" => lines(rooms::lines(context, id)?.iter()),
        "memory" => json!(memory::stats(context)?),
        "document" => json!({ "html": render(&document(context, id)?) }),
        "search" => json!(search::search(context, id, Some(HITS))?),
        _ => return Err(Error::new(Code::NotFound, format!("there is no '{name}' to ask for"))),
    })
}

/// One page of each status. The query has a `filter`, and a page number for each status.
fn columns(board: &Board, query: &Query) -> Value {
    let tasks = board.matching(query.get("filter").map_or("", String::as_str));
    let column = |status: Status| {
        let tasks: Vec<_> = tasks.iter().filter(|task| task.status == status).collect();
        let pages = tasks.len().div_ceil(CARDS_A_PAGE).max(1);
        let page = query.get(status.as_str()).and_then(|page| page.parse().ok()).unwrap_or(0);
        let page = usize::min(page, pages - 1);
        let shown = tasks.iter().skip(page * CARDS_A_PAGE).take(CARDS_A_PAGE);
        let cards: Vec<_> = shown.map(|task| board.card(task)).collect();
        json!({ "status": status, "total": tasks.len(), "page": page, "pages": pages, "cards": cards })
    };
    FLOW.into_iter().map(column).collect()
}

fn detail(context: &Context, board: &Board, id: &str) -> Result<Value> {
    let dossier = dossier::of(context, board, id)?;
    let paper = |(title, text): &(String, String)| json!({ "title": title, "html": render(text) });
    let more = json!({
        "html": render(&dossier.text),
        "log": lines(dossier.log.iter()),
        "papers": dossier.papers.iter().map(paper).collect::<Value>(),
        "revisions": history::log(context, Some(&dossier.card.path), Some(REVISIONS))?,
    });
    Ok(with(dossier, more))
}

/// The body of a Markdown document. That leaves out `peers.yaml` and `.local/`, which hold secrets.
fn document(context: &Context, path: &str) -> Result<String> {
    check_path(path)?;
    let found =
        if is_document(path) && is_markdown(path) { context.store().read(path)? } else { None };
    let missing = || Error::new(Code::NotFound, format!("there is no document {path}"));
    found.map(|document| document.body().to_owned()).ok_or_else(missing)
}
