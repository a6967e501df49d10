//! Holds the reader, the editor and the merge to their laws. An input is up to three texts, parted by byte 1.
#![no_main]
#![allow(dead_code, unused_imports, reason = "only part of each included module is fuzzed")]

// The modules are private to the library, so they are compiled again here.
#[path = "../../src/model/mod.rs"]
mod model;

#[path = "../../src/format"]
mod format {
    pub mod document;
    mod fields;
    pub mod import;
    pub mod markdown;
    pub mod merge;
    mod outline;
    mod text;
}

#[path = "../../src/format/document/laws.rs"]
mod document_laws;
#[path = "../../src/format/markdown/laws.rs"]
mod markdown_laws;
#[path = "../../src/format/merge/laws.rs"]
mod merge_laws;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    match *data.splitn(3, |byte| *byte == 1).collect::<Vec<_>>() {
        [base, a, b] => merge_laws::merging(Some(base).filter(|base| !base.is_empty()), a, b),
        [file, text] => {
            let key = ["title", "status", "tags"][text.len() % 3];
            let text = String::from_utf8_lossy(text);
            document_laws::editing(file, key, &text);
            markdown_laws::structure(&text);
            let time = model::Time::new(&text);
            assert_eq!(model::Time::new(&time.to_string()).instant(), time.instant());
            let _ = model::parse_duration(&text);
        }
        _ => {
            document_laws::reading(data);
            read_as_every_kind(data);
            // An importer may refuse its input, but must not panic.
            let input = format::import::Input { name: "stdin".to_owned(), bytes: data.to_vec() };
            let _ = format::import::read(&input);
        }
    }
});

/// A kind's reader may refuse a file, but must not panic.
fn read_as_every_kind(bytes: &[u8]) {
    use model::HasFields;
    let Ok(document) = format::document::Document::parse(bytes) else { return };
    for kind in model::KINDS {
        let _ = (kind.read)(&document.fields_at("folder/name.md"));
    }
}
