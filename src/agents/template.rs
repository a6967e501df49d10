//! The embedded texts that teach an agent the protocol.

use crate::model::{Lang, keywords};

keywords! {
    /// A protocol block: the common text with one tool's own paragraph.
    pub(crate) enum Template as "template" {
        Claude = "claude" | "CLAUDE_PROTOCOL" | "CLAUDE_PROTOCOL.md",
        Codex = "codex" | "CODEX_PROTOCOL" | "CODEX_PROTOCOL.md" | "opencode",
        Gemini = "gemini" | "GEMINI_PROTOCOL" | "GEMINI_PROTOCOL.md",
        Cursor = "cursor" | "CURSOR_PROTOCOL" | "CURSOR_PROTOCOL.md",
        Reasonix = "reasonix" | "REASONIX_PROTOCOL" | "REASONIX_PROTOCOL.md",
        Agent = "agent" | "AGENT_PROTOCOL" | "AGENT_PROTOCOL.md" | "generic" | "workbuddy",
    }
}

pub(crate) const SKILL: &str = include_str!("../../templates/SKILL.md");

macro_rules! embedded {
    ($lang:expr, $file:literal) => {
        $lang.pick(
            include_str!(concat!("../../templates/en/", $file)),
            include_str!(concat!("../../templates/zh/", $file)),
        )
    };
}

impl Template {
    pub fn text(self, lang: Lang) -> String {
        let own = match self {
            Self::Claude => embedded!(lang, "CLAUDE_PROTOCOL.md"),
            Self::Codex => embedded!(lang, "CODEX_PROTOCOL.md"),
            Self::Gemini => embedded!(lang, "GEMINI_PROTOCOL.md"),
            Self::Cursor => embedded!(lang, "CURSOR_PROTOCOL.md"),
            Self::Reasonix => embedded!(lang, "REASONIX_PROTOCOL.md"),
            Self::Agent => embedded!(lang, "AGENT_PROTOCOL.md"),
        };
        embedded!(lang, "protocol.md").replace("{{tool}}", &format!("\n{own}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_block_fits_in_2500_bytes_with_its_markers() {
        for template in Template::ALL {
            for lang in Lang::ALL {
                let text = template.text(*lang);
                assert!(text.len() <= 2350, "{template} in {lang}: {} bytes", text.len());
                assert!(!text.contains("{{"));
            }
        }
    }
}
