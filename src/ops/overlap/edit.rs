//! The look at one file that follows each edit.
//!
//! It reads that file in each checkout, and asks git only for objects. Git's index, which takes
//! longer to load than all the rest in a large repository, is read only where a file may have been
//! renamed, or has attributes that change how it is merged.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    thread,
};

use super::{
    clash::{self, Clash, Comparison, Reason},
    is_in_tree, remote,
    side::{self, Side},
    tell::{Pair, Party},
};
use crate::{
    format::{hunk, text},
    git::{Blob, Repository, checkout_around, scratch_folder},
    model::{AgentId, Code, Error, Result},
    ops::{
        Context,
        branch::{Tip, Tips},
        claim, presence, worktree,
    },
    store::root,
};

/// A larger file is left to `collab overlap`.
const FILE_BYTES: u64 = 2 << 20;
/// The most files of one edit that are looked at.
const FILES: usize = 20;
/// The most text for the agent.
const ANSWER_BYTES: usize = 4000;
/// With one of these attributes, git does not merge a file's bytes on disk line by line.
const ATTRIBUTES: [&str; 4] = ["merge", "filter", "ident", "working-tree-encoding"];

/// What to tell the editor of `places` about conflicts that it has not heard of. The other agent
/// gets mail. `editor` is asked only if there is anything to compare with.
pub(crate) fn after_edit(
    context: &Context,
    places: &[PathBuf],
    editor: impl FnOnce() -> Result<Option<AgentId>>,
) -> Result<String> {
    let places: Vec<_> = places.iter().take(FILES).map(|place| claim::resolved(place)).collect();
    let places: Vec<_> = places.iter().filter(|place| !place.starts_with(context.root())).collect();
    let Some(top) = places.first().and_then(|place| checkout_around(place)) else {
        return Ok(String::new());
    };
    let main = root::in_main_checkout(top).unwrap_or_else(|| top.to_owned());
    let has_company =
        main != top || top.join(".git/worktrees").is_dir() || remote::is_in_use(context);
    if !has_company || !context.project_root().starts_with(&main) {
        return Ok(String::new());
    }
    let Some(editor) = editor()? else { return Ok(String::new()) };
    side::note_editor(context, top, &editor)?;
    worktree::reveal_edited(top)?;
    let Some(mut look) = Look::new(context, top, editor)? else { return Ok(String::new()) };
    let mut answer = String::new();
    for place in places.into_iter().filter(|place| checkout_around(place) == Some(top)) {
        let names = place.strip_prefix(top).unwrap_or(place).iter();
        let file = names.map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/");
        if is_in_tree(&file) || fs::metadata(place).is_ok_and(|file| file.len() > FILE_BYTES) {
            continue;
        }
        answer += &look.at(&file)?;
    }
    look.bases.save(context);
    if answer.len() > ANSWER_BYTES {
        answer.truncate(answer.floor_char_boundary(ANSWER_BYTES));
        answer += "…\n`collab overlap` lists them all.\n";
    }
    Ok(answer)
}

/// Runs `work` on all items at once. Each waits for git, so none is worth waiting for in turn.
fn all_at_once<I: Sync, T: Send>(
    items: &[I],
    work: impl Fn(&I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    thread::scope(|scope| {
        let threads: Vec<_> = items.iter().map(|item| scope.spawn(|| work(item))).collect();
        threads.into_iter().map(joined).collect()
    })
}

fn joined<T>(thread: thread::ScopedJoinHandle<Result<T>>) -> Result<T> {
    thread.join().unwrap_or_else(|_| Err(Error::new(Code::Io, "a comparison broke off")))
}

/// The merge bases that one checkout's last look needed. Those of two commits never change.
struct Bases {
    file: String,
    known: BTreeMap<String, Option<String>>,
    used: BTreeSet<String>,
    has_grown: bool,
}

impl Bases {
    fn load(context: &Context, top: &Path) -> Self {
        let file = format!("overlap/bases-{}.json", text::serial_of(&[&top.to_string_lossy()]));
        let known = context.store().here().read_json(&file).unwrap_or_default();
        Self { file, known, used: BTreeSet::new(), has_grown: false }
    }

    fn of(&mut self, repository: &Repository, pairs: &[[&str; 2]]) -> Result<Vec<Option<String>>> {
        let mut missing = pairs.to_vec();
        missing.retain(|pair| pair[0] != pair[1] && !self.known.contains_key(&pair.join(" ")));
        missing.sort_unstable();
        missing.dedup();
        let found = all_at_once(&missing, |[one, other]| repository.merge_base(one, other))?;
        self.has_grown |= !missing.is_empty();
        self.known.extend(missing.iter().map(|pair| pair.join(" ")).zip(found));
        self.used.extend(pairs.iter().map(|pair| pair.join(" ")));
        let base = |pair: &[&str; 2]| match self.known.get(&pair.join(" ")) {
            Some(base) => base.clone(),
            None => Some(pair[0].to_owned()),
        };
        Ok(pairs.iter().map(base).collect())
    }

    fn save(mut self, context: &Context) {
        if self.has_grown {
            if self.known.len() > 200 {
                self.known.retain(|pair, _| self.used.contains(pair));
            }
            // It is only a cache.
            let _ = context.store().here().write_json(&self.file, &self.known);
        }
    }
}

/// One checkout, and what it is compared with.
struct Look<'a> {
    context: &'a Context,
    repository: Repository,
    editor: AgentId,
    own: Side,
    others: Vec<Side>,
    landed: Tip,
    /// The commit that other machines start from, if there are any.
    shared: Option<String>,
    bases: Bases,
}

