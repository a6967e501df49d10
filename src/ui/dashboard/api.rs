//! The answers that the page asks for. Markdown leaves here only as inert HTML.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::{graph::Graph, markdown::render};
use crate::{
    model::{Code, Error, Result, Status},
    ops::{Context, conflict, document, history, memory, search, task},
    ui::{
        board::{Board, FLOW},
        comparison, detail, rooms,
        snapshot::Snapshot,
        timeline::Line,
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
            let conversation = lines(snapshot.timeline.iter().map(|line| &**line));
            with(&snapshot.team, json!({ "conversation": conversation }))
        }
        "board" => columns(board, query),
        "graph" if id.is_empty() => json!(Graph::of(board, None)),
        "graph" => json!(Graph::of(board, Some(&task::show(context, id)?.item))),
        "task" => task_page(context, board, id)?,
        "question" => json!({ "html": render(&detail::question(context, id)?) }),
        "conflicts" => json!(conflict::list(context, None)?),
        "conflict" => {
            let comparison = comparison::of(context, id)?;
            with(&comparison, json!({ "html": render(&comparison.remarks) }))
        }
        "room" => lines(rooms::lines(context, id)?.iter()),
        "memory" => json!(memory::stats(context)?),
        "document" => json!({ "html": render(&document::body(context, id)?) }),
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

fn task_page(context: &Context, board: &Board, id: &str) -> Result<Value> {
    let detail = detail::of(context, board, id)?;
    let paper = |(title, text): &(String, String)| json!({ "title": title, "html": render(text) });
    let more = json!({
        "html": render(&detail.text),
        "log": lines(detail.log.iter()),
        "papers": detail.papers.iter().map(paper).collect::<Value>(),
        "revisions": history::log(context, Some(&detail.card.path), Some(REVISIONS))?,
    });
    Ok(with(detail, more))
}
