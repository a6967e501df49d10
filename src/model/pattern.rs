//! Paths and globs of the project, and whether two of them can name the same file.
//!
//! Case is ignored everywhere, since it is on some machines and all must decide alike.

use unicode_normalization::UnicodeNormalization;

use crate::model::{Error, Result};

const BYTES: usize = 1024;
const ALTERNATIVES: usize = 64;
/// For all alternatives together, since each is compared with each of another glob's.
const EXPANDED_BYTES: usize = 8 * BYTES;

/// One place in a sequence: a character of a name, or a name of a path.
#[derive(Clone, Debug, PartialEq)]
enum Step<T> {
    One(T),
    /// Any number of anything: `*` in a name, `**` in a path.
    Many,
}

#[derive(Clone, Debug, PartialEq)]
enum Letter {
    Exact(char),
    Class { negated: bool, ranges: Vec<(char, char)> },
}

type Name = Vec<Step<Letter>>;
type Route = Vec<Step<Name>>;

impl Letter {
    fn admits(&self, c: char) -> bool {
        match self {
            Self::Exact(own) => *own == c,
            Self::Class { negated, ranges } => {
                ranges.iter().any(|(low, high)| (*low..=*high).contains(&c)) != *negated
            }
        }
    }

    /// Whether `test` holds for some character. Only those at the edge of a range need trying.
    fn any(&self, other: &Self, test: impl Fn(char) -> bool) -> bool {
        let edges = |letter: &Self| match letter {
            Self::Exact(c) => vec![*c as u32],
            Self::Class { ranges, .. } => {
                ranges.iter().flat_map(|(low, high)| [*low as u32, *high as u32]).collect()
            }
        };
        let edges = edges(self).into_iter().chain(edges(other)).chain(['a' as u32]);
        edges.flat_map(|c| [c.saturating_sub(1), c, c + 1]).filter_map(char::from_u32).any(test)
    }

    fn meets(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Exact(c), letter) | (letter, Self::Exact(c)) => letter.admits(*c),
            _ => self.any(other, |c| self.admits(c) && other.admits(c)),
        }
    }

    fn covers(&self, other: &Self) -> bool {
        match other {
            Self::Exact(c) => self.admits(*c),
            _ => !self.any(other, |c| other.admits(c) && !self.admits(c)),
        }
    }
}

/// Whether both sequences can be walked to their ends together, with `fit` pairing single steps.
/// Unless `mutual`, only a `Many` of `a` takes steps of the other, which shows that `a` covers `b`.
fn align<T>(mut a: &[Step<T>], mut b: &[Step<T>], mutual: bool, fit: fn(&T, &T) -> bool) -> bool {
    while let ([Step::One(x), rest_a @ ..], [Step::One(y), rest_b @ ..]) = (a, b) {
        if !fit(x, y) {
            return false;
        }
        (a, b) = (rest_a, rest_b);
    }
    while let ([rest_a @ .., Step::One(x)], [rest_b @ .., Step::One(y)]) = (a, b) {
        if !fit(x, y) {
            return false;
        }
        (a, b) = (rest_a, rest_b);
    }
    // The starts agree and so do the ends, and a `Many` of each can take the middle of the other.
    let has_many = |steps: &[Step<T>]| steps.iter().any(|step| matches!(step, Step::Many));
    if mutual && has_many(a) && has_many(b) {
        return true;
    }
    let mut seen = vec![false; (a.len() + 1) * (b.len() + 1)];
    let mut open = vec![(0, 0)];
    while let Some((i, j)) = open.pop() {
        if seen.get_mut(i * (b.len() + 1) + j).is_none_or(|seen| std::mem::replace(seen, true)) {
            continue;
        }
        match (a.get(i), b.get(j)) {
            (None, None) => return true,
            (Some(Step::One(x)), Some(Step::One(y))) if fit(x, y) => open.push((i + 1, j + 1)),
            (Some(Step::Many), other) => {
                open.push((i + 1, j));
                open.extend(other.map(|_| (i, j + 1)));
            }
            (other, Some(Step::Many)) if mutual => {
                open.push((i, j + 1));
                open.extend(other.map(|_| (i + 1, j)));
            }
            _ => {}
        }
    }
    false
}

fn meet(a: &Route, b: &Route) -> bool {
    align(a, b, true, |a, b| align(a, b, true, Letter::meets))
}