/// Another version of the edited file: a checkout's, or with no side the team branch's.
struct Rival<'a> {
    side: Option<&'a Side>,
    base: Option<Vec<u8>>,
    text: Option<Vec<u8>>,
}

/// What can be said of a file from its three versions alone.
#[derive(PartialEq)]
enum Verdict {
    Clean,
    Conflict,
    /// One side lacks the file, and may have renamed it.
    Unsure,
}

fn bytes_of(blob: Option<Blob>) -> Option<Vec<u8>> {
    blob.map(|blob| blob.bytes)
}

/// The file in a checkout, with the line ends that git would store, going by its `stored` text.
fn read(checkout: &Path, file: &str, stored: Option<&[u8]>) -> Option<Vec<u8>> {
    let bytes = fs::read(checkout.join(file)).ok()?;
    if !bytes.contains(&b'\r')
        || hunk::is_binary(&bytes)
        || stored.is_some_and(|text| text.contains(&b'\r'))
    {
        return Some(bytes);
    }
    let mut converted = Vec::with_capacity(bytes.len());
    for line in hunk::lines(&bytes) {
        match line.strip_suffix(b"\r\n") {
            Some(line) => converted.extend([line, b"\n"].concat()),
            None => converted.extend(line),
        }
    }
    Some(converted)
}

impl<'a> Look<'a> {
    /// `None` before the first commit.
    fn new(context: &'a Context, top: &Path, editor: AgentId) -> Result<Option<Self>> {
        let repository = Repository::at(top);
        let (checkouts, tips) = thread::scope(|scope| {
            let checkouts = scope.spawn(|| repository.checkouts());
            let tips = Tips::read(context, &repository);
            (joined(checkouts), tips)
        });
        let mut others = side::all(context, checkouts?);
        let Some(own) = others.iter().position(|side| side.path == top) else { return Ok(None) };
        let own = others.remove(own);
        let tips = tips?;
        let mut bases = Bases::load(context, top);
        let landed = tips.landed(|team, target| {
            Ok(bases.of(&repository, &[[team, target]])? == [Some(team.to_owned())])
        })?;
        let shared = remote::is_in_use(context).then(|| tips.shared(&landed).to_owned());
        Ok(Some(Self { context, repository, editor, own, others, landed, shared, bases }))
    }

    /// What the editor is to hear about `file`.
    fn at(&mut self, file: &str) -> Result<String> {
        let at_commit = |commit: &str| format!("{commit}:{file}");
        let mut stored = self.repository.blobs(&[at_commit(&self.landed.commit)])?;
        let landed_text = bytes_of(stored.pop().flatten());
        let ours = read(&self.own.path, file, landed_text.as_deref());

        // Each rival is wanted at two commits: where it parted from us, and where from the team.
        let mut texts = vec![(None, landed_text.clone())];
        let mut pairs = vec![[self.own.head.as_str(), &self.landed.commit]; 2];
        let mut rivals = Vec::new();
        for side in &self.others {
            let text = read(&side.path, file, landed_text.as_deref());
            if text == landed_text {
                self.pair(Some(side), file).forget(self.context);
                continue;
            }
            texts.push((Some(side), text));
            pairs.extend(
                [[&self.own.head, &side.head], [&side.head, &self.landed.commit]]
                    .map(|pair| pair.map(String::as_str)),
            );
        }
        let commits = self.bases.of(&self.repository, &pairs)?;
        let names: Vec<_> = commits
            .iter()
            .map(|commit| commit.as_deref().map(at_commit).unwrap_or_default())
            .collect();
        let blobs = self.repository.blobs(&names)?;
        for (((side, text), [base, fork]), [parted, _]) in
            texts.into_iter().zip(blobs.as_chunks::<2>().0).zip(commits.as_chunks::<2>().0)
        {
            // A side that has not itself changed the file holds only what has landed.
            let has_own_change = side.is_none() || text != bytes_of(fork.clone());
            if parted.is_some() && has_own_change {
                rivals.push(Rival { side, base: bytes_of(base.clone()), text });
            } else {
                self.pair(side, file).forget(self.context);
            }
        }

        let verdicts = all_at_once(&rivals, |rival| self.verdict(ours.as_deref(), rival))?;
        let mut answer = String::new();
        for (rival, verdict) in rivals.iter().zip(verdicts) {
            answer += &self.report(file, ours.as_deref(), rival, verdict)?;
        }
        Ok(answer + &self.across_machines(file, ours)?)
    }

