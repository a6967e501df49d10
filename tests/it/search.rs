//! `search` and `memory used`.

use crate::tree::eventually;
use crate::{
    support::room::{append, chatter, entry},
    tree::TestTree,
};

#[track_caller]
fn paths(tree: &TestTree, words: &str) -> Vec<String> {
    tree.column(&format!("search {words}"), "path")
}

#[test]
fn every_kind_of_file_is_searched_but_only_the_callers_mail() {
    let tree = TestTree::team();
    tree.ok("memory add zoo 'A quokka lives here'");
    tree.ok("memory archive 2026-01-01 --content 'The quokka came'");
    tree.task("Feed --description 'the Quokka'");
    append(&tree, "rooms/zoo.md", &(entry(1, "eve", 0, "old quokka") + &chatter("eve", 2..=300)));
    tree.ok("room post zoo 'new quokka'");
    tree.ok("inbox send --to eve --title 'Quokka news'");
    tree.ok("inbox send --to carl --title 'Quokka secret'");
    let mut found = paths(&tree, "quokka --as eve");
    found.sort();
    let folders: Vec<_> = found.iter().map(|path| path.rsplit_once('/').unwrap().0).collect();
    assert_eq!(folders, ["archive", "archive/rooms/zoo", "inbox/eve", "memory", "rooms", "tasks"]);
    assert_eq!(tree.json("search wombat"), serde_json::json!([]));
    tree.refused("search ' ? '", "no word");
}

#[test]
fn a_hit_shows_the_line_with_most_of_the_words() {
    let tree = TestTree::new();
    let long = format!("{}the token has an expiry{}", "filler ".repeat(80), " tail".repeat(80));
    tree.write("memory/auth.md", format!("---\nuses: 0\n---\n# Auth\n\na token\n{long}\n"));
    let hit = &tree.json("search expiry token")[0];
    assert_eq!((&hit["title"], &hit["line"]), (&"Auth".into(), &7.into()));
    let snippet = hit["snippet"].as_str().unwrap();
    assert!(snippet.contains("the token has an expiry") && snippet.len() < 210, "{snippet}");
}

#[test]
fn words_match_in_other_forms_but_not_inside_others() {
    let tree = TestTree::new();
    tree.write("memory/a.md", "Concatenate the ＴＯＫＥＮ in src/auth.rs at the cafe\u{301}\n");
    for words in ["tokens", "concat", "auth.rs", "CAFÉ"] {
        assert_eq!(paths(&tree, words), ["memory/a.md"], "{words}");
    }
    assert!(paths(&tree, "cat").is_empty());
}

#[test]
fn files_with_some_words_are_shown_only_if_none_has_all() {
    let tree = TestTree::new();
    tree.write("memory/both.md", "red fox\n");
    tree.write("memory/one.md", "red hen\n");
    assert_eq!(paths(&tree, "fox red"), ["memory/both.md"]);
    let partial = tree.run("search hen owl");
    assert!(
        partial.out.contains("one.md") && partial.err.contains("nothing has all"),
        "{partial:?}"
    );
    assert!(paths(&tree, "hen owl bat").is_empty());
}

#[test]
fn chinese_japanese_and_korean_need_no_spaces() {
    let tree = TestTree::new();
    tree.write("memory/zh.md", "我们决定用Redis做数据库的迁移缓存\n");
    tree.write("memory/ja.md", "認証トークンの有効期限は一時間です\n");
    tree.write("memory/ko.md", "데이터베이스를 옮기기로 했습니다\n");
    for (words, language) in [
        ("数据库", "zh"),
        ("库", "zh"),
        ("redis缓存", "zh"),
        ("数据库迁移", "zh"),
        ("有効期限 ﾄｰｸﾝ", "ja"),
        ("데이터베이스", "ko"),
        ("데이터베이스는", "ko"),
    ] {
        assert_eq!(paths(&tree, words), [format!("memory/{language}.md")], "{words}");
    }
    assert!(tree.column("search 有効期限", "snippet")[0].contains("有効期限"));
    assert!(paths(&tree, "数学题目").is_empty());
}

#[test]
fn titles_phrases_and_uses_raise_the_rank() {
    let tree = TestTree::team();
    tree.write("memory/a.md", "# Notes\nlimit the rate\n");
    tree.write("memory/b.md", "# Notes\nlimit the rate\n");
    tree.write("memory/c.md", "# Notes\nthe rate limit\n");
    tree.write("memory/d.md", "# Limit\nnotes the rate\n");
    assert_eq!(paths(&tree, "limit")[0], "memory/d.md");
    assert_eq!(paths(&tree, "rate limit")[0], "memory/c.md");
    assert_eq!(paths(&tree, "rate")[0], "memory/a.md");
    assert_eq!(tree.json("memory used b --as eve")["uses"], 1);
    assert_eq!(paths(&tree, "rate")[0], "memory/b.md");
    tree.refused("memory used b --as otto", "takes L1");
    tree.refused("memory used z", "unknown topic");
}

#[test]
fn the_cache_never_hides_an_edit_a_removal_or_a_broken_file() {
    let tree = TestTree::new();
    tree.write("memory/a.md", "alpha\n");
    tree.write("memory/b.md", "alpha\n");
    tree.write("memory/c.md", "---\nuses: 1\nuses: 2\n---\nalpha\n");
    let caches = || {
        let files = std::fs::read_dir(tree.path(".local/index")).into_iter().flatten();
        let files = files.map(|file| file.unwrap().path());
        files.filter(|file| std::fs::read(file).unwrap().windows(5).any(|w| w == b"alpha")).count()
    };
    eventually("the files are cached", || paths(&tree, "alpha").len() == 2 && caches() == 1);
    tree.write("memory/a.md", "omega\n");
    std::fs::remove_file(tree.path("memory/b.md")).unwrap();
    assert!(paths(&tree, "alpha").is_empty());
    let ran = tree.run("search omega");
    assert!(ran.out.contains("memory/a.md") && ran.err.contains("memory/c.md:3"), "{ran:?}");
}