fn cover(a: &Route, b: &Route) -> bool {
    let walk = |a, b| align(a, b, false, |a: &Name, b| align(a, b, false, Letter::covers));
    match a.as_slice() {
        // All that is below a folder: whatever follows it will do, if that is at least one name.
        [folder @ .., Step::One(any), Step::Many] if *any == [Step::Many] => {
            let last_name = b.iter().rposition(|step| *step != Step::Many);
            let mut starts = last_name.into_iter().flat_map(|last| 0..=last);
            starts.any(|end| b.get(..end).is_some_and(|start| walk(folder, start)))
        }
        _ => walk(a, b),
    }
}

fn exact(name: &str) -> Name {
    name.chars().map(|c| Step::One(Letter::Exact(c))).collect()
}

/// The class that `text` starts with, after its `[`, and what follows it.
fn class(text: &str) -> Option<(Letter, &str)> {
    let negated = text.starts_with(['!', '^']);
    let (members, rest) = text.get(usize::from(negated)..)?.split_once(']')?;
    let members: Vec<_> = members.chars().collect();
    let (mut members, mut ranges) = (members.as_slice(), Vec::new());
    while let [low, '-', high, more @ ..] | [low @ high, more @ ..] = members {
        ranges.push((*low.min(high), *low.max(high)));
        members = more;
    }
    (!ranges.is_empty()).then_some((Letter::Class { negated, ranges }, rest))
}

fn name(text: &str, classes: bool) -> Name {
    let (mut chars, mut name) = (text.chars(), Name::new());
    while let Some(c) = chars.next() {
        let class = (c == '[' && classes).then(|| class(chars.as_str())).flatten();
        name.push(match (c, class) {
            (_, Some((class, rest))) => {
                chars = rest.chars();
                Step::One(class)
            }
            ('*', _) => Step::Many,
            ('?', _) => Step::One(Letter::Class { negated: true, ranges: Vec::new() }),
            _ => Step::One(Letter::Exact(c)),
        });
    }
    name
}

/// The texts that the braces of `text` stand for; `None` if they are too many.
fn expand(text: &str) -> Option<Vec<String>> {
    let (mut open, mut done) = (vec![text.to_owned()], Vec::new());
    for _ in 0..ALTERNATIVES * 4 {
        let Some(text) = open.pop() else { return (done.len() <= ALTERNATIVES).then_some(done) };
        // Braces without a comma are part of a name, as in a template's `{{name}}`.
        let innermost = text.match_indices('}').find_map(|(end, _)| {
            let (before, inside) = text.get(..end)?.rsplit_once('{')?;
            (inside.contains(',') && !inside.contains('}')).then_some((
                before,
                inside,
                text.get(end + 1..)?,
            ))
        });
        match innermost {
            Some((before, inside, after)) => {
                open.extend(inside.split(',').map(|choice| [before, choice, after].concat()));
            }
            None => done.push(text),
        }
    }
    None
}

fn fold(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.to_lowercase().nfc().collect() }
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split('/').filter(|name| !matches!(*name, "" | "."))
}

fn below(route: &Route) -> Route {
    route.iter().cloned().chain([Step::One(vec![Step::Many]), Step::Many]).collect()
}

/// A pattern without braces.
#[derive(Clone, Debug)]
struct Branch {
    route: Route,
    /// What lies below it, if it is a plain name that may be a folder's.
    contents: Option<Route>,
    /// Whether it has no wildcard, so that a longer path through it shows it to be a folder.
    plain: bool,
}

impl Branch {
    fn routes(&self) -> impl Iterator<Item = &Route> {
        [&self.route].into_iter().chain(&self.contents)
    }

    fn leads_to(&self, other: &Self) -> bool {
        self.plain && other.route.starts_with(&self.route)
    }

    /// Its text up to the first wildcard.
    fn fixed_start(&self) -> String {
        let mut start = String::new();
        for step in &self.route {
            let Step::One(name) = step else { return start };
            start.push('/');
            for letter in name {
                let Step::One(Letter::Exact(c)) = letter else { return start };
                start.push(*c);
            }
        }
        start
    }
}

/// The files that a path or glob stands for.
#[derive(Clone, Debug)]
pub(crate) struct Pattern(Vec<Branch>);

