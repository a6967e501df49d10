//! The team branch in a team of several devices. Two branches that each take merges would part for
//! good, so one device is its home and does all landing. The others keep a copy, which reaches them
//! as a git bundle. Joined repositories land on the same device, and their branches are not sent.

use super::Branches;
use crate::{
    format::{document::Document, text},
    git::Repository,
    model::{AgentId, Code, Error, LandingFile, Result},
    ops::{Context, accept, branch, check::Control, file, peers, repository::here, transfer},
    store::Open,
};

/// In `.local/`, where a copy of the tree does not inherit it.
const ID_FILE: &str = "landing-id";

fn read(context: &Context) -> Result<Option<LandingFile>> {
    Ok(context.store().open::<LandingFile>(LandingFile::PATH)?.map(|file| file.item))
}

fn is_here(context: &Context, file: &LandingFile) -> bool {
    file.home_id.is_some() && file.home_id == context.store().here().read_json(ID_FILE)
}

/// The name of the home, if that is another device.
pub(super) fn elsewhere(context: &Context) -> Result<Option<String>> {
    let other = read(context)?.filter(|file| !is_here(context, file));
    Ok(other.map(|file| text::line(file.home.as_deref().unwrap_or("another device"), 80)))
}

/// Whether some device has become the home, and it is this one.
pub(super) fn is_this_device(context: &Context) -> Result<bool> {
    Ok(read(context)?.is_some_and(|file| is_here(context, &file)))
}

/// Refuses what only the home can do.
pub(crate) fn require(context: &Context) -> Result<()> {
    let Some(home) = elsewhere(context)? else { return Ok(()) };
    Err(Error::new(Code::Held, format!("the team branch is kept on {home}")).with_hint(
        "run this there; the human moves the branch to this device with `collab land --here`",
    ))
}

/// Makes this device the home, if the team has several and no home yet.
pub(super) fn claim_if_free(
    context: &Context,
    repository: &Repository,
    by: &AgentId,
) -> Result<()> {
    if read(context)?.is_none() && transfer::has_peers(context)? {
        claim(context, repository, by)?;
    }
    Ok(())
}

/// Makes this device the home, starting from the team branch as the last home sent it. Takes the human.
pub(crate) fn take_over(context: &Context, control: &Control) -> Result<()> {
    let human = accept::require_human(context)?;
    let context = &context.at_home();
    let repository = branch::repository(context)?;
    // The last home may be gone for good. The tasks that are then missing will land again.
    if let Err(error) = receive(context, &repository, control) {
        context.warn(format!("the newest team branch did not reach this device: {error}"));
    }
    claim(context, &repository, &human.id)
}

fn claim(context: &Context, repository: &Repository, by: &AgentId) -> Result<()> {
    let Branches { tip, target_commit, .. } = Branches::read(context, repository)?;
    let since = repository.merge_base(&tip, &target_commit)?;
    let id = peers::new_token()?;
    let noted = context.store().here().write_json(ID_FILE, &id);
    noted.map_err(|error| Error::io("note that the team branch is kept here", &error))?;
    let name =
        peers::device_name(context).unwrap_or_else(|| "the device that landed first".to_owned());
    context.store().write(by, |tx| {
        let mut document =
            tx.read(LandingFile::PATH)?.unwrap_or_else(|| Document::new("\n# Landing\n"));
        document.set(LandingFile::HOME, name.as_str());
        document.set(LandingFile::HOME_ID, id.as_str());
        if document.text(LandingFile::SINCE).is_none() && here(context).is_none() {
            document.set(LandingFile::SINCE, since.as_deref());
        }
        Open::<LandingFile>::new(LandingFile::PATH, document)?.save(tx).map(drop)
    })
}

/// At the home, sends the team branch to the other devices if it has moved. What has landed has
/// landed even if this fails, so a failure is a warning.
pub(super) fn publish(context: &Context, repository: &Repository, by: &AgentId) {
    if here(context).is_some() {
        return;
    }
    let send = || -> Result<()> {
        let Some(before) = read(context)?.filter(|file| is_here(context, file)) else {
            return Ok(());
        };
        let Some(tip) = Branches::read(context, repository)?.team_commit else { return Ok(()) };
        if [&before.commit, &before.since].contains(&&Some(tip.clone())) {
            return Ok(());
        }
        let since = before.since.as_ref().map(|since| repository.resolve(since)).transpose()?;
        let sender = transfer::Sender { context, by, task: None };
        let bundle = sender.bundle(repository, "team.bundle", &tip, since.flatten().as_slice())?;
        context.store().write(by, |tx| {
            let Some(mut file) = tx.open::<LandingFile>(LandingFile::PATH)? else { return Ok(()) };
            file.document.set(LandingFile::COMMIT, tip.as_str());
            file.document.set(LandingFile::BUNDLE, bundle.as_str());
            file.save(tx).map(drop)
        })?;
        before.bundle.map_or(Ok(()), |old| file::detach(context, by, &old))
    };
    if let Err(error) = send() {
        context.warn(format!("other devices will not get the team branch yet: {error}"));
    }
}

/// On another device than the home, brings the commits of the team branch into this clone, and gives
/// its tip. No branch moves.
pub(crate) fn obtain_team(
    context: &Context,
    repository: &Repository,
    control: &Control,
) -> Result<Option<String>> {
    let Some(file) = read(context)?.filter(|file| !is_here(context, file)) else {
        return Ok(None);
    };
    let Some((named, bundle)) = file.commit.zip(file.bundle) else { return Ok(None) };
    match repository.resolve(&named)? {
        Some(commit) => Ok(Some(commit)),
        None => transfer::receive(context, repository, &bundle, &named, control).map(Some),
    }
}

/// On another device than the home, brings the copy of the team branch up to date. Says whether it moved.
pub(super) fn receive(
    context: &Context,
    repository: &Repository,
    control: &Control,
) -> Result<bool> {
    let Some(commit) = obtain_team(context, repository, control)? else { return Ok(false) };
    let team = branch::team(context)?;
    let own = branch::tip(repository, &team)?;
    // A document from a peer says which branch this is, and must not be able to name the main line.
    let checkouts = repository.checkouts()?;
    let is_checked_out = checkouts.iter().any(|checkout| checkout.branch.as_ref() == Some(&team));
    let is_behind = own.as_ref().map_or(Ok(true), |own| repository.is_ancestor(own, &commit))?;
    if own.as_ref() == Some(&commit) {
        Ok(false)
    } else if is_behind && !is_checked_out && team != branch::target(context, repository)? {
        repository.advance(&team, own.as_deref(), &commit)
    } else {
        let message = format!("{team} is in use here, or has commits that its home lacks");
        Err(Error::new(Code::Held, message)
            .with_hint(format!("keep them under another name: git branch -m {team} NAME")))
    }
}
