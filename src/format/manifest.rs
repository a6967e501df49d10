//! `MANIFEST.md`: the settings of a tree, and its registry of agents.

use std::ops::Range;

use super::{
    document::Document,
    markdown::{self, BlockKind},
    outline::{self, Heading, Table, slice, splice},
};
use crate::model::{AgentId, Fault, HasFields, Lang, Manifest, Permission, Role, Status, limits};

pub(crate) const PATH: &str = Manifest::PATH;
const REGISTRY: Heading =
    Heading { en: "Agent registry", zh: "Agent 注册表", also: &["registry", "agents"] };

/// The settings, and what is wrong with each that fell back to its default.
pub(crate) fn read(document: &Document) -> Result<(Manifest, Vec<Fault>), Fault> {
    let fields = document.fields_at(PATH);
    let mut manifest = Manifest::read(&fields)?;
    manifest.registry = rows(document.body()).into_iter().map(|(id, role, _)| (id, role)).collect();
    Ok((manifest, fields.into_warnings()))
}

/// The tree's format alone, which every command checks. Unlike [`read`], it parses no Markdown.
pub(crate) fn format(document: &Document) -> Result<Option<u32>, Fault> {
    Manifest::read_format(&document.fields_at(PATH))
}

/// The registry's rows, in whichever table they stand: the Node `collab-cli` put them in the
/// table of roles.
fn rows(body: &str) -> Vec<(AgentId, Role, Range<usize>)> {
    let row = |block: markdown::Block| {
        let cells = markdown::cells(slice(body, &block.range));
        let role = cells.get(3).filter(|cell| cell.starts_with(['L', 'l']))?.parse().ok()?;
        let id = cells.first()?.trim_matches(['`', '*']).parse().ok()?;
        Some((id, role, block.range))
    };
    let blocks = markdown::blocks(body).into_iter();
    blocks.filter(|block| block.kind == BlockKind::TableRow).filter_map(row).collect()
}

/// `body` with `role` as the agent's standing role. Whatever else its row holds stays.
pub(crate) fn register(body: &str, agent: &AgentId, kind: &str, role: Role, lang: Lang) -> String {
    let own = [agent.as_str(), kind, role.title(lang), role.as_str()];
    let row = |notes: &[&str]| markdown::row(&[&own, notes].concat());
    if let Some((.., range)) = rows(body).into_iter().find(|(id, ..)| id == agent) {
        let cells = markdown::cells(slice(body, &range));
        let notes: Vec<_> = cells.iter().skip(own.len()).map(String::as_str).collect();
        return splice(body, &range, &row(&notes));
    }
    match REGISTRY.find(body).and_then(|section| Table::within(body, &section.content)) {
        Some(table) => splice(body, &(table.end()..table.end()), &row(&[""])),
        None => {
            outline::append_section(body, REGISTRY.text(lang), &(registry_head(lang) + &row(&[""])))
        }
    }
}

pub(crate) fn unregister(body: &str, agent: &AgentId) -> String {
    let own = rows(body).into_iter().rev().filter(|(id, ..)| id == agent);
    own.fold(body.to_owned(), |body, (.., range)| splice(&body, &range, ""))
}

fn registry_head(lang: Lang) -> String {
    outline::table_head(&lang.pick(
        ["Agent ID", "Type", "Role", "Level", "Notes"],
        ["Agent ID", "类型", "默认角色", "最高级别", "备注"],
    ))
}

/// The body of a new MANIFEST. Its tables are drawn from the rules that the library enforces.
pub(crate) fn body(lang: Lang) -> String {
    let mut roles =
        outline::table_head(&lang.pick(["Level", "Name", "Adds"], ["级别", "名称", "新增权限"]));
    for role in Role::ALL {
        let adds = Permission::ALL.iter().filter(|permission| permission.least_role() == *role);
        let adds: Vec<_> = adds.map(|permission| permission.as_str()).collect();
        roles += &markdown::row(&[role.as_str(), role.title(lang), &adds.join(", ")]);
    }
    let mut states = String::new();
    for status in Status::ALL.iter().filter(|status| !status.is_final()) {
        let next: Vec<_> = status.next().iter().map(|next| next.as_str()).collect();
        states += &format!("- {status} → {}\n", next.join(", "));
    }
    let (shard, memory) = (limits::SHARD_LINES, limits::MEMORY_LINES);
    let rules = match lang {
        Lang::En => format!(
            "1. Start each session with the handshake: MANIFEST, SHARD, your badge, your inbox, your tasks.\n\
             2. Every task passes REVIEW, and nobody reviews their own.\n\
             3. SHARD holds {shard} lines and a memory topic {memory}; older entries move to archive/.\n\
             4. The chief engineer rules on conflicts/ within 24 hours; after that the user does."
        ),
        Lang::Zh => format!(
            "1. 每次会话先握手：MANIFEST、SHARD、自己的工牌、收件箱、任务。\n\
             2. 每个任务都必须经过 REVIEW，不得审查自己的任务。\n\
             3. SHARD 最多 {shard} 行，每个记忆主题最多 {memory} 行；较早的条目移入 archive/。\n\
             4. conflicts/ 中的冲突由总工在 24 小时内裁定，逾期交给用户。"
        ),
    };
    let sections = [
        (REGISTRY.text(lang), registry_head(lang)),
        (lang.pick("Roles", "角色级别"), roles),
        (lang.pick("Task states", "任务状态机"), states),
        (lang.pick("Rules", "协作规则"), rules),
    ];
    let title = format!("\n# {}\n", lang.pick("Collaboration manifest", "协作体系声明"));
    sections.iter().fold(title, |body, (title, text)| outline::append_section(&body, title, text))
}