impl Pattern {
    /// Reads a path or glob. A plain name without an extension may be a folder's, and so takes in
    /// what is under it, unless `is_file` knows better.
    pub fn new(text: &str, is_file: impl Fn(&str) -> bool) -> Result<Self> {
        let refuse = |why: &str| {
            let shown: String = text.chars().take(80).collect();
            Error::invalid(format!("'{shown}' cannot be used as a path or glob: {why}"))
                .with_hint("name files of the project, as in src/main.rs, docs/ or 'src/**/*.rs'")
        };
        if text.trim().is_empty() {
            return Err(refuse("it is empty"));
        } else if text.len() > BYTES {
            return Err(refuse(&format!("it is longer than {BYTES} bytes")));
        } else if text.contains(char::is_control) {
            return Err(refuse("it has a control character"));
        } else if [('[', ']'), ('{', '}')].iter().any(|(l, r)| text.rfind(*l) > text.rfind(*r)) {
            return Err(refuse("a bracket is not closed"));
        }
        let texts = expand(&text.replace('\\', "/"))
            .ok_or_else(|| refuse(&format!("it has more than {ALTERNATIVES} alternatives")))?;
        if texts.iter().map(String::len).sum::<usize>() > EXPANDED_BYTES {
            return Err(refuse(&format!("its alternatives come to over {EXPANDED_BYTES} bytes")));
        }
        let mut branches = Vec::new();
        for text in &texts {
            if names(text).any(|name| name == "..") {
                return Err(refuse("it leads out of the project"));
            }
            branches.push(Self::branch(text, false, &is_file));
            // Web frameworks name files `[id].tsx`, so brackets also stand for themselves.
            branches.extend(text.contains('[').then(|| Self::branch(text, true, &is_file)));
        }
        Ok(Self(branches))
    }

    fn branch(text: &str, classes: bool, is_file: impl Fn(&str) -> bool) -> Branch {
        let step = |text| if text == "**" { Step::Many } else { Step::One(name(text, classes)) };
        let folded = fold(text);
        let mut route: Route = names(&folded).map(step).collect();
        let deep = route.pop_if(|last| *last == Step::Many).is_some();
        if deep || route.is_empty() || text.ends_with('/') {
            return Branch { route: below(&route), contents: None, plain: false };
        }
        let plain = !classes && !text.contains(['*', '?']);
        let extension =
            names(text).last().and_then(|name| name.rfind('.')).is_some_and(|at| at > 0);
        let contents = (plain && !extension && !is_file(text)).then(|| below(&route));
        Branch { route, contents, plain }
    }

    /// One file, whatever characters its name has.
    pub fn file(path: &str) -> Self {
        let route = names(&fold(path)).map(|name| Step::One(exact(name))).collect();
        Self(vec![Branch { route, contents: None, plain: false }])
    }

    /// The text of each alternative up to its first wildcard. Two patterns can overlap only if a
    /// start of one begins with a start of the other.
    pub fn fixed_starts(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(Branch::fixed_start)
    }

    /// Whether some file belongs to both.
    pub fn overlaps(&self, other: &Self) -> bool {
        let touch = |a: &Branch, b: &Branch| {
            a.leads_to(b) || b.leads_to(a) || a.routes().any(|a| b.routes().any(|b| meet(a, b)))
        };
        self.0.iter().any(|a| other.0.iter().any(|b| touch(a, b)))
    }

