//! Whether a tool that is started in some folder finds our hooks: the project's, or our plugin's.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use super::{change::resolve, json::Json, toml::Toml};
use crate::{
    agents::tools::{Dialect, Tool},
    git::checkout_around,
    ops::install,
};

/// The plugin in `plugins/`, and the marketplace that lists it.
const PLUGIN: &str = "collab@collab";

/// Whether `tool`, started in `folder`, reads settings of the project that run our hooks.
pub(crate) fn finds_project_hooks(tool: &Tool, folder: &Path) -> bool {
    let Some(hooks) = &tool.hooks else { return false };
    let folder = resolve(folder);
    let mut files = vec![folder.join(hooks.file)];
    let reads_above = !matches!(hooks.dialect, Dialect::Claude | Dialect::Gemini);
    if reads_above && let Some(top) = checkout_around(&folder) {
        let above = folder.ancestors().skip(1).take_while(|above| above.starts_with(top));
        files.extend(above.map(|above| above.join(hooks.file)));
    }
    if let Some(local) = tool.local_settings {
        let main = install::in_main_checkout(&folder);
        files.push(folder.join(local));
        files.extend(checkout_around(&main).map(|top| top.join(local)));
    }
    // OpenCode's hooks are a script, which passes the words one by one.
    let call = match hooks.dialect {
        Dialect::OpenCode => "collab".to_owned(),
        _ => format!(" hook {}", tool.name),
    };
    files.iter().any(|file| fs::read_to_string(file).is_ok_and(|text| text.contains(&call)))
}

/// Whether the user's own settings for `tool` switch our plugin on, which has hooks in every folder.
pub(super) fn has_plugin(tool: &Tool) -> bool {
    let settings = |variable: &str, folder: &str, file: &str| {
        let named = env::var_os(variable).map(PathBuf::from);
        let folder = named.or_else(|| Some(env::home_dir()?.join(folder)))?;
        fs::read_to_string(folder.join(file)).ok()
    };
    let switch = match tool.hooks.as_ref().map(|hooks| hooks.dialect) {
        Some(Dialect::Claude) => settings("CLAUDE_CONFIG_DIR", ".claude", "settings.json")
            .and_then(|text| Json::parse(&text).ok()?.get(&["enabledPlugins", PLUGIN])),
        Some(Dialect::Codex) => settings("CODEX_HOME", ".codex", "config.toml")
            .and_then(|text| Toml::parse(&text).ok()?.get(&["plugins", PLUGIN]))
            .map(|plugin| plugin["enabled"].clone()),
        _ => None,
    };
    switch.is_some_and(|switch| switch == true)
}
