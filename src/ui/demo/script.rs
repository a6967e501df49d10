//! What the demo's agents do. They are building the checkout of a web shop.

use std::{
    fs,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering},
    },
    time::Duration,
};

use chrono::{TimeDelta, Utc};

use crate::{
    model::{
        AgentId, Code, Error, MailType,
        Priority::{self, *},
        Result, Role, Shard,
        Status::{self, *},
        Verdict,
    },
    ops::{
        Context, ToolSession, badge, batch, claim, handoff, inbox, memory, presence, review, room,
        shard, task, tree, usage,
    },
};

const CLAUDE: &str = "claude-01";
const CODEX: &str = "codex-01";
const CURSOR: &str = "cursor-01";
const GEMINI: &str = "gemini-01";
/// It claims a file and is never heard of again.
const QWEN: &str = "qwen-01";

const SCHEMA: &str = "Design the order schema";
const CART: &str = "Cart API";
const TAX: &str = "Tax by region";
const PAYMENT: &str = "Take card payments";
const FORM: &str = "Checkout form";
const RECEIPT: &str = "Email a receipt";
const CHINESE: &str = "Translate checkout (简体中文)";
const TESTS: &str = "End-to-end tests";

/// Each task's title, priority, assignee, dependencies, description and acceptance criterion.
type Plan = (
    &'static str,
    Priority,
    Option<&'static str>,
    &'static [&'static str],
    &'static str,
    &'static str,
);

#[rustfmt::skip]
const PLAN: [Plan; 8] = [
    (SCHEMA, P1, Some(GEMINI), &[], "Orders, lines and payments. Amounts are **integer cents**.", "The migration runs both ways"),
    (CART, P1, Some(CODEX), &[SCHEMA], "| Route | Does |\n|---|---|\n| `GET /cart` | lists the lines |\n| `PUT /cart/{sku}` | sets a quantity |", "A quantity of 0 removes the line"),
    (TAX, P2, Some(GEMINI), &[SCHEMA], "Take the rate from the delivery address.", "Totals are rounded once"),
    (PAYMENT, P0, Some(CODEX), &[CART, TAX], "Charge the card, and confirm the order when the webhook arrives.", "A retry never charges twice"),
    (FORM, P1, Some(CURSOR), &[CART], "Address, delivery and payment on one page.", "It works by keyboard alone"),
    (RECEIPT, P2, Some(GEMINI), &[PAYMENT], "Send it when the order is confirmed.", "It shows the tax"),
    (CHINESE, P3, None, &[FORM], "Every label and error message.", "No English is left"),
    (TESTS, P2, None, &[PAYMENT, FORM], "From an empty cart to a paid order.", "A declined card is covered"),
];

/// What happens while the human watches, with a pause before each.
pub(super) const SCENES: &[fn(&Stage) -> Result<()>] = &[
    |s| s.start(CODEX, PAYMENT, "src/payments/**"),
    |s| s.say(CODEX, "@gemini-01 is tax rounded per line, or once on the total?"),
    |s| s.say(GEMINI, "Once, on the total. It is in memory under `decisions`."),
    |s| s.hand_over(GEMINI, TAX),
    |s| s.review(TAX, Verdict::Approved),
    |s| s.start(CURSOR, FORM, "web/checkout/**"),
    Stage::collide,
    |s| s.hand_over(CODEX, PAYMENT),
    |s| s.review(PAYMENT, Verdict::ChangesRequested),
    |s| s.start(CODEX, PAYMENT, "src/payments/**"),
    |s| s.say(CODEX, "Good catch. Each charge will carry the order id as its key."),
    |s| s.ask(CURSOR, "May guests check out without an account?"),
    |s| s.say(CLAUDE, "@user the cart and tax are approved and wait for you."),
];

pub(super) struct Stage {
    pub human: Context,
    /// How many seconds the tree's clock is behind.
    lag: Arc<AtomicI64>,
}

impl Stage {
    /// Makes the tree at `root`, and plays what happened before the human looked.
    pub fn set(root: &Path) -> Result<Self> {
        let made = tree::init(
            root,
            &tree::Init { project: Some("webshop".into()), ..Default::default() },
        )?;
        let lag = Arc::new(AtomicI64::new(3600));
        let behind = Arc::clone(&lag);
        let clock = move || Utc::now() - TimeDelta::seconds(behind.load(Ordering::Relaxed));
        let stage = Self { human: made.context.with_clock(clock), lag };
        stage.plan()?;
        stage.first_hour()?;
        Ok(stage)
    }

    fn plan(&self) -> Result<()> {
        for (id, role) in [
            (CLAUDE, Role::L4),
            (CODEX, Role::L2),
            (CURSOR, Role::L2),
            (GEMINI, Role::L3),
            (QWEN, Role::L1),
        ] {
            badge::issue(&self.human, &badge::Issue::new(AgentId::written(id), role))?;
        }
        let chief = self.agent(CLAUDE);
        shard::set(&chief, &shard::Set::new("Current focus", "Ship the new checkout"))?;
        shard::set(
            &chief,
            &shard::Set::new("Running state", "An unpaid order is held for 10 minutes."),
        )?;
        batch::start(&chief, Some("Checkout"))?;
        for (title, priority, assignee, before, description, criterion) in PLAN {
            let request = task::Create {
                priority,
                assignee: assignee.map(AgentId::written),
                depends_on: before.iter().map(|title| self.id(title)).collect::<Result<_>>()?,
                description: description.to_owned(),
                acceptance: vec![criterion.to_owned()],
                ..task::Create::new(title)
            };
            task::create(&chief, &request)?;
            self.lag.fetch_sub(5, Ordering::Relaxed);
        }
        self.say(CLAUDE, "The plan is on the board. Claim your files before you edit.")
    }

