//! The whole team starts afresh by agreement: proposing, voting, and acting on the result.
//!
//! No machine is in charge. Each reads the result from the votes, and acts for its own agents.

use std::{cmp::Reverse, collections::BTreeSet, time::Duration};

use chrono::TimeDelta;
use serde::Serialize;

use super::home;
use crate::{
    format::{document::Document, inbox::Letter},
    model::{
        Activity, AgentId, Code, Error, MailStatus, Permission, Priority, Proposal, ProposalStatus,
        Quorum, Result, Time, check_title,
    },
    ops::{
        Context,
        config::{self, setting},
        delivery::refresh::{self, Refresh},
        inbox, presence, roster,
    },
    store::Open,
};

const LONGEST_VOTING: Duration = Duration::from_secs(24 * 60 * 60);
/// How long after a proposal's expiry its result is still acted on. A machine that hears of it
/// later than that would restart sessions which have long since gone on to other things.
const GRACE: TimeDelta = TimeDelta::hours(1);
/// The results that this machine has acted on.
const SETTLED: &str = "proposals.json";

/// A proposal, and where it stands.
#[derive(Serialize)]
pub(crate) struct Standing {
    #[serde(flatten)]
    pub proposal: Proposal,
    pub status: ProposalStatus,
}

fn standing(context: &Context, proposal: Proposal) -> Standing {
    Standing { status: proposal.status(context.now()), proposal }
}

fn all(context: &Context) -> Result<Vec<Standing>> {
    let proposals = context.store().list::<Proposal>(Proposal::FOLDER)?;
    Ok(proposals.into_iter().map(|proposal| standing(context, proposal)).collect())
}

/// Every proposal, the open one first, and then by their expiry, the latest first.
pub(crate) fn list(context: &Context) -> Result<Vec<Standing>> {
    context.may_read()?;
    let mut all = all(context)?;
    all.sort_by_key(|it| {
        (it.status != ProposalStatus::Open, Reverse(it.proposal.expires_at.end()))
    });
    Ok(all)
}

/// The agents that can vote. One whose session has ended has nothing to restart, and cannot answer.
fn voters(context: &Context, proposer: &AgentId) -> Result<Vec<AgentId>> {
    let mut voters = Vec::new();
    for badge in roster::active(context)? {
        let is_offline = presence::of(context, &badge.agent_id).state == Activity::Offline;
        if badge.role.allows(Permission::WriteInbox) && (!is_offline || badge.agent_id == *proposer)
        {
            voters.push(badge.agent_id);
        }
    }
    if voters.is_empty() {
        return Err(Error::new(Code::NotFound, "there is no agent to ask")
            .with_hint("`collab who` shows which agents are offline"));
    }
    Ok(voters)
}

fn names(agents: &[AgentId]) -> Vec<String> {
    agents.iter().map(AgentId::to_string).collect()
}

fn question_title(id: &str) -> String {
    format!("Vote on {id}: start afresh?")
}

/// Proposes that every agent start afresh, and asks each. An agent that proposes has agreed.
pub(crate) fn propose(context: &Context, reason: &str, open_for: Duration) -> Result<Standing> {
    let actor = context.allowed(Permission::WriteInbox)?;
    let reason = check_title(reason)?;
    if open_for > LONGEST_VOTING {
        return Err(Error::invalid("a proposal stays open for at most 24 hours")
            .with_hint("give a shorter --expires"));
    }
    let quorum = config::text(context, setting::NEW_QUORUM)?;
    let quorum = quorum.map_or(Ok(Quorum::All), |word| word.parse())?;
    let voters = voters(context, &actor.id)?;
    let agreed: Vec<_> = voters.iter().filter(|voter| **voter == actor.id).cloned().collect();
    let expires_at = Time::at(context.now() + open_for);

    let proposal = context.store().write(&actor.id, |tx| {
        if let Some(open) = all(context)?.iter().find(|it| it.status == ProposalStatus::Open) {
            let Proposal { id, title, .. } = &open.proposal;
            return Err(Error::new(Code::Exists, format!("proposal {id} is still open: {title}"))
                .with_hint(format!(
                    "answer it with `collab new --agree {id}` or `--decline {id}`"
                )));
        }
        let id = context.store().fresh_id(Proposal::FOLDER, Proposal::KIND.prefix)?;
        let mut document = Document::new(&format!("\n# {reason}\n"));
        document.set(Proposal::ID, id.as_str());
        document.set(Proposal::TITLE, reason);
        document.set(Proposal::CREATED_BY, actor.id.as_str());
        document.set(Proposal::CREATED_AT, context.timestamp());
        document.set(Proposal::EXPIRES_AT, expires_at.to_string());
        document.set(Proposal::QUORUM, quorum.as_str());
        document.set(Proposal::VOTERS, names(&voters));
        document.set(Proposal::AGREED, names(&agreed));
        document.set(Proposal::DECLINED, names(&[]));
        let text = format!(
            "Every agent's session would be restarted, and its conversation lost.\n\n\
             Reason: {reason}\n\n\
             Write down what you still need, then answer by {expires_at} with \
             `collab new --agree {id}` or `collab new --decline {id}`."
        );
        for voter in &voters {
            let question = Letter::new(&actor.id, voter, question_title(&id));
            let question = Letter { text: text.clone(), priority: Priority::P1, ..question };
            inbox::notify(context, tx, question)?;
        }
        Open::<Proposal>::new(&Proposal::KIND.path(&id), document)?.save(tx)
    })?;
    settle_or_warn(context);
    Ok(standing(context, proposal.item))
}

