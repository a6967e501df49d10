//! The real agent CLIs: pointing each at the scripted model, its trust step, and its tools' names.

use std::{
    fs::File,
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};

use super::{
    model::{Model, Move, Request},
    scratch::Scratch,
};

const KEY: &str = "not-a-real-key-for-tests";

#[derive(Clone, Copy, PartialEq)]
pub enum Cli {
    Claude,
    Codex,
    Gemini,
    OpenCode,
}

impl Cli {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
        }
    }

    /// Does in the home folder what a user does once: signs in, and trusts the project in `dir`.
    pub fn prepare(self, scratch: &Scratch, model: &Model, dir: &Path, command: &mut Command) {
        let (url, folder) = (&model.url, dir.to_str().unwrap());
        // Claude Code and Codex trust a worktree by its main checkout.
        let main = scratch.project.to_str().unwrap();
        command.current_dir(dir);
        match self {
            Self::Claude => {
                command.env("ANTHROPIC_BASE_URL", url).env("ANTHROPIC_API_KEY", KEY);
                command.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
                let state = json!({
                    "hasCompletedOnboarding": true,
                    "customApiKeyResponses": { "approved": [&KEY[KEY.len() - 20..]] },
                    "projects": { main: { "hasTrustDialogAccepted": true } },
                });
                scratch.write(".claude.json", state);
            }
            Self::Codex => {
                command.env("SCRIPTED_KEY", KEY);
                let mut config = format!(
                    "model = 'gpt-5.5'\nmodel_provider = 'scripted'\n\
                     check_for_update_on_startup = false\nanalytics.enabled = false\n\
                     notice.model_migrations = {{ 'gpt-5.5' = 'gpt-6-sol' }}\n\
                     sandbox_workspace_write.exclude_slash_tmp = true\n\
                     [model_providers.scripted]\nname = 'scripted'\nbase_url = '{url}/v1'\n\
                     wire_api = 'responses'\nenv_key = 'SCRIPTED_KEY'\n\
                     [projects.'{main}']\ntrust_level = 'trusted'\n"
                );
                scratch.write(".codex/config.toml", &config);
                for hook in codex_hooks(scratch, dir) {
                    let (key, hash) = (&hook["key"], &hook["currentHash"]);
                    config += &format!("[hooks.state.{key}]\ntrusted_hash = {hash}\n");
                }
                scratch.write(".codex/config.toml", config);
            }
            Self::Gemini => {
                command.env("GOOGLE_GEMINI_BASE_URL", url).env("GEMINI_API_KEY", KEY);
                scratch.write(".gemini/trustedFolders.json", json!({ folder: "TRUST_FOLDER" }));
                let settings = json!({
                    "model": { "name": "gemini-2.5-pro" },
                    "security": { "auth": { "selectedType": "gemini-api-key" } },
                    "experimental": { "worktrees": true },
                    "privacy": { "usageStatisticsEnabled": false },
                    "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
                });
                scratch.write(".gemini/settings.json", settings);
            }
            Self::OpenCode => {
                for part in ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"] {
                    command.env(format!("OPENCODE_DISABLE_{part}"), "1");
                }
                command.env("npm_config_offline", "true");
                let options = json!({ "baseURL": format!("{url}/v1"), "apiKey": KEY });
                let settings = json!({
                    "model": "anthropic/claude-sonnet-4-5",
                    "provider": { "anthropic": { "options": options } },
                });
                scratch.write(".config/opencode/opencode.json", settings);
            }
        }
    }

    /// Starts one turn with no terminal.
    pub fn start(self, scratch: &Scratch, model: &Model, dir: &Path) -> Child {
        let mut command = scratch.command(self.name());
        self.prepare(scratch, model, dir, &mut command);
        command.args::<&[&str], _>(match self {
            Self::Claude => {
                &["-p", "go", "--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
            }
            Self::Codex => &["exec", "--sandbox", "workspace-write", "go"],
            Self::Gemini => &["-p", "go", "--approval-mode", "yolo"],
            Self::OpenCode => &["run", "go"],
        });
        let log =
            File::options().create(true).append(true).open(scratch.dir.join("cli.log")).unwrap();
        command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap()
    }

    /// Starts the interactive program, with a first prompt, in a tmux pane.
    pub fn open(self, scratch: &Scratch, model: &Model) {
        let mut command = scratch.command("tmux");
        self.prepare(scratch, model, &scratch.project, &mut command);
        command.args(["new-session", "-d", "-x", "150", "-y", "50", self.name()]);
        command.args::<&[&str], _>(match self {
            Self::Claude => &["go"],
            Self::Codex => &["go"],
            Self::Gemini => &["-i", "go"],
            Self::OpenCode => &["--prompt", "go"],
        });
        assert!(command.status().unwrap().success());
    }

    pub fn shell(self, line: &str) -> Move {
        match self {
            Self::Claude => Move::Call("Bash", json!({ "command": line })),
            Self::Codex => Move::Call("exec_command", json!({ "cmd": line })),
            Self::Gemini => Move::Call("run_shell_command", json!({ "command": line })),
            Self::OpenCode => Move::Call("bash", json!({ "command": line, "description": "run" })),
        }
    }

    pub fn write(self, file: &Path) -> Move {
        match self {
            Self::Claude => Move::Call("Write", json!({ "file_path": file, "content": "new" })),
            Self::Gemini => {
                Move::Call("write_file", json!({ "file_path": file, "content": "new" }))
            }
            Self::OpenCode => Move::Call("write", json!({ "filePath": file, "content": "new" })),
            Self::Codex => {
                let patch = format!(
                    "*** Begin Patch\n*** Add File: {}\n+new\n*** End Patch\n",
                    file.display()
                );
                Move::Item(
                    json!({ "type": "custom_tool_call", "name": "apply_patch", "input": patch }),
                )
            }
        }
    }

    pub fn read(self, file: &Path) -> Move {
        match self {
            Self::Claude => Move::Call("Read", json!({ "file_path": file })),
            Self::Gemini => Move::Call("read_file", json!({ "file_path": file })),
            Self::OpenCode => Move::Call("read", json!({ "filePath": file })),
            // Codex reads files through its shell.
            Self::Codex => self.shell(&format!("cat {}", file.display())),
        }
    }

    /// Answers `request` with a call of `collab_task_update`.
    pub fn update_task(self, model: &Model, request: Request, arguments: Value) {
        match self {
            Self::Claude => {
                request.answer(Move::Call("mcp__collab__collab_task_update", arguments))
            }
            Self::Gemini => request.answer(Move::Call("mcp_collab_collab_task_update", arguments)),
            Self::OpenCode => request.answer(Move::Call("collab_collab_task_update", arguments)),
            Self::Codex => {
                request.answer(Move::Item(json!({
                    "type": "tool_search_call", "execution": "client",
                    "arguments": { "query": "collab_task_update" },
                })));
                model.next().answer(Move::Item(json!({
                    "type": "function_call", "namespace": "mcp__collab", "name": "collab_task_update",
                    "arguments": arguments.to_string(),
                })));
            }
        }
    }
}

/// The project's hooks as Codex lists them, with the hashes that its `/hooks` screen saves.
fn codex_hooks(scratch: &Scratch, dir: &Path) -> Vec<Value> {
    let mut command = scratch.command("codex");
    command.arg("app-server").current_dir(dir).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = command.stderr(Stdio::null()).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut call = |method: &str, params: Value| -> Value {
        writeln!(input, "{}", json!({ "id": method, "method": method, "params": params })).unwrap();
        let mut replies = lines.by_ref().map(|line| line.unwrap().parse::<Value>().unwrap());
        replies.find(|reply| reply["id"] == method).unwrap()
    };
    call("initialize", json!({ "clientInfo": { "name": "test", "version": "1" } }));
    let listed = call("hooks/list", json!({ "cwds": [dir] }));
    drop(input);
    server.wait().unwrap();
    listed["result"]["data"][0]["hooks"].as_array().unwrap().clone()
}
