//! What this device knows of itself and its team. Commands and the node share it through files.

mod token;

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{
    control::{Answer, Control, Request, Running, no_answer},
    fetcher::Fetched,
    identity::{DeviceId, Identity},
    invite::Address,
    remote::end_leftover_tunnel,
    reporter::{Log, Note},
    roster::{Profile, Roster, Standing},
    status::{self, LastError, Status},
};
use crate::{
    model::{Code, Error, PeersFile, Result, same_id},
    ops::{
        Context, device,
        peers::{self, DEFAULT_PORT},
        roster, storage,
    },
    sync::{Exclusive, Folder, Trader, own_folder, private_file},
};

const IDENTITY: &str = "identity";
const ROSTER: &str = "roster.json";
const ADDRESSES: &str = "addresses.json";
const STATUS: &str = "status.json";
const ADDRESSES_PER_PEER: usize = 8;

#[derive(Clone)]
pub(crate) struct Device {
    context: Context,
    folder: PathBuf,
    /// A token from the command line, which comes before any other.
    given_token: Option<String>,
}

impl Device {
    pub fn new(context: Context, given_token: Option<String>) -> Result<Self> {
        Ok(Self { folder: own_folder(&context, "node")?, context, given_token })
    }

    pub(super) fn context(&self) -> &Context {
        &self.context
    }

    pub(super) fn control(&self) -> Control {
        Control::new(&self.folder)
    }

    /// A file in the node's folder, which no other device sees.
    pub(super) fn own_file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn log_file(&self) -> PathBuf {
        self.own_file("log")
    }

    /// Takes the right to be the tree's one node.
    pub(super) fn claim(&self) -> Result<Running> {
        let _starting = Exclusive::wait(&self.folder.join("start.lock"))?;
        // A node that was killed has left its status, which would pass for this one's from the moment
        // of the claim. So that goes first.
        let before = self.status()?;
        if !before.running {
            self.save_status(&Status { peers: before.peers, ..Status::default() })?;
        }
        self.control().claim()
    }

    /// Stops the node, and says whether one was running.
    pub fn stop(&self) -> Result<bool> {
        let was_running = self.control().stop().map_err(|error| match error.code {
            // The request is a file, for which a full disk has no room.
            Code::Io => error.with_hint("end the node's process instead, which loses nothing"),
            _ => error,
        })?;
        if !was_running {
            end_leftover_tunnel(self);
        }
        Ok(was_running)
    }

    /// The replica for a carrier: the running node's, or else one opened here.
    /// With `refill`, the files of an emptied tree are written again.
    pub fn trader(&self, refill: bool) -> Result<Box<dyn Trader>> {
        // An earlier release set remotes up without naming the device.
        self.keep_name(None)?;
        if self.control().is_running() {
            return Ok(Box::new(self.control()));
        }
        let mut folder = Folder::open(&self.context)?;
        if refill {
            folder.refill()?;
        }
        Ok(Box::new(folder))
    }

    /// Has the running node fetch an attachment's bytes, and waits. Says whether there is a node.
    pub fn fetch(&self, checksum: &str, total: u64, mut log: Log) -> Result<bool> {
        let mut is_first = true;
        let mut has_shown = false;
        loop {
            match self.control().ask(&Request::Fetch((checksum.to_owned(), total, is_first)))? {
                None => return Ok(false),
                Some(Answer::Fetched(Fetched::Bytes(0))) => {}
                Some(Answer::Fetched(Fetched::Bytes(done))) => {
                    has_shown = true;
                    log(Note::Receiving { done, total });
                }
                Some(Answer::Fetched(Fetched::All)) => break,
                Some(Answer::Fetched(Fetched::Failed { why, hint })) => {
                    return Err(Error { hint, ..Error::new(Code::Network, why) });
                }
                Some(_) => return Err(no_answer()),
            }
            is_first = false;
        }
        if has_shown {
            log(Note::Receiving { done: total, total });
        }
        Ok(true)
    }

    fn id(&self) -> Option<DeviceId> {
        fs::read_to_string(self.folder.join(IDENTITY)).ok()?.try_into().ok()
    }

    /// `None` if this is a new device: a copied tree has no id, and another user has no key.
    pub(super) fn identity(&self, keys: &Path) -> Result<Option<Identity>> {
        self.id().map_or(Ok(None), |id| Identity::load(id, keys))
    }

    pub(super) fn set_identity(&self, identity: &Identity, keys: &Path) -> Result<()> {
        identity.save(keys)?;
        private_file::replace_durably(
            &self.folder.join(IDENTITY),
            identity.id().to_string().as_bytes(),
        )
    }

    /// By default its agents are those whose home it is, by `peers.yaml` or by their badges.
    pub(super) fn profile(&self, name: Option<&str>, agents: Option<&[String]>) -> Result<Profile> {
        let name = name.map(str::to_owned).or_else(|| peers::device_name(&self.context));
        let name = name.unwrap_or_else(host_name);
        let listed = peers::read(&self.context)?.nodes.into_iter().find(|node| node.name == name);
        let at_home = || {
            let badges = roster::active(&self.context).unwrap_or_default().into_iter();
            let own = badges.filter(|badge| badge.device.as_ref().is_none_or(|home| *home == name));
            own.map(|badge| badge.agent_id).collect()
        };
        let agents = agents.map(<[_]>::to_vec).unwrap_or_else(|| {
            listed
                .map_or_else(at_home, |node| node.agents)
                .iter()
                .map(|id| id.to_string())
                .collect()
        });
        Ok(Profile { name, agents })
    }

    pub(super) fn port(&self) -> Result<u16> {
        Ok(peers::read(&self.context)?.port.unwrap_or(DEFAULT_PORT))
    }

