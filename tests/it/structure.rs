//! The shape of the source.

use std::{fs, path::Path};

/// Each layer may import only those on lower rungs.
const RUNGS: &[&[&str]] = &[
    &["model"],
    &["format", "platform"],
    &["git"],
    &["store"],
    &["ops"],
    &["sync"],
    &["agents", "node", "ui"],
    &["cli"],
];

/// Each source file of a layer, without its comments.
fn sources(layer: &str) -> Vec<(String, String)> {
    let files =
        walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer));
    let files = files
        .into_iter()
        .map(Result::unwrap)
        .filter(|file| file.path().extension().is_some_and(|e| e == "rs"));
    let code = |text: String| {
        text.lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    files
        .map(|file| {
            (file.path().display().to_string(), code(fs::read_to_string(file.path()).unwrap()))
        })
        .collect()
}

/// The modules that `code` names after `crate::`, also within braces.
fn imports(code: &str) -> Vec<String> {
    let word = |text: &str| {
        text.trim_start()
            .chars()
            .take_while(|c| c.is_alphanumeric() || *c == '_')
            .collect::<String>()
    };
    let mut found = Vec::new();
    for rest in code.split("crate::").skip(1) {
        found.push(word(rest));
        let mut depth = 0;
        for (at, c) in rest.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (0, _) => break,
                (1, '{' | ',') => found.push(word(&rest[at + 1..])),
                _ => {}
            }
        }
    }
    found
}

#[test]
fn imports_run_one_way() {
    assert_eq!(imports("use crate::{ops::{a, b}, cli};"), ["", "ops", "cli"]);
    for (rung, layers) in RUNGS.iter().enumerate() {
        for (layer, (file, code)) in layers
            .iter()
            .flat_map(|layer| sources(layer).into_iter().map(move |source| (layer, source)))
        {
            let forbidden = |name: &String| {
                name != layer && RUNGS[rung..].iter().any(|higher| higher.contains(&name.as_str()))
            };
            assert_eq!(imports(&code).into_iter().find(forbidden), None, "{file}");
        }
    }
}

#[test]
fn the_library_leaves_the_terminal_and_environment_alone_and_its_lowest_layers_do_no_io() {
    for layer in ["model", "format", "git", "store", "ops"] {
        let io: &[&str] =
            if matches!(layer, "model" | "format") { &["fs::", "process::"] } else { &[] };
        for (file, code) in sources(layer) {
            let forbidden = ["println!", "env::var", "stdout()", "stdin()", "home_dir", "tokio"]
                .iter()
                .chain(io);
            assert_eq!(forbidden.into_iter().find(|word| code.contains(**word)), None, "{file}");
        }
    }
}

#[test]
fn platform_code_is_in_one_place() {
    for layer in RUNGS.concat().into_iter().filter(|layer| *layer != "platform") {
        for (file, code) in sources(layer) {
            let words = ["(unix)", "(windows)", "target_os", "os::unix", "os::windows"];
            assert_eq!(words.into_iter().find(|word| code.contains(word)), None, "{file}");
        }
    }
}

#[test]
fn git_is_started_in_one_place() {
    for layer in RUNGS.concat().into_iter().filter(|layer| *layer != "git") {
        for (file, code) in sources(layer) {
            assert!(!code.contains(r#"Command::new("git")"#), "{file}");
        }
    }
}

/// What stands between each `before` in `code` and the next `after`.
fn between<'a>(code: &'a str, before: &str, after: &str) -> Vec<&'a str> {
    code.split(before).skip(1).filter_map(|rest| Some(rest.split_once(after)?.0)).collect()
}

#[test]
fn keys_and_folders_are_spelled_only_where_their_kind_is_declared() {
    let declarations: String = sources("model").into_iter().map(|(_, code)| code).collect();
    let folders = between(&declarations, "        folder: \"", "\"");
    let files = between(&declarations, "PATH: &'static str = \"", "\"");
    assert!(folders.contains(&"tasks") && files.contains(&"SHARD.md"));

    let mut literals = Vec::new();
    for method in ["set", "text", "field", "source", "remove"] {
        literals.push(format!("document.{method}(\""));
    }
    // A bare word such as "tasks" may be a label, so these are the forms that make a path of it.
    for folder in folders.iter().filter(|folder| !folder.is_empty()) {
        literals.push(format!("\"{folder}/"));
        literals.push(format!("FOLDER:&str=\"{folder}\""));
    }
    literals.extend(files.iter().map(|file| format!("\"{file}\"")));

    let mut found = Vec::new();
    for layer in RUNGS.concat().into_iter().filter(|layer| *layer != "model") {
        for (file, code) in sources(layer) {
            if ["tests.rs", "laws.rs", "simulation.rs"].iter().any(|name| file.ends_with(name)) {
                continue;
            }
            let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let code: String = code.split_whitespace().collect();
            let own = literals.iter().filter(|literal| code.contains(*literal));
            found.extend(own.map(|literal| format!("{file}: {literal}")));
        }
    }
    assert_eq!(found, [""; 0], "name these by their constants, such as Task::STATUS");
}

#[test]
fn front_ends_reach_the_tree_only_through_operations() {
    for layer in ["agents", "node", "ui", "cli"] {
        for (file, code) in sources(layer) {
            assert!(!imports(&code).contains(&"store".to_owned()), "{file} imports the store");
            let reaches_it = code.contains(".store()") || code.contains("Context::store");
            assert!(!reaches_it, "{file} uses the store; give it an operation instead");
        }
    }
}
