//! `collab inbox`

use super::{App, arguments::text};
use crate::{
    format::render,
    model::{AgentId, Code, Error, MailType, Message, Priority, Result, WithBody},
    ops::{Context, inbox, voice},
};

/// Send, read and answer mail; alone, list what is unread
#[derive(clap::Args)]
#[command(after_help = "Example: collab inbox")]
pub(super) struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

impl Args {
    pub(super) fn run(self, app: &App) -> Result<()> {
        let unread = Command::Check { id: None, all: false, priority: None };
        self.command.unwrap_or(unread).run(app)
    }
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Send a message
    #[command(
        after_help = "Example: collab inbox send --as codex-01 --to user --title 'Which database?' --needs-reply"
    )]
    Send(Send),
    /// List unread mail, without marking it read
    #[command(aliases = ["list", "ls"], after_help = "Example: collab inbox check claude-01")]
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
        alias = "show",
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
pub(super) struct Send {
    /// The same as --to
    #[arg(value_name = "TO")]
    reader: Option<String>,
    /// The same as --title
    #[arg(value_name = "TITLE", value_parser = text)]
    words: Option<String>,
    /// An agent, `user` for the human, or `all`
    #[arg(long, value_name = "ID", required_unless_present = "reader")]
    to: Option<AgentId>,
    /// One line
    #[arg(long, value_name = "TEXT", value_parser = text, conflicts_with = "words")]
    title: Option<String>,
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
}

impl Send {
    pub(super) fn run(self, app: &App) -> Result<()> {
        // The bare words fill whichever of --to and --title are not given, in that order.
        let mut words = self.reader.into_iter().chain(self.words);
        let to = match self.to {
            Some(to) => to,
            None => words.next().unwrap_or_default().parse()?,
        };
        let usage = |message: &str| {
            Error::new(Code::Usage, message).with_hint("collab send AGENT 'A title' --body TEXT")
        };
        let title = self.title.or_else(|| words.next());
        let title = title.ok_or_else(|| usage("--title is missing"))?;
        if let Some(word) = words.next() {
            return Err(usage(&format!("unexpected argument '{word}' found")));
        }
        let request = inbox::Send {
            to,
            title,
            body: self.body.unwrap_or_default(),
            priority: self.priority,
            kind: self.kind,
            task: self.task,
            needs_reply: self.needs_reply,
        };
        let copies = inbox::deliver(&app.context_as(self.from)?, &request)?;
        let text = render::inbox::sent(&copies);
        match copies.as_slice() {
            [message] if !request.to.is_everyone() => app.out.one(message, |_| text),
            _ => app.out.one(&copies, |_| text),
        }
        Ok(())
    }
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
fn whole(context: &Context, message: &WithBody<Message>) -> String {
    let mut facts = format!("to {}", message.to);
    if let Some(time) = &message.created_at {
        facts += &format!(", sent {time}");
    }
    if let Some(earlier) = &message.reply_to {
        facts += &format!(", answers {earlier}");
    }
    format!("{}\n({facts})", voice::message(context, message, render::WHOLE))
}

impl Command {
    pub(super) fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Send(args) => args.run(app)?,
            Self::Check { id, all, priority } => {
                let context = app.context()?;
                let messages = inbox::check(&context, &inbox::Check { agent: id, all, priority })?;
                let rows = app.out.rows().unwrap_or(usize::MAX);
                let messages = inbox::order::paged(&context, messages, rows);
                list(app, &messages, if all { "No mail." } else { "No unread mail." });
            }
            Self::Read(own) => {
                let (context, id) = own.open(app)?;
                app.out.one(&inbox::read(&context, &id)?, |message| whole(&context, message));
            }
            Self::Done(own) => {
                let (context, id) = own.open(app)?;
                app.out.one(&inbox::done(&context, &id)?, |message| {
                    format!("{} is done.", message.id)
                });
            }
            Self::Reply { msg, text, needs_reply, from } => {
                let sent = [inbox::reply(&app.context_as(from)?, &msg, &text, needs_reply)?];
                app.out.one(&sent[0], |_| render::inbox::sent(&sent));
            }
            Self::Thread { msg } => {
                let context = app.context()?;
                let thread = inbox::thread(&context, &msg)?;
                app.out.one(&thread, |thread| {
                    thread
                        .iter()
                        .map(|message| whole(&context, message))
                        .collect::<Vec<_>>()
                        .join("\n\n")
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