    /// The hosts in `peers.yaml`.
    pub(super) fn hosts(&self) -> Result<Vec<Address>> {
        let peers = peers::read(&self.context)?;
        let port = peers.port.filter(|port| *port != 0).unwrap_or(DEFAULT_PORT);
        let hosts = peers.nodes.iter().filter_map(|node| node.host.as_deref());
        let named =
            |error: Error| Error { message: format!("{}: {error}", PeersFile::PATH), ..error };
        hosts.map(|host| Address::parse(host, port).map_err(named)).collect()
    }

    /// Where members have been reached, the latest first.
    pub(super) fn addresses(&self) -> Vec<(DeviceId, Address)> {
        let bytes = fs::read(self.folder.join(ADDRESSES)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub(super) fn remember(&self, id: DeviceId, address: &Address) -> Result<()> {
        let mut addresses = self.addresses();
        if addresses.contains(&(id, address.clone())) {
            return Ok(());
        }
        let mut own = 0;
        addresses.retain(|(other, at)| {
            own += usize::from(*other == id);
            at != address && (*other != id || own < ADDRESSES_PER_PEER)
        });
        addresses.insert(0, (id, address.clone()));
        private_file::replace(&self.folder.join(ADDRESSES), &json(&addresses))
    }

    pub(super) fn roster(&self) -> Result<Roster> {
        let path = self.folder.join(ROSTER);
        match fs::read(&path) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| {
                Error::new(Code::BrokenFile, format!("{} is damaged: {error}", path.display()))
                    .with_hint("delete it; the device then pairs again by token")
            }),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Roster::default()),
            Err(error) => Err(Error::io(format_args!("read {}", path.display()), &error)),
        }
    }

    pub(super) fn update_roster<T>(
        &self,
        change: impl FnOnce(&mut Roster) -> Result<T>,
    ) -> Result<T> {
        let _lock = Exclusive::wait(&self.folder.join("roster.lock"))?;
        let before = self.roster()?;
        let mut roster = before.clone();
        let outcome = change(&mut roster)?;
        if roster != before {
            private_file::replace_durably(&self.folder.join(ROSTER), &json(&roster))?;
        }
        Ok(outcome)
    }

    /// Adds what a member knows. A device that it has removed may know this one's token too.
    pub(super) fn learn(&self, theirs: &Roster) -> Result<()> {
        self.update_roster(|roster| {
            if roster.include(theirs) {
                self.retire_tokens(roster);
            }
            Ok(())
        })
    }

    /// Saves the name that the device goes by, and gives it: the one that is `chosen`, the one that it
    /// has, or the machine's. Sessions, runs and overlaps tell devices apart by it, so a device that
    /// syncs is never without one.
    pub fn keep_name(&self, chosen: Option<&str>) -> Result<String> {
        let name = match (chosen, peers::device_name(&self.context)) {
            (Some(chosen), _) => chosen.to_owned(),
            (None, Some(kept)) => return Ok(kept),
            (None, None) => self.default_name()?,
        };
        peers::set_device_name(&self.context, &name)?;
        Ok(name)
    }

    /// The machine's name, followed by the device's id if another member has that name already.
    fn default_name(&self) -> Result<String> {
        let name = host_name();
        let Some(own) = self.id() else { return Ok(name) };
        let roster = self.roster()?;
        let is_taken = roster.members().any(|(id, other)| id != own && same_id(&other.name, &name));
        Ok(if is_taken { format!("{name}-{}", own.short()) } else { name })
    }

    /// Shuts out the member with this name or id, and retires the token, which it may know.
    pub fn remove(&self, wanted: &str) -> Result<(DeviceId, String)> {
        device::may_manage(&self.context)?;
        self.change_roster(|roster| {
            let (id, profile) = roster.find(wanted, self.id())?;
            let name = profile.name.clone();
            roster.remove(id);
            self.retire_tokens(roster);
            Ok((id, name))
        })
    }

    /// Returns once a running node has acted on the change.
    fn change_roster<T>(&self, change: impl FnOnce(&mut Roster) -> Result<T>) -> Result<T> {
        let outcome = self.update_roster(change)?;
        self.control().ask(&Request::Reload).map(|_| outcome)
    }

    pub(super) fn is_member(&self, id: DeviceId) -> bool {
        self.roster().is_ok_and(|roster| roster.standing(id) == Standing::Member)
    }

    pub fn status(&self) -> Result<Status> {
        // The lock is asked first. A node clears the file before it takes the lock, so in the other
        // order a killed node's status could pass for that of one that is just starting.
        let is_running = self.control().is_running();
        let bytes = fs::read(self.folder.join(STATUS)).unwrap_or_default();
        let saved: Status = serde_json::from_slice(&bytes).unwrap_or_default();
        if is_running {
            let mut status = Status { running: true, ..saved };
            // A node that cannot write its status cannot say that it is paused, either.
            if bytes.is_empty()
                && let Err(error) = storage::check(&self.context)
            {
                status.paused = true;
                status.last_error = Some(LastError { at: status::now(), message: error.message });
            }
            return Ok(status);
        }
        let Profile { name, agents } = self.profile(None, None)?;
        let mut status = Status { name, agents, id: self.id(), ..saved.stopped() };
        status.list_members(&self.roster()?);
        Ok(status)
    }

    pub(super) fn save_status(&self, status: &Status) -> Result<()> {
        let file = self.folder.join(STATUS);
        // An old status would be a false one. Removing it may also make room for the new.
        private_file::replace(&file, &json(status)).or_else(|error| {
            fs::remove_file(&file).map_err(|_| error)?;
            private_file::replace(&file, &json(status))
        })
    }
}

fn host_name() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec_pretty(value).unwrap_or_default()
}
