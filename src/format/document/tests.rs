use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;

use super::*;

fn parse(text: &str) -> Document {
    Document::parse(text.as_bytes()).unwrap_or_else(|fault| panic!("{fault:?} in {text:?}"))
}

fn value(lines: &str) -> Value {
    parse(&format!("---\n{lines}\n---\n")).fields()[0].value.clone()
}

fn fault(text: &str) -> Fault {
    Document::parse(text.as_bytes()).unwrap_err()
}

fn written(document: &Document) -> String {
    String::from_utf8(document.to_bytes()).unwrap()
}

const SCALARS: &[(&str, &str)] = &[
    ("title: Parser: keep colons", "Parser: keep colons"),
    ("title: See #41 and # 42", "See #41 and # 42"),
    ("title: #41", "#41"),
    ("title: Cap the # of retries", "Cap the # of retries"),
    ("title: Ship it  # soon", "Ship it"),
    ("title: [UI] Dark mode", "[UI] Dark mode"),
    ("title: [WIP]", "[WIP]"),
    ("title: `run` hangs", "`run` hangs"),
    ("title: *bold* & more", "*bold* & more"),
    ("title: > 5 users", "> 5 users"),
    ("title:\n  - a dash", "- a dash"),
    ("title: null", "null"),
    ("title: 2.50", "2.50"),
    ("title: 'The team's plan'", "The team's plan"),
    ("title: 'The team''s plan' # note", "The team's plan"),
    ("title: \"Say \"hi\" twice\"", "Say \"hi\" twice"),
    ("title: \"Save\" or \"Undo\"", "\"Save\" or \"Undo\""),
    ("title: \"Save\" is grey", "\"Save\" is grey"),
    ("title: \"C:\\Users\\new\"", "C:\\Users\\new"),
    ("title: \"\\U0001F680 \\ud83d\\ude80\\tgo\"", "🚀 🚀\tgo"),
    ("title: one\n  two: three", "one two: three"),
    ("title: one\ntwo", "one two"),
    ("title:\n  one\n  #2", "one #2"),
    ("title: \"one\\\n  two\n  three\"", "onetwo three"),
    ("title: >\n  one\n  two", "one two"),
    ("notes: |\n  one\n  # two\n\n  ---\n    four", "one\n# two\n\n---\n  four\n"),
    ("title：登录：第二步", "登录：第二步"),
    ("title:Cache: expiry", "Cache: expiry"),
    ("id: 007", "007"),
    ("id: !!str 1e5", "1e5"),
    ("assignee:\t@ada # new", "@ada"),
    ("status : “DONE”", "DONE"),
    ("**Status**: DONE #12", "DONE"),
    ("depends_on: T-1, T-2", "T-1, T-2"),
    ("url: http://host/a#b", "http://host/a#b"),
];

#[test]
fn scalars_are_read_as_their_writer_meant() {
    for (lines, expected) in SCALARS {
        assert_eq!(value(lines), Value::Text((*expected).to_owned()), "{lines}");
    }
    for lines in ["a:", "a: ~", "a: null", "a: # none", "title:"] {
        assert_eq!(value(lines), Value::Null, "{lines}");
    }
}

#[test]
fn lists_are_read_in_any_style() {
    let styles =
        ["[@a, 07]", "['@a', \"07\",] # two", "[@a，07]", "[\n  @a, # one\n  07\n]", "[@a, 07"];
    for style in styles.into_iter().chain([
        "\n- @a\n- 07",
        "\n\t- @a # one\n\n\t- '07'",
        "\n  - @a\n    - 07",
        "\n  * @a\n  * 07",
    ]) {
        assert_eq!(
            value(&format!("to: {style}")),
            Value::List(vec!["@a".into(), "07".into()]),
            "{style}"
        );
    }
}

#[test]
fn nested_values_keep_their_keys_to_themselves() {
    let document =
        parse("---\nstatus: DONE\nwas: &w\n  status: DRAFT\n  by: [{Id: 01}]\nagain: *w\n---\n");
    assert_eq!(document.text("status"), Some("DONE"));
    for key in ["was", "again"] {
        let Value::Nested(source) = &document.field(key).unwrap().value else {
            panic!("{key} is not nested")
        };
        assert_eq!(nested_json(source), json!({"status": "DRAFT", "by": [{"Id": "01"}]}));
    }
}

#[test]
fn keys_are_found_in_any_spelling() {
    for name in ["createdAt", "Created-At", "Created At", "CREATED_AT", "\"created_at\""] {
        let document = parse(&format!("---\nid: 1\n{name}: x\n---\n"));
        assert_eq!(document.field("created_at").map(|field| field.line), Some(3), "{name}");
    }
}