    fn verdict(&self, ours: Option<&[u8]>, rival: &Rival) -> Result<Verdict> {
        let base = rival.base.as_deref();
        let theirs = rival.text.as_deref();
        if ours == theirs || ours == base || theirs == base {
            return Ok(Verdict::Clean);
        }
        let (Some(ours), Some(theirs)) = (ours, theirs) else { return Ok(Verdict::Unsure) };
        let base = base.unwrap_or_default();
        if [base, ours, theirs].into_iter().any(hunk::is_binary) {
            return Ok(Verdict::Conflict);
        }
        let is_clean = Comparison::new(base, ours, theirs).is_far_apart()
            || self.repository.merges_cleanly(base, ours, theirs)?;
        Ok(if is_clean { Verdict::Clean } else { Verdict::Conflict })
    }

    fn pair(&self, side: Option<&Side>, file: &str) -> Pair {
        let other = side
            .map_or_else(|| self.landed.name.as_str().into(), |side| side.path.to_string_lossy());
        Pair::new(&self.own.path.to_string_lossy(), &other, file)
    }

    fn report(
        &self,
        file: &str,
        ours: Option<&[u8]>,
        rival: &Rival,
        verdict: Verdict,
    ) -> Result<String> {
        let pair = self.pair(rival.side, file);
        if verdict == Verdict::Clean {
            pair.forget(self.context);
            return Ok(String::new());
        }
        let mut clash = Clash::new(file, [rival.base.as_deref(), ours, rival.text.as_deref()]);
        if pair.has_heard(self.context, &clash) || rival.base.is_none() && self.is_ignored(file)? {
            return Ok(String::new());
        }
        if verdict == Verdict::Unsure || self.has_attributes(file)? {
            let Some(confirmed) = self.merge_whole(rival.side, file)? else {
                return Ok(String::new());
            };
            clash = confirmed;
        }
        let other = match rival.side {
            Some(side) => match side.agent(self.context) {
                Some(agent) => Party::Agent(agent),
                None => Party::Named(side.name(self.context)),
            },
            None => Party::Landed(self.landed.name.clone()),
        };
        pair.tell(self.context, &self.editor, &other, clash)
    }

    fn is_ignored(&self, file: &str) -> Result<bool> {
        Ok(self.repository.git(&["check-ignore", "--no-index", "--", file]).answer()?.is_some())
    }

    fn has_attributes(&self, file: &str) -> Result<bool> {
        let ask = self.repository.git(&["check-attr", "-z"]).args(ATTRIBUTES).args(["--", file]);
        // The attributes on disk are the ones that count, and git would first load its index: 9 of
        // this call's 12 ms with 50,000 files. With no name for the index, it takes that for empty.
        let entries = ask.env("GIT_INDEX_FILE", "").entries()?;
        Ok(entries.as_chunks::<3>().0.iter().any(|[_, _, value]| value != "unspecified"))
    }

    /// The slow and sure way: has git merge the two checkouts. A conflict in a file that we renamed,
    /// or they did, is listed under the new name, so one in a file that only one side has counts too.
    fn merge_whole(&self, side: Option<&Side>, file: &str) -> Result<Option<Clash>> {
        let objects = scratch_folder()?;
        let ours = self.own.snapshot(objects.path())?;
        let theirs = match side {
            Some(side) => side.snapshot(objects.path())?,
            None => Some(self.landed.commit.clone()),
        };
        let (Some(ours), Some(theirs)) = (ours, theirs) else { return Ok(None) };
        let repository = self.repository.with_objects_in(objects.path())?;
        let mut clashes = clash::between(&repository, &ours, &theirs)?;
        let renames =
            ["diff-tree", "-r", "-z", "--find-renames", "--name-status", "--diff-filter=R"];
        let renames = repository.git(&renames).args([&ours, &theirs]).entries()?;
        let is_same_file = |name: &str| {
            let mut renames = renames.as_chunks::<3>().0.iter();
            name == file
                || renames
                    .any(|[_, from, to]| [from, to] == [file, name] || [from, to] == [name, file])
        };
        clashes.retain(|clash| is_same_file(&clash.file));
        Ok(clashes.pop())
    }

    fn across_machines(&mut self, file: &str, ours: Option<Vec<u8>>) -> Result<String> {
        let Some(shared) = &self.shared else { return Ok(String::new()) };
        let base = self.bases.of(&self.repository, &[[&self.own.head, shared]])?;
        let Some(base) = base.into_iter().next().flatten() else { return Ok(String::new()) };
        let before = self.repository.blobs(&[format!("{base}:{file}")])?.pop().flatten();
        if before.is_none() && self.is_ignored(file)? {
            return Ok(String::new());
        }
        let change = remote::Change::new(file, before, ours);
        presence::publish_changes(self.context, &self.editor, |files| {
            files.retain(|changed| changed.path != file);
            files.splice(..0, change.summary());
        });
        let mut answer = String::new();
        let others = presence::changes_elsewhere(self.context);
        for (agent, clash) in change.clashes(&self.repository, &others)? {
            if clash.reason != Reason::Unknown {
                let pair = Pair::new(self.editor.as_str(), agent.as_str(), file);
                let other = Party::Elsewhere(agent.clone());
                answer += &pair.tell(self.context, &self.editor, &other, clash)?;
            }
        }
        Ok(answer)
    }
}
