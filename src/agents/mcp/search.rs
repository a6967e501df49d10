//! `collab_search`

use super::{
    arguments::arguments,
    call::{Call, Run, rows},
};
use crate::{model::Result, ops::search};

const HITS: usize = 10;

arguments! {
    struct Search {
        query: String,
    }
}

impl Run for Search {
    fn run(self, call: &Call) -> Result<String> {
        let hits =
            search::with_personal(&call.context, &call.folder, &self.query, None, Some(HITS))?;
        Ok(rows(&hits, "Nothing matches.", |hit| {
            format!("{}:{}: {}", hit.path, hit.line, hit.snippet)
        }))
    }
}