const FRAMES: &[&str] = &[
    "---\n@---\n# Title\n",
    "\n\n---  \n@--- \n# Title\n",
    "```markdown\n---\n@---\n# Title\n```\n",
    "```yaml\n---\n@---\n```\n# Title\n",
    "```yaml\n@```\n# Title\n",
    "---\n@  ---\n# Title\n",
    "-----\n@...\n# Title\n",
    "@---\n# Title\n",
    "---\n@# Title\n",
];

fn encodings(text: &str) -> Vec<Vec<u8>> {
    let mut all = Vec::new();
    for (bom, end) in
        [("", "\n"), ("", "\r\n"), ("", "\r"), ("\u{feff}", "\r\r\n"), ("\u{feff}\u{feff}", "\n")]
    {
        let text = bom.to_owned() + &text.replace('\n', end);
        if !bom.is_empty() {
            all.push(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
            all.push(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
        }
        all.push(text.into_bytes());
    }
    all
}

#[test]
fn every_sloppiness_combines_with_every_frame_and_encoding() {
    for (lines, expected) in SCALARS {
        for frame in FRAMES {
            let file = |priority: &str| {
                frame.replace('@', &format!("from: me\n{lines}\npriority: {priority}\n"))
            };
            for (bytes, edited) in encodings(&file("P2")).iter().zip(encodings(&file("P0"))) {
                let mut document = Document::parse(bytes)
                    .unwrap_or_else(|fault| panic!("{fault:?}: {}", file("P2")));
                assert_eq!(
                    document.fields()[1].value,
                    Value::Text((*expected).to_owned()),
                    "{}",
                    file("P2")
                );
                assert_eq!(document.body(), "# Title\n", "{}", file("P2"));
                document.set("priority", "P0");
                assert_eq!(document.to_bytes(), edited, "{}", file("P2"));
            }
            laws::reading(file("P2").as_bytes());
        }
    }
}

#[test]
fn plain_markdown_has_no_fields() {
    for text in [
        "# Notes\n",
        "---\nA rule, then prose.\n\n---\n",
        "---js\n{a: run()}\n---\n",
        "status: fine\n",
        "```\ncode\n```\n",
    ] {
        let document = parse(text);
        assert!(document.frame.front.is_none(), "{text}");
        assert_eq!(document.body(), text);
    }
}

#[test]
fn broken_files_name_their_line_and_cause() {
    let bomb: String =
        (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))).collect();
    for (text, line, cause) in [
        (" \n".to_owned(), 1, "empty"),
        ("---\nid: 1\nstatus: RE".to_owned(), 3, "cut off"),
        ("---\nid: 1\nstatus: A\nStatus: B\n---\n".to_owned(), 4, "twice"),
        (
            "---\nid: 1\n<<<<<<< HEAD\na: 1\n=======\n>>>>>>> b\n---\n".to_owned(),
            3,
            "conflict markers",
        ),
        ("---\nid: 1\n\nstray words\nstatus: DONE\n---\n".to_owned(), 4, "key: value"),
        ("---\nid: 1\n\0\0\0".to_owned(), 3, "NUL"),
        (format!("---\na: {}\n---\n", "[".repeat(5000)), 2, "nested"),
        (format!("---\na:\n{}x\n---\n", "- ".repeat(5000)), 3, "nested"),
        (format!("---\na: {}\n---\n", "x".repeat(70_000)), 1, "64 KiB"),
        (format!("---\na0: &a0 x\n{bomb}---\n"), 7, "aliases"),
        ("x".repeat(limits::DOCUMENT_BYTES + 1), 1, "4 MiB"),
    ] {
        let fault = fault(&text);
        assert!(
            fault.line == line && fault.cause.contains(cause),
            "{fault:?} should be {line}, {cause}"
        );
    }
}

#[test]
fn no_encoding_is_guessed() {
    for bytes in [
        b"one\nthe caf\xe9 menu\n".to_vec(),
        encoding_rs::GBK.encode("one\n## 验收标准\n").0.into_owned(),
        encoding_rs::SHIFT_JIS.encode("one\nAPI 配置\n").0.into_owned(),
        "\none".encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        let fault = Document::parse(&bytes).unwrap_err();
        assert!(fault.line == 2 && fault.cause.contains("--encoding"), "{fault:?}");
    }
}

#[test]
fn an_edit_keeps_comments_spelling_and_mixed_line_ends() {
    let mut document = parse(
        "---\r\n# why\nStatus:  draft  # today\r\nto:\r\n  - a # first\r\nx: 1\n---\r\none\ntwo\r\n",
    );
    document.set("status", "REVIEW");
    document.set("to", vec!["a".to_owned(), "b, c".to_owned()]);
    document.set("x", 1);
    document.set("ok", true);
    document.set_body("zero\none\ntwo\n");
    let expected = "---\r\n# why\nStatus: REVIEW  # today\r\nto: [a, 'b, c']\r\n# first\r\nx: 1\nok: true\r\n---\r\nzero\r\none\ntwo\r\n";
    assert_eq!(written(&document), expected);
    assert_eq!(document.body_line(), 9);
}

