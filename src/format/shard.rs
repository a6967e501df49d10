//! `SHARD.md`: its sections.

use super::{
    markdown::{self, Section},
    outline::{self, Heading},
};
use crate::model::{Lang, same_word};

pub(crate) const FOCUS: Heading =
    Heading { en: "Current focus", zh: "当前焦点", also: &["focus"] };
const RUNNING: Heading =
    Heading { en: "Running state", zh: "运行状态", also: &["state", "running"] };
const ACTIVE: Heading = Heading { en: "Active tasks", zh: "活跃任务", also: &["active"] };
const TODO: Heading = Heading { en: "To do", zh: "待办", also: &[] };
pub(super) const COMPLETED: Heading = Heading {
    en: "Recently completed",
    zh: "最近完成（3天内）",
    also: &["最近完成", "recently completed (3 days)", "completed", "recent"],
};
const KNOWN: [Heading; 5] = [FOCUS, RUNNING, ACTIVE, TODO, COMPLETED];

fn known(name: &str) -> Option<Heading> {
    KNOWN.into_iter().find(|heading| heading.matches(name))
}

/// The section called `name`, in either language.
pub(crate) fn section(body: &str, name: &str) -> Option<Section> {
    let named = |s: &Section| {
        s.level > 1
            && (s.title == name
                || name.contains(char::is_alphanumeric) && same_word(&s.title, name))
    };
    markdown::sections(body).into_iter().find(named).or_else(|| known(name)?.find(body))
}

/// The heading for a new section called `name`.
pub(crate) fn heading(name: &str, lang: Lang) -> &str {
    known(name).map_or(name, |heading| heading.text(lang))
}

/// The body of a new SHARD.
pub(crate) fn body(lang: Lang) -> String {
    let note = |en, zh| lang.pick(format!("_({en})_"), format!("_（{zh}）_"));
    let contents = [
        note("what the team is working towards", "团队当前的目标"),
        note("servers, branches and other things to know", "服务、分支等运行信息"),
        outline::table_head(
            &lang.pick(["ID", "Title", "Owner", "Status"], ["ID", "标题", "负责人", "状态"]),
        ),
        note("what comes next", "近期待办事项"),
        outline::table_head(&lang.pick(["Date", "Task", "By"], ["日期", "任务", "完成者"])),
    ];
    let title = format!("\n# {}\n", lang.pick("Project state", "项目状态"));
    let add = |body: String, (heading, text): (&Heading, &String)| {
        outline::append_section(&body, heading.text(lang), text)
    };
    KNOWN.iter().zip(&contents).fold(title, add)
}

/// Whether a new SHARD has a section of this title.
pub(super) fn is_standard(title: &str) -> bool {
    known(title).is_some()
}
