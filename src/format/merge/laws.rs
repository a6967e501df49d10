//! What must hold for any input. The property tests and the fuzz target share these checks.

use std::collections::HashSet;

use crate::format::{document::Document, markdown::unpadded, merge::merge};

fn lines(document: &Document) -> HashSet<&str> {
    document.body().lines().map(str::trim).filter(|line| !line.is_empty()).collect()
}

pub(crate) fn merging(base: Option<&[u8]>, a: &[u8], b: &[u8]) {
    let merged = merge(base, a, b);
    assert_eq!(merged, merge(base, b, a), "the merge is not symmetric");
    assert_eq!(merge(base, a, a).bytes, a);
    assert_eq!(merge(Some(a), a, b).bytes, b);
    assert_eq!(merged.other.is_some(), !merged.collisions.is_empty());

    let (Ok(first), Ok(second)) = (Document::parse(a), Document::parse(b)) else { return };
    let kept = Document::parse(&merged.bytes).unwrap();
    let other = merged.other.as_deref().map(|other| Document::parse(other).unwrap());
    let base = base.and_then(|base| Document::parse(base).ok()).unwrap_or_default();

    let mut known = lines(&base);
    known.extend(lines(&kept));
    known.extend(
        merged.collisions.iter().flat_map(|collision| collision.other.lines()).map(str::trim),
    );
    let given = &lines(&first) | &lines(&second);
    let known_rows: HashSet<_> =
        known.iter().filter(|line| line.contains('|')).map(|line| unpadded(line)).collect();
    for line in &given {
        let is_padded_otherwise = line.contains('|') && known_rows.contains(&unpadded(line));
        assert!(
            known.contains(line) || is_padded_otherwise,
            "{line:?} is lost from {:?}",
            kept.body()
        );
    }
    for line in lines(&kept) {
        assert!(given.contains(line), "{line:?} is in neither side");
    }
    for field in first
        .fields()
        .iter()
        .chain(second.fields())
        .filter(|field| base.field(&field.key).is_none())
    {
        let is_kept = [Some(&kept), other.as_ref()]
            .into_iter()
            .flatten()
            .any(|d| d.field(&field.key).is_some());
        let may_go =
            field.key == "approvals" || field.key == "assignee" || field.key.ends_with("_by");
        assert!(is_kept || may_go, "the key {:?} is lost", field.key);
    }
}