#[test]
fn text_that_any_yaml_version_would_retype_is_quoted() {
    for text in
        ["no", "On", "y", "1.10", "12e45", "0x1f", "1:30", "2026-01-02", "~", "=", "<<", ".inf", ""]
    {
        let mut document = Document::new("");
        document.set("a", text);
        assert_eq!(document.front(), format!("a: '{text}'\n"));
    }
}

#[test]
fn a_body_that_looks_like_frontmatter_stays_body() {
    let body = "---\nstatus: DONE\n---\n";
    let document = parse(&written(&Document::new(body)));
    assert_eq!((document.fields(), document.body()), (&[][..], body));
}

#[test]
fn the_revision_follows_the_text_but_not_the_stamp_or_encoding() {
    let mut document = parse("notes\n");
    let revision = document.revision();
    document.stamp();
    assert_eq!((document.text("rev"), document.revision().len()), (Some(&*revision), 12));
    assert_eq!(parse(&written(&document).replace('\n', "\r\n")).revision(), revision);
    document.set("a", "b");
    assert_ne!(document.revision(), revision);
}

#[test]
fn making_strict_rewrites_only_what_a_strict_parser_gets_wrong() {
    let mut document = parse(
        "```md\n---\nid:   T-1 # ok\ntitle: A: b #1\nto: @x\nversion：2\nto: @x\nl:\n\t- 1a\n---\nbody\n```\n",
    );
    assert!(!document.is_strict());
    document.make_strict();
    assert_eq!(
        written(&document),
        "---\nid:   T-1 # ok\ntitle: 'A: b #1'\nto: '@x'\nversion: 2\nl: ['1a']\n---\nbody\n"
    );
}

#[test]
fn a_title_that_older_yaml_would_retype_is_not_strict() {
    for title in ["no", "1:30", "2026-01-02", "007"] {
        assert!(!parse(&format!("---\ntitle: {title}\n---\n")).is_strict(), "{title}");
    }
}

#[test]
fn a_key_with_both_kinds_of_quote_can_be_made_strict() {
    laws::reading(b"---\na\"'b: [x\n+\"': [y\n---\n");
}

#[test]
fn whole_yaml_files_are_forgiven_as_much() {
    let text = "```yaml\n---\nToken：0012e4\nnodes:\n\t- name: @desk # mine\n\t  apiPort: 9527\n\t  agents: [a, b]\n\t- host:80\n```\n";
    let expected = json!({"token": "0012e4", "nodes": [{"name": "@desk", "api_port": "9527", "agents": ["a", "b"]}, "host:80"]});
    for bytes in encodings(text) {
        assert_eq!(loose_yaml(&bytes).unwrap(), expected);
    }
    assert_eq!(loose_yaml(b"port: 1\nPort: 2\n").unwrap_err().line, 2);
}

fn soup() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "\n",
        "\n",
        "\n",
        " ",
        "  ",
        "\t",
        ": ",
        ":",
        "：",
        "#",
        " # ",
        "- ",
        "'",
        "\"",
        "\\",
        "[",
        "]",
        "{",
        "}",
        ",",
        "---",
        "```",
        "|",
        ">",
        "&a ",
        "*a",
        "title",
        "\nstatus: ",
        "\ntitle: ",
        "\nk: ",
        "no",
        "x",
        "1",
        "é",
        "\r",
        "\u{85}",
        "\u{3000}",
        "null",
    ];
    prop::collection::vec(prop::sample::select(PIECES), 0..12).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 500, ..ProptestConfig::default() })]

    #[test]
    fn whatever_is_written_reads_back_equal_and_strict(
        frame in prop::sample::select(FRAMES),
        lines in soup(),
        key in prop::sample::select(&["title", "status", "k"][..]),
        text in prop_oneof![soup(), any::<String>()],
    ) {
        let file = frame.replace('@', &format!("id: 1\nto: {lines}\n"));
        laws::reading(file.as_bytes());
        laws::editing(file.as_bytes(), key, &text);
    }

    #[test]
    fn an_edit_leaves_other_lines_alone(above in prop::sample::select(SCALARS), text in soup(), body in soup()) {
        let (before, after) = (format!("---\r\n{}\n", above.0), format!("# note\nz: 1\r\n---\n{body}"));
        let mut document = parse(&format!("{before}role: old\n{after}"));
        document.set("role", text);
        let edited = written(&document);
        let line = edited.strip_prefix(&before).and_then(|rest| rest.strip_suffix(&after));
        prop_assert_eq!(line.map(|line| line.lines().count()), Some(1), "{}", edited);
    }
}
