//! What must hold for any input. The property tests and the fuzz target share these checks.

use crate::{
    format::document::{Document, Scalar, Value, loose_yaml, nested_json},
    model::limits,
};

const NO_KEY: &str = "\0";

fn text_of(document: &Document) -> String {
    String::from_utf8_lossy(&document.to_bytes()).into_owned()
}

/// The fields but `except`, with nested values by their content.
fn values(document: &Document, except: &str) -> Vec<(String, String)> {
    let shown = |value: &Value| match value {
        Value::Nested(source) => nested_json(source).to_string(),
        value => format!("{value:?}"),
    };
    document
        .fields()
        .iter()
        .filter(|f| f.key != except)
        .map(|f| (f.key.clone(), shown(&f.value)))
        .collect()
}

/// The document as the next reader finds it, unless the edit passed a limit.
fn reopened(document: &Document) -> Option<Document> {
    if document.to_bytes().len() > limits::FRONTMATTER_BYTES {
        return None;
    }
    let again = Document::parse(&document.to_bytes())
        .unwrap_or_else(|fault| panic!("{fault:?} in {:?}", text_of(document)));
    assert_eq!(again.fields(), document.fields(), "{:?}", text_of(document));
    assert_eq!(again.body(), document.body());
    Some(again)
}

pub(crate) fn reading(bytes: &[u8]) {
    let _ = loose_yaml(bytes);
    let Ok(document) = Document::parse(bytes) else { return };
    assert_eq!(document.to_bytes(), bytes, "an untouched file changed");

    let mut stamped = document.clone();
    stamped.stamp();
    let Some(stamped) = reopened(&stamped) else { return };
    assert_eq!(stamped.text("rev"), Some(&*stamped.revision()));
    assert_eq!(values(&stamped, "rev"), values(&document, "rev"));
    assert_eq!(stamped.body(), document.body());
    if document.is_strict() && document.field("rev").is_none() {
        assert_eq!(stamped.revision(), document.revision(), "{:?}", text_of(&stamped));
    }

    let mut strict = document.clone();
    strict.make_strict();
    let Some(strict) = reopened(&strict) else { return };
    assert!(strict.is_strict(), "{:?} from {:?}", text_of(&strict), text_of(&document));
    assert_eq!(values(&strict, NO_KEY), values(&document, NO_KEY), "{:?}", text_of(&strict));
    assert_eq!(strict.body(), document.body());
}

pub(crate) fn editing(bytes: &[u8], key: &str, text: &str) {
    let Ok(document) = Document::parse(bytes) else { return };
    let items: Vec<String> = text.split(' ').map(str::to_owned).collect();
    let mut cases =
        vec![(Scalar::from(text), Value::Text(text.to_owned())), (Scalar::Null, Value::Null)];
    cases.extend((key != "title").then(|| (items.clone().into(), Value::List(items))));
    for (scalar, value) in cases {
        let mut edited = document.clone();
        edited.set(key, scalar.clone());
        let Some(edited) = reopened(&edited) else { return };
        assert_eq!(
            edited.field(key).map(|field| &field.value),
            Some(&value),
            "{:?}",
            text_of(&edited)
        );
        assert_eq!(values(&edited, key), values(&document, key), "{:?}", text_of(&edited));
        assert_eq!(edited.body(), document.body());

        let mut fresh = Document::new("");
        fresh.set(key, scalar);
        let yaml: serde_json::Value = serde_yaml::from_str(fresh.source(key).unwrap()).unwrap();
        let expected = match value {
            Value::Text(text) => text.into(),
            Value::List(items) => items.into(),
            _ => serde_json::Value::Null,
        };
        assert_eq!(yaml[key], expected, "a strict parser disagrees");
        assert_eq!(fresh.source(key).unwrap().lines().count(), 1);
        assert!(fresh.is_strict(), "{:?}", text_of(&fresh));
    }

    let mut edited = document.clone();
    edited.remove(key);
    let Some(edited) = reopened(&edited) else { return };
    assert_eq!(values(&edited, NO_KEY), values(&document, key), "{:?}", text_of(&edited));

    for mut edited in [document, Document::new("")] {
        let before = values(&edited, NO_KEY);
        edited.set_body(text);
        let Some(edited) = reopened(&edited) else { return };
        let words = |text: &str| text.replace(['\r', '\n'], "").replace('\0', "\u{fffd}");
        assert_eq!(words(edited.body()), words(text));
        assert_eq!(values(&edited, NO_KEY), before);
    }
}
