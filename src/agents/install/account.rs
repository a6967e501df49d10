//! The one thing that goes into the user's account instead of a project, and only on request.

use std::{env, fs, io};

use super::piece::SIGNATURE;
use crate::{
    model::{Code, Error, Result},
    ops::install,
};

const PAIR_SKILL: &str = include_str!("../../../templates/PAIR.md");
/// Claude Code reads the first. Codex, Gemini CLI and OpenCode read the second.
const SKILL_FOLDERS: [&str; 2] = [".claude/skills", ".agents/skills"];

/// Gives the account's agent tools the skill that opens a pair, and names the files.
pub(crate) fn pair_skill_for_account() -> Result<Vec<String>> {
    let home = env::home_dir()
        .ok_or_else(|| Error::invalid("there is no home folder").with_hint("set HOME"))?;
    let files = SKILL_FOLDERS.map(|folder| home.join(folder).join("collab-pair/SKILL.md"));
    for file in &files {
        match fs::read_to_string(file) {
            Ok(text) if text.contains(SIGNATURE) => {}
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(Error::io(format!("read {}", file.display()), &error)),
            Ok(_) => {
                let message = format!("{} is not the file that collab wrote", file.display());
                return Err(Error::new(Code::Exists, message).with_hint("move it away first"));
            }
        }
    }
    let text = format!("{PAIR_SKILL}\n<!-- {SIGNATURE}; remove this line to keep edits. -->\n");
    for file in &files {
        install::write_settings(file, text.as_bytes())
            .map_err(|error| Error::io(format!("write {}", file.display()), &error))?;
    }
    Ok(files.iter().map(|file| file.display().to_string()).collect())
}