/// Casts the actor's vote. The human has none, but may withdraw a proposal by declining it.
pub(crate) fn vote(context: &Context, id: &str, agrees: bool) -> Result<Standing> {
    let me = context.allowed(Permission::WriteInbox)?.id;
    let proposal = context.store().write(&me, |tx| {
        let mut open = tx.find::<Proposal>(Proposal::FOLDER, id)?;
        let Proposal { id, voters, agreed, declined, .. } = &open.item;
        let (key, side, other_side) = match agrees {
            true => (Proposal::AGREED, agreed, declined),
            false => (Proposal::DECLINED, declined, agreed),
        };
        if me.is_user() && agrees {
            return Err(Error::denied("only agents vote")
                .with_hint("to restart one without a vote, run `collab new AGENT`"));
        }
        if !me.is_user() && !voters.contains(&me) {
            return Err(Error::denied(format!("{me} was not asked to vote on {id}")));
        }
        if side.contains(&me) {
            return Ok(open.item);
        }
        let refusal = |why: String| Err(Error::new(Code::InvalidTransition, why));
        if other_side.contains(&me) {
            return refusal(format!("{me} has voted the other way on {id}, and a vote stands"));
        }
        let status = open.item.status(context.now());
        if status != ProposalStatus::Open {
            return refusal(format!("{id} is {status}, and takes no more votes"));
        }
        let mut side = names(side);
        side.push(me.to_string());
        open.document.set(key, side);
        Ok(open.save(tx)?.item)
    })?;
    settle_or_warn(context);
    Ok(standing(context, proposal))
}

/// The vote is written by now, and the monitor tries again.
fn settle_or_warn(context: &Context) {
    if let Err(error) = settle(context) {
        context.warn(format!("the result of a proposal could not be acted on: {error}"));
    }
}

/// Acts, once, on each proposal that has come to an end. It is called whenever votes may have
/// arrived: after one is cast, after a sync, and by the monitor, which also sees direct edits.
pub(crate) fn settle(context: &Context) -> Result<()> {
    let is_recent =
        |it: &Standing| it.proposal.expires_at.end().is_some_and(|end| context.now() - end < GRACE);
    let mut ended = all(context)?;
    ended.retain(|it| it.status != ProposalStatus::Open && is_recent(it));
    // One that has expired may yet be carried, by votes that were cast in time on another machine.
    let key = |it: &Standing| format!("{} {}", it.proposal.id, it.status);
    let here = context.store().here();
    let unsettled = || {
        let settled: BTreeSet<String> = here.read_json(SETTLED).unwrap_or_default();
        ended.iter().filter(|it| !settled.contains(&key(it))).collect::<Vec<_>>()
    };
    if unsettled().is_empty() {
        return Ok(());
    }
    let _lock = context.store().lock()?;
    for standing in unsettled() {
        act_on(context, standing)?;
    }
    let settled: BTreeSet<_> = ended.iter().map(key).collect();
    here.write_json(SETTLED, &settled).map_err(|error| Error::io("note a proposal's end", &error))
}

fn act_on(context: &Context, Standing { proposal, status }: &Standing) -> Result<()> {
    let Proposal { id, title, .. } = proposal;
    let tell = |reader: &AgentId, text: String| {
        let verb = if *status == ProposalStatus::Expired { "has" } else { "was" };
        let letter = Letter::new(&AgentId::system(), reader, format!("{id} {verb} {status}"));
        let letter = Letter { text: format!("{title}\n\n{text}"), ..letter };
        inbox::post_once(context, &letter, &[id, status.as_str(), reader.as_str()])
    };
    for agent in proposal.voters.iter().filter(|voter| is_ours(context, voter)) {
        let mut questions = inbox::unread(context, agent)?;
        questions.retain(|message| message.title == question_title(id));
        inbox::advance_all(context, &AgentId::system(), &questions, MailStatus::Done)?;
        if *status != ProposalStatus::Carried {
            continue;
        }
        if refresh::reachable_session(context, agent).is_ok() {
            refresh::queue(context, agent, Refresh::New, true)?;
        } else {
            let advice = "The team starts afresh, but your session cannot be restarted from here. \
                          Write down what you still need, and ask your user to start a new one.";
            tell(agent, advice.to_owned())?;
        }
    }
    if *status == ProposalStatus::Carried {
        let text = "Each agent is restarted when its turn ends. One that cannot be typed to is \
                    told to ask you instead.";
        return tell(&AgentId::user(), text.to_owned());
    }
    match proposal.created_by.as_ref().filter(|by| roster::member(context, by).is_ok()) {
        Some(proposer) => tell(proposer, "No session is restarted.".to_owned()),
        None => Ok(()),
    }
}

/// Whether this machine acts for the agent: its session is here, or it has none and lives here.
fn is_ours(context: &Context, agent: &AgentId) -> bool {
    let Ok(badge) = roster::badge(context, agent) else { return false };
    match super::of(context, agent) {
        Some(session) => !session.was_moved_away(context),
        None => {
            home::is_handed_out_here(context, &badge)
                && presence::in_session_elsewhere(context, agent).is_none()
        }
    }
}
