//! `collab inbox`

use super::{App, arguments::text};
use crate::{
    format::render,
    model::{AgentId, MailType, Message, Priority, Result, WithBody},
    ops::{Context, inbox},
};

/// Send, read and answer mail
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Send a message
    #[command(
        after_help = "Example: collab inbox send --as codex-01 --to user --title 'Which database?' --needs-reply"
    )]
    Send {
        /// An agent, or `user` for the human
        #[arg(long, value_name = "ID")]
        to: AgentId,
        /// One line
        #[arg(long, value_name = "TEXT", value_parser = text)]
        title: String,
        /// The message, in Markdown; - reads it from stdin
        #[arg(long, value_name = "TEXT", value_parser = text)]
        body: Option<String>,
        /// P0 to P3
        #[arg(long, default_value_t)]
        priority: Priority,
        /// notification, approval, review_request, question, task or response
        #[arg(long = "type", value_name = "TYPE", default_value_t)]
        kind: MailType,
        /// The task it is about
        #[arg(long, value_name = "ID")]
        task: Option<String>,
        /// Keep it in `inbox pending` until it is answered
        #[arg(long)]
        needs_reply: bool,
        /// The same as --as
        #[arg(long, value_name = "ID")]
        from: Option<AgentId>,
    },
    /// List unread mail, without marking it read
    #[command(after_help = "Example: collab inbox check claude-01")]
    Check {
        /// Whose inbox [default: the actor's]
        id: Option<AgentId>,
        /// Include what is read or done
        #[arg(long)]
        all: bool,
        /// Only this priority
        #[arg(long)]
        priority: Option<Priority>,
    },
    /// Show a message and mark it read
    #[command(
        override_usage = "collab inbox read [ID] <MSG>",
        after_help = "Example: collab inbox read claude-01 MSG-5f46"
    )]
    Read(Own),
    /// Mark a message as dealt with
    #[command(
        override_usage = "collab inbox done [ID] <MSG>",
        after_help = "Example: collab inbox done claude-01 MSG-5f46"
    )]
    Done(Own),
    /// Answer a message, and mark it done
    #[command(after_help = "Example: collab inbox reply MSG-5f46 'Use Postgres' --as claude-01")]
    Reply {
        /// The message, in the actor's inbox
        msg: String,
        /// The answer
        #[arg(value_parser = text)]
        text: String,
        /// Ask for an answer in turn
        #[arg(long)]
        needs_reply: bool,
        /// The same as --as
        #[arg(long, value_name = "ID")]
        from: Option<AgentId>,
    },
    /// Show the conversation that a message belongs to
    #[command(after_help = "Example: collab inbox thread MSG-5f46")]
    Thread {
        /// Any message of it
        msg: String,
    },
    /// List mail that still waits for a reply
    #[command(after_help = "Example: collab inbox pending")]
    Pending,
}

#[derive(clap::Args)]
pub(super) struct Own {
    /// Whose message it is, and so who is acting [default: the actor]
    #[arg(value_name = "ID")]
    first: String,
    /// The message's id, or any unique start of it
    #[arg(value_name = "MSG")]
    second: Option<String>,
}

impl Own {
    fn open(self, app: &App) -> Result<(Context, String)> {
        match self.second {
            Some(message) => Ok((app.context_as(Some(self.first.parse()?))?, message)),
            None => Ok((app.context()?, self.first)),
        }
    }
}

pub(super) fn list(app: &App, messages: &[Message], empty: &str) {
    app.out.list(messages, empty, render::inbox::cells);
}

/// The long form, with the facts that a reader who asks for one message may want.
fn whole(message: &WithBody<Message>) -> String {
    let mut facts = format!("to {}", message.to);
    if let Some(time) = &message.created_at {
        facts += &format!(", sent {time}");
    }
    if let Some(earlier) = &message.reply_to {
        facts += &format!(", answers {earlier}");
    }
    format!("{}\n({facts})", render::inbox::long(message, &message.body, render::WHOLE))
}

fn sent(message: &WithBody<Message>) -> String {
    render::inbox::sent(message)
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Send { to, title, body, priority, kind, task, needs_reply, from } => {
                let request = inbox::Send {
                    to,
                    title,
                    body: body.unwrap_or_default(),
                    priority,
                    kind,
                    task,
                    needs_reply,
                };
                app.out.one(&inbox::send(&app.context_as(from)?, &request)?, sent);
            }
            Self::Check { id, all, priority } => {
                let messages =
                    inbox::check(&app.context()?, &inbox::Check { agent: id, all, priority })?;
                list(app, &messages, if all { "No mail." } else { "No unread mail." });
            }
            Self::Read(own) => {
                let (context, id) = own.open(app)?;
                app.out.one(&inbox::read(&context, &id)?, whole);
            }
            Self::Done(own) => {
                let (context, id) = own.open(app)?;
                app.out.one(&inbox::done(&context, &id)?, |message| {
                    format!("{} is done.", message.id)
                });
            }
            Self::Reply { msg, text, needs_reply, from } => {
                app.out.one(&inbox::reply(&app.context_as(from)?, &msg, &text, needs_reply)?, sent);
            }
            Self::Thread { msg } => {
                let thread = inbox::thread(&app.context()?, &msg)?;
                app.out.one(&thread, |thread| {
                    thread.iter().map(whole).collect::<Vec<_>>().join("\n\n")
                });
            }
            Self::Pending => app.out.list(
                &inbox::pending(&app.context()?)?,
                "Nothing waits for a reply.",
                |message| {
                    let route = format!("{} → {}", message.from, message.to);
                    [message.id.clone(), message.priority.to_string(), route, message.title.clone()]
                },
            ),
        }
        Ok(())
    }
}