    /// Whether each alternative of this lies wholly inside one of `bounds`.
    pub fn is_within(&self, bounds: &[Self]) -> bool {
        let inside = |inner: &Branch, outer: &Branch| {
            outer.leads_to(inner) || inner.routes().any(|b| outer.routes().any(|a| cover(a, b)))
        };
        let bounds = || bounds.iter().flat_map(|bound| &bound.0);
        self.0.iter().all(|inner| bounds().any(|outer| inside(inner, outer)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(text: &str) -> Pattern {
        Pattern::new(text, |name| name == "Makefile").unwrap()
    }

    #[test]
    fn overlap_is_what_a_person_would_say() {
        for (a, b, expected) in [
            ("src/**/*.rs", "**/auth/*", true),
            ("src/a*", "src/*b", true),
            ("**/*.rs", "**/*.md", false),
            ("src/*.rs", "src/auth/login.rs", false),
            ("src", "src/auth/login.rs", true),
            ("src/auth", "**/*.rs", true),
            ("src/auth", "src/authors", false),
            ("README.md", "**/*.rs", false),
            ("Makefile", "**/*.rs", false),
            ("v1.2", "v1.2/notes.md", true),
            ("src/{api,db}", "src/db/x.rs", true),
            ("app/[id]/page.tsx", "app/?id?/*", true),
            ("log[0-4].txt", "log[!0-9].txt", false),
            ("Docs/Caf\u{e9}.md", "./docs\\cafe\u{301}.md", true),
            (".", "a/b.c", true),
        ] {
            assert_eq!(pattern(a).overlaps(&pattern(b)), expected, "{a} and {b}");
            assert_eq!(pattern(b).overlaps(&pattern(a)), expected, "{b} and {a}");
        }
    }

    #[test]
    fn a_scope_holds_only_what_lies_wholly_inside() {
        let scope = [pattern("src/**"), pattern("docs/*.md")];
        for inside in
            ["src", "src/", "src/**/*.rs", "src/**/a/**", "{src/a,docs/b}.md", "docs/a*.md"]
        {
            assert!(pattern(inside).is_within(&scope), "{inside}");
        }
        for outside in ["**", "docs/", "**/*.md", "{src,lib}/a.rs", "srcs/a.rs"] {
            assert!(!pattern(outside).is_within(&scope), "{outside}");
        }
    }

    #[test]
    fn unusable_patterns_are_refused() {
        for text in ["", "../x", "a/{b,..}/c", "a[", "{a,b", "a\nb", &"{a,b}".repeat(20)] {
            assert!(Pattern::new(text, |_| false).is_err(), "{text:?}");
        }
        let long_and_many = "*a".repeat(480) + &"{a,b}".repeat(6);
        let refusal = Pattern::new(&long_and_many, |_| false).unwrap_err();
        assert!(refusal.message.contains("over 8192 bytes"), "{refusal}");
    }

    /// Two of these globs that share a file share one of at most four names of two letters, so
    /// trying all such files with another matcher gives the true answer.
    #[test]
    fn overlap_and_containment_agree_with_brute_force() {
        const NAMES: [&str; 10] = ["*", "?", "a*", "*b", "*a", "?b", "[!a]", "[a-b]b", "b?", "a?"];
        let names = ["a", "b", "c", "aa", "ab", "ba", "bb"];
        let mut level: Vec<String> = names.map(str::to_owned).to_vec();
        let mut files = level.clone();
        for _ in 0..3 {
            level =
                level.iter().flat_map(|path| names.map(|name| format!("{path}/{name}"))).collect();
            files.extend(level.clone());
        }
        let mut random = fastrand::Rng::with_seed(5);
        let mut draw = || {
            let mut parts: Vec<_> =
                (0..random.usize(1..=2)).map(|_| NAMES[random.usize(..NAMES.len())]).collect();
            if random.bool() {
                parts.insert(random.usize(..=parts.len()), "**");
            }
            let text = parts.join("/");
            let glob = globset::GlobBuilder::new(&text).literal_separator(true).build().unwrap();
            let matcher = glob.compile_matcher();
            let members: Vec<_> = files.iter().map(|file| matcher.is_match(file)).collect();
            // Only as a glob: the other matcher does not take brackets for themselves.
            (Pattern(vec![Pattern::branch(&text, true, |_| false)]), members, text)
        };
        let globs: Vec<_> = (0..60).map(|_| draw()).collect();
        let (mut apart, mut nested) = (0, 0);
        for (a, in_a, text_a) in &globs {
            for (file, member) in files.iter().zip(in_a).step_by(13) {
                assert_eq!(a.overlaps(&Pattern::file(file)), *member, "{text_a} and {file}");
            }
            for (b, in_b, text_b) in &globs {
                let both = || in_a.iter().zip(in_b);
                assert_eq!(a.overlaps(b), both().any(|(a, b)| *a && *b), "{text_a} and {text_b}");
                apart += usize::from(!a.overlaps(b));
                if a.is_within(std::slice::from_ref(b)) {
                    assert!(both().all(|(a, b)| !a || *b), "{text_a} in {text_b}");
                    nested += 1;
                }
            }
        }
        assert!(apart > 300 && nested > 100, "{apart} apart, {nested} nested");
    }
}
