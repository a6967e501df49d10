use std::fs;

use super::*;

const NUMBER: u8 = 7;

fn add(store: &Store, path: &str, text: &str) -> HistoryFile {
    let (before, mut additions) = (store.history_file(NUMBER, []), Additions::default());
    additions.add(Event::Written, store.now(), "user", path, text.as_bytes());
    store.append(&before, &additions).unwrap();
    before
}

fn texts(store: &Store, path: &str) -> Vec<String> {
    let history = store.history_file(NUMBER, [path]);
    let texts = history.records.iter().map(|record| history.text(record).unwrap());
    texts.map(|text| String::from_utf8(text).unwrap()).collect()
}

#[test]
fn a_table_of_contents_never_changes_an_answer() {
    for seed in 0..8 {
        let folder = tempfile::tempdir().unwrap();
        let (store, mut random) =
            (Store::new(folder.path().into()), fastrand::Rng::with_seed(seed));
        let table = store.local().path("history/07.contents").unwrap();
        let (mut expected, mut tables) = (vec![Vec::new(); 9], vec![b"damaged".to_vec()]);
        for step in 0..200 {
            let file = random.usize(..expected.len());
            let (path, text) =
                (format!("{file}.md"), format!("{step}\n").repeat(random.usize(..2000)));
            let before = add(&store, &path, &text);
            assert_eq!(texts(&store, &path).last(), Some(&text));
            match random.u8(..10) {
                0 | 1 => store.take_back(&before).unwrap(),
                _ => expected[file].push(text),
            }
            // It holds the file open, which some Windows file systems then cannot replace.
            drop(before);
            store.thin(store.history_file(NUMBER, []));
            tables.extend(fs::read(&table));
            if random.u8(..5) == 0 {
                // As a slow reader leaves it, or a version that keeps no table.
                fs::write(&table, random.choice(&tables).unwrap()).unwrap();
            }
            assert_eq!(texts(&store, &path), expected[file], "seed {seed}, step {step}");
        }
        assert!(tables.len() > 100 && store.history_file(NUMBER, []).thinned > 0);
    }
}

#[test]
fn a_damaged_record_does_not_hide_those_listed_after_it() {
    let folder = tempfile::tempdir().unwrap();
    let (store, long) = (Store::new(folder.path().into()), "line\n".repeat(4000));
    add(&store, "a.md", "first");
    add(&store, "b.md", &long);
    let history = store.local().path(&name_of(NUMBER)).unwrap();
    let mut bytes = fs::read(&history).unwrap();
    bytes[..10].fill(0xff);
    fs::write(history, bytes).unwrap();
    add(&store, "a.md", "second");
    assert_eq!(texts(&store, "a.md"), ["second"]);
    assert_eq!(texts(&store, "b.md"), [long]);
}

#[test]
fn a_history_file_of_newest_texts_alone_is_not_rewritten() {
    let folder = tempfile::tempdir().unwrap();
    let (store, long) = (Store::new(folder.path().into()), "line\n".repeat(4000));
    let fill = || (0..20).for_each(|file| drop(add(&store, &format!("{file}.md"), &long)));
    fill();
    store.thin(store.history_file(NUMBER, []));
    assert_eq!(store.history_file(NUMBER, []).thinned, 0);
    fill();
    store.thin(store.history_file(NUMBER, []));
    assert!(store.history_file(NUMBER, []).thinned > 0);
}