    fn first_hour(&self) -> Result<()> {
        let ago = |minutes: i64| self.lag.store(minutes * 60, Ordering::Relaxed);
        ago(55);
        self.start(GEMINI, SCHEMA, "db/**")?;
        let long =
            claim::Add { ttl: Duration::from_secs(86_400), ..claim::Add::new(["package.json"]) };
        claim::add(&self.agent(QWEN), &long)?;
        ago(44);
        self.hand_over(GEMINI, SCHEMA)?;
        ago(42);
        self.review(SCHEMA, Verdict::Approved)?;
        ago(40);
        task::update(&self.human, &self.id(SCHEMA)?, Done, None)?;
        ago(25);
        self.start(CODEX, CART, "src/cart/**")?;
        ago(20);
        self.start(GEMINI, TAX, "src/tax/**")?;
        memory::add(
            &self.agent(GEMINI),
            "decisions",
            "Tax is rounded once, on the order's total.",
        )?;
        ago(6);
        self.hand_over(CODEX, CART)?;
        ago(3);
        self.review(CART, Verdict::Approved)?;
        ago(0);
        self.report_usage()?;
        presence::idle(&self.agent(CURSOR), Some("Waiting for the cart"))?;
        presence::working(
            &self.agent(CLAUDE),
            &self.human.project_root(),
            "Reviewing handoffs",
            &[],
        )
        .map(drop)
    }

    /// Made-up figures, reported as a tool would.
    fn report_usage(&self) -> Result<()> {
        for (id, context_percent, cost) in
            [(CLAUDE, 62, 1.84), (CODEX, 38, 0.97), (GEMINI, 21, 0.41)]
        {
            let session = ToolSession { tool: "demo".to_owned(), id: Some(id.to_owned()) };
            let reading = usage::Reading {
                total: usage::Amount { tokens: None, cost_usd: Some(cost.into()) },
                context_tokens: Some(context_percent),
                context_window: Some(100),
                ..Default::default()
            };
            usage::record(&self.agent(id), &AgentId::written(id), &session, reading)?;
        }
        Ok(())
    }

    fn agent(&self, id: &str) -> Context {
        self.human.acting_as(AgentId::written(id))
    }

    fn id(&self, title: &str) -> Result<String> {
        let task = task::all(&self.human)?.into_iter().find(|task| task.title == title);
        let missing = || Error::new(Code::NotFound, format!("the demo's task '{title}' is gone"));
        task.map(|task| task.id.to_string()).ok_or_else(missing)
    }

    fn say(&self, agent: &str, text: &str) -> Result<()> {
        room::post(&self.agent(agent), &room::Post::new("checkout", text)).map(drop)
    }

    fn ask(&self, agent: &str, question: &str) -> Result<()> {
        let request = inbox::Send {
            body: "The form is shorter if they may, but they get no order history.".to_owned(),
            kind: MailType::Question,
            needs_reply: true,
            ..inbox::Send::new(AgentId::user(), question)
        };
        inbox::send(&self.agent(agent), &request).map(drop)
    }

    fn start(&self, agent: &str, title: &str, files: &str) -> Result<()> {
        let agent = self.agent(agent);
        let id = self.id(title)?;
        for message in inbox::check(&agent, &inbox::Check::default())? {
            inbox::done(&agent, &message.id)?;
        }
        task::update(&agent, &id, Status::InProgress, None)?;
        claim::add(&agent, &claim::Add { task: Some(id), ..claim::Add::new([files]) }).map(drop)
    }

    fn hand_over(&self, agent: &str, title: &str) -> Result<()> {
        let agent = self.agent(agent);
        let id = self.id(title)?;
        task::edit(&agent, &id, &task::Edit { check: vec![1], ..Default::default() })?;
        let done = "The code and its tests.".to_owned();
        let request =
            handoff::Create { done, ..handoff::Create::new(id, AgentId::written(CLAUDE)) };
        handoff::create(&agent, &request).map(drop)
    }

    fn review(&self, title: &str, verdict: Verdict) -> Result<()> {
        let mut request = review::Submit::new(self.id(title)?, verdict);
        if verdict == Verdict::ChangesRequested {
            request.blocking = vec!["src/payments/charge.rs:88 a retry charges twice".to_owned()];
        }
        review::submit(&self.agent(CLAUDE), &request).map(drop)
    }

    /// One agent changes a line of SHARD, and another saves its own older copy over that.
    fn collide(&self) -> Result<()> {
        let file = self.human.root().join(Shard::PATH);
        let failed = |error| Error::io("edit the demo's SHARD", &error);
        let copy = fs::read_to_string(&file).map_err(failed)?.replace("10 minutes.", "24 hours.");
        let held = shard::Set::new("Running state", "An unpaid order is held for 30 minutes.");
        shard::set(&self.agent(GEMINI), &held)?;
        // Saved as an editor would, in one step, since a view is reading the tree meanwhile.
        let draft = file.with_file_name(".draft");
        fs::write(&draft, copy).and_then(|()| fs::rename(&draft, &file)).map_err(failed)?;
        shard::show(&self.human).map(drop)
    }
}
