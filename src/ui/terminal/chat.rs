//! The conversation pane, which follows the end or holds still.

use std::sync::Arc;

use ratatui::{
    style::Stylize,
    text::{Line as Row, Span},
};

use super::paint::{event, fit, hang, muted, plain, prose, speaker, wrap};
use crate::ui::{
    snapshot::{Snapshot, Team},
    timeline::{Channel, Line, clock},
};

/// The columns that the time and the mark of a mention take.
const GUTTER: usize = 7;

#[derive(Default)]
pub(super) struct Chat {
    /// While scrolled back: the conversation as it was then, and how many rows lie below the pane.
    held: Option<(Arc<Snapshot>, usize)>,
}

pub(super) fn rows(team: &Team, line: &Line, width: usize) -> Vec<Row<'static>> {
    let width = width.saturating_sub(GUTTER);
    let mut head = vec![speaker(team, &line.from)];
    let label = (!line.label.is_empty()).then(|| plain(format!(" {}", line.label)).yellow());
    let body = if line.channel == Channel::Task {
        head.push(plain(format!(" {}", line.subject)));
        head.extend(event(line));
        // The note on a move is in the task, one key away.
        if line.status.is_some() && !line.for_you {
            head = fit(&head, width);
        }
        Vec::new()
    } else {
        head.extend([muted(format!(" {}", line.address()))].into_iter().chain(label));
        head.extend((!line.subject.is_empty()).then(|| plain(format!(" {}", line.subject)).bold()));
        let mut body = prose(&line.text, width);
        if line.is_cut {
            body.push(muted("… f finds the rest").into());
        }
        body
    };
    let mut rows = [wrap(&head, width), body].concat();
    let mark = if line.for_you { "▌".yellow() } else { Span::raw(" ") };
    rows.iter_mut().for_each(|row| row.spans.insert(0, mark.clone()));
    hang(vec![muted(format!("{:5} ", line.at.map(clock).unwrap_or_default()))], rows)
}

impl Chat {
    /// Moves by `rows`, down if positive. Reaching the end takes up following again.
    pub fn scroll(&mut self, latest: &Arc<Snapshot>, rows: isize) {
        let (snapshot, below) = self.held.take().unwrap_or_else(|| (Arc::clone(latest), 0));
        let below = below.saturating_add_signed(rows.saturating_neg());
        self.held = (below > 0).then_some((snapshot, below));
    }

    /// How many lines have come while it has been held; `None` while it follows.
    pub fn unseen(&self, latest: &Snapshot) -> Option<usize> {
        self.held.as_ref().map(|(held, _)| latest.since(held.newest()).len())
    }

    /// The rows to show. Only those from the top of the pane down are laid out.
    pub fn visible(&mut self, latest: &Snapshot, width: usize, height: usize) -> Vec<Row<'static>> {
        let (snapshot, below) = self.held.as_ref().map_or((latest, 0), |(s, below)| (s, *below));
        let mut upward = Vec::new();
        let mut lines = snapshot.timeline.iter().rev().peekable();
        while upward.len() < below.saturating_add(height) {
            let Some(line) = lines.next() else { break };
            upward.extend(rows(&snapshot.team, line, width).into_iter().rev());
            let earlier = lines.peek().map_or(Some(chrono::Utc::now()), |earlier| earlier.at);
            let day = |at: chrono::DateTime<_>| at.with_timezone(&chrono::Local).date_naive();
            if let Some(date) = line.at.map(day).filter(|date| Some(*date) != earlier.map(day)) {
                upward.push(muted(date.format("── %a %-d %b %Y ──").to_string()).into());
            }
        }
        let below = below.min(upward.len().saturating_sub(height));
        match &mut self.held {
            Some((_, held_below)) if below > 0 => *held_below = below,
            _ => self.held = None,
        }
        upward.into_iter().skip(below).take(height).rev().collect()
    }
}
