// Usage: node browser.cjs SCENE URL COLLAB PID, in the project. browser.rs sets each scene up.

const assert = require("node:assert/strict");
const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const { rmSync, writeFileSync } = require("node:fs");
const { homedir } = require("node:os");
const { chromium } = require("playwright-core");

const [scene, url, program, pid] = process.argv.slice(2);
const collab = (...words) => execFileSync(program, words);
const see = (page, text, within = "main") => page.locator(within).getByText(text).first().waitFor();

async function visit(page, name, text) {
  await page.locator("#pages").getByRole("link", { name }).click();
  await page.locator("#pages [aria-current]").getByText(name).waitFor();
  await see(page, text);
}

async function tabTo(page, selector) {
  await page.locator(selector).first().waitFor();
  for (let presses = 0; presses < 80; presses++) {
    if (await page.locator(selector).and(page.locator(":focus")).count()) return;
    await page.keyboard.press("Tab");
  }
  assert.fail(`Tab never reaches ${selector}`);
}

/** Presses a button, fills in its dialog by the fields' labels, sends it, and waits for `outcome`. */
async function submit(page, name, fields, outcome) {
  await page.locator("main").getByRole("button", { name, exact: true }).first().click();
  for (const [label, value] of Object.entries(fields)) {
    const input = page.locator("dialog label", { hasText: new RegExp(`^${label}`) }).locator("input, textarea, select");
    if (await input.evaluate((element) => element.tagName === "SELECT")) await input.selectOption(value);
    else await input.fill(value);
  }
  await page.locator("dialog button.primary").click();
  await see(page, outcome, "#toast");
  await page.locator("dialog").waitFor({ state: "detached" });
}

/** Goes to a control by Tab, and presses Enter on it. */
async function enter(page, selector) {
  await tabTo(page, selector);
  await page.keyboard.press("Enter");
}

async function assertNoSpill(page, name) {
  const spill = await page.locator("html, main").evaluateAll((all) => all.map((e) => e.scrollWidth - e.clientWidth));
  assert.deepEqual(spill, [0, 0], name);
}

const scenes = {
  async direct(page) {
    await page.setViewportSize({ width: 390, height: 800 });
    await see(page, "What to do next");
    await page.keyboard.press("n");
    await page.locator("dialog :focus").waitFor();
    await page.keyboard.type("Login\n");
    await see(page, "Created", "#toast");
    await submit(page, "New task", { Title: "Logout", Assignee: "eve", Acceptance: "works" }, "told eve");
    await submit(page, "Write mail", { Subject: "Hello", To: "carl", Priority: "P1" }, "Sent to carl");
    await page.locator(".composer textarea").fill("Stop at five");
    await page.keyboard.press("Enter");
    await see(page, "It calls on carl, chief, eve", "#toast");
    const [toast, box] = await Promise.all(["#toast p", ".composer"].map((part) => page.locator(part).boundingBox()));
    assert.ok(toast.y + toast.height < box.y);

    await page.locator(".count.DRAFT").click();
    await see(page, "Login", ".single");
    assert.equal(await page.locator(".card").count(), 1);
    await page.getByRole("link", { name: "All", exact: true }).click();
    const selectBoth = async () => {
      for (const title of ["Login", "Logout"]) await page.getByLabel(`Select ${title}`).check();
    };
    await selectBoth();
    await submit(page, "Assign", { Assignee: "carl" }, "Changed 2 tasks");
    await selectBoth();
    await submit(page, "Priority", { Priority: "P0" }, "Changed 2 tasks");
    await assertNoSpill(page, "board");
    await page.locator(".card", { hasText: "Logout" }).click();
    await submit(page, "Edit", { Title: "Sign out" }, "Saved");
    await submit(page, "Cancel", {}, "CANCELLED");
    await submit(page, "Reopen", {}, "is now");
    await assertNoSpill(page, "task");

    await visit(page, "rooms", "Stop at five");
    await submit(page, "New room", { Name: "design", "What a": "About the API", Who: "eve, carl" }, "#design is open");
    await page.getByRole("link", { name: "#design" }).first().click();
    await see(page, "Turns: eve, carl");
    await visit(page, "memory", "SHARD");
    await submit(page, "Add a note", { Topic: "ports", Note: "Use 8080" }, "Added to ports");
    await submit(page, "Edit", { Markdown: "## Current focus\n\nShip it" }, "Saved SHARD.md");
    await page.locator("#words").fill("Hello");
    await page.keyboard.press("Enter");
    await page.getByRole("link", { name: "Hello" }).click();
    await see(page, "from user to carl");
    await page.locator(".found").waitFor();
  },

  async review(page) {
    await page.getByRole("link", { name: "Login" }).first().click();
    await see(page, "+ let first = 1;", ".file");
    const old = (await page.locator(".changes h2").textContent()).match(/[0-9a-f]{12}/)[0];
    await tabTo(page, "button:text-is('Confirm')");
    // A key that is held down repeats.
    await page.keyboard.down("Enter");
    await see(page, old, "dialog");
    await page.keyboard.down("Enter");
    await page.keyboard.up("Enter");
    const id = JSON.parse(collab("task", "list", "--json"))[0].id;
    collab("--as", "eve", "task", "update", id, "IN_PROGRESS");
    writeFileSync("src/login.rs", "let first = 1;\nlet second = 2;\n");
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-am", "more"]);
    collab("--as", "eve", "handoff", "create", "--task", id, "--to", "user");
    await see(page, "A newer commit has been handed off");
    await page.keyboard.press("Enter");
    await see(page, "is not the commit", "dialog");
    await page.keyboard.press("Escape");
    await page.locator("button:text-is('Confirm'):focus").waitFor();
    await page.getByRole("button", { name: "Show it" }).click();
    await page.getByLabel("Add a note on src/login.rs:2").click();
    await page.keyboard.type("name it better");
    await page.reload();
    await page.getByLabel("Note on src/login.rs:2", { exact: true }).waitFor();
    // What is typed beside the notes outlives the dialog, and the notes are not doubled.
    await page.getByRole("button", { name: "Return" }).click();
    const findings = page.getByLabel("Notes, each as");
    await findings.fill(`${await findings.inputValue()}\nsrc/login.rs:1 and this`);
    await page.keyboard.press("Escape");
    await page.getByRole("button", { name: "Return" }).click();
    assert.equal(await findings.inputValue(), "src/login.rs:2 name it better\nsrc/login.rs:1 and this");
    await page.keyboard.press("Escape");
    await submit(page, "Return", {}, "returned with your notes");
  },

  async accept(page) {
    await page.setViewportSize({ width: 390, height: 800 });
    const go = async (control) => {
      await enter(page, control);
      await page.locator("dialog :focus").waitFor();
      await page.keyboard.press("Enter");
    };
    await go(".need:has-text('Bad') button:text('Land')");
    await see(page, "it is broken", "dialog");
    // A quick second key can come before the browser has told the page that the dialog is closed.
    const hash = await page.locator("dialog").evaluate((dialog) => {
      const { defaultView: view, body } = dialog.ownerDocument;
      dialog.dispatchEvent(new view.Event("cancel"));
      body.dispatchEvent(new view.KeyboardEvent("keydown", { key: "2", bubbles: true }));
      return view.location.hash;
    });
    assert.match(hash, /board/);
    await enter(page, ".card:has-text('Bad')");
    await see(page, "it is broken", ".check[open]");
    await assertNoSpill(page, "task");

    await page.keyboard.press("1");
    writeFileSync(`${homedir()}/pause`, "");
    await go(".need:has-text('Login') button:text('Land')");
    while ((await (await fetch(`${url}api/run`)).json()).checking === null) await page.waitForTimeout(100);
    await page.keyboard.press("Escape");
    await see(page, "interrupted", "dialog");
    rmSync(`${homedir()}/pause`);
    await page.keyboard.press("Enter");
    await see(page, "landed as", "#toast");

    await enter(page, "a:text('Review and accept')");
    await see(page, "+ the text of login", ".file");
    collab("land");
    await see(page, "The team branch has changed");
    await enter(page, "button:text-is('Accept')");
    await see(page, "nothing was accepted", "#toast");
    await enter(page, "button:text('Show it')");
    await see(page, "+ the text of logout", ".file");
    await assertNoSpill(page, "landed");
    await go("button:text-is('Accept')");
    await see(page, "Tasks DONE: 2", "#toast");
  },

  async run(page) {
    await page.setViewportSize({ width: 390, height: 800 });
    const states = async () => {
      for (const [agent, state] of Object.entries({ chief: "waiting", rita: "limited", eve: "offline" })) {
        await see(page, state, `.member:has(.speaker:text-is('${agent}')) .state`);
      }
    };
    await states();
    await page.keyboard.press("8");
    await see(page, "carl and eve");
    await states();
    await enter(page, "a:has(.speaker:text-is('eve'))");
    await see(page, "eve has had no turn");
    await enter(page, "a:has(.speaker:text-is('carl'))");
    await see(page, "first step", ".turn");
    await see(page, "The turn is running", ".turn");
    writeFileSync(`${homedir()}/go`, "");
    await see(page, "second step", ".turn");
    await see(page, "The turn has finished", ".turn");
    await assertNoSpill(page, "run");
  },

  async digest(page) {
    await page.setViewportSize({ width: 390, height: 800 });
    await see(page, "waits for your answer", ".away");
    await assertNoSpill(page, "overview");
    await enter(page, ".away a:text('Prices are in cents')");
    await see(page, "memory/decisions.md");
    await page.keyboard.press("1");
    await enter(page, ".away button:text('Close')");
    await page.locator(".away .panel").waitFor({ state: "detached" });
    await page.keyboard.press("9");
    await enter(page, ".happened a:text('Which port')");
    await submit(page, "Answer", { "Your answer": "8080" }, "Sent to eve");
  },

  async post(page) {
    await page.locator(".composer textarea").fill("Use the green paint");
    await page.keyboard.press("Enter");
    await see(page, "It calls on me, peer", "#toast");
  },

  async answer(page) {
    await submit(page, "Answer", { "Your answer": "Two coats, please" }, "Sent to me");
  },

  async drafts(page) {
    await page.locator(".composer textarea").fill("half a thought");
    await page.getByRole("button", { name: "New task" }).click();
    await page.getByLabel("Title").fill("half a task");
    await page.keyboard.press("Escape");

    // The stream is let go while the tab is hidden, and the title still counts.
    await page.evaluate(() => {
      Object.defineProperty(document, "hidden", { value: true, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    });
    collab("--as", "eve", "room", "post", "plan", "@user look");
    await page.waitForFunction(() => document.title.startsWith("(1)"));
    await page.reload();

    await see(page, "live", "#link");
    process.kill(Number(pid), "SIGSTOP");
    await see(page, "not answering", "#link");
    process.kill(Number(pid), "SIGKILL");
    await see(page, "disconnected", "#link");
    const again = spawn(program, ["dashboard"]);
    try {
      const [address] = await once(again.stdout, "data");
      await see(page, "restarted", "#offline");
      await page.goto(address.toString().trim());
      await page.getByRole("button", { name: "New task" }).click();
      assert.equal(await page.getByLabel("Title").inputValue(), "half a task");
      assert.equal(await page.locator(".composer textarea").inputValue(), "half a thought");
    } finally {
      again.kill();
    }
  },

  async places(page) {
    await visit(page, "board", "Step 0");
    await page.locator(".card").nth(30).scrollIntoViewIfNeeded();
    const top = () => page.locator(".columns").evaluate((columns) => columns.scrollTop);
    const before = await top();
    assert.ok(before > 0);
    await page.locator(".card").nth(30).click();
    await see(page, "Draft", ".panel:has(h2:text('Depends on'))");
    await page.goBack();
    await page.waitForFunction((wanted) => document.querySelector(".columns")?.scrollTop === wanted, before);
    await page.goForward();
    await page.getByRole("link", { name: "Around this task" }).click();
    await page.waitForFunction(() => {
      const box = document.querySelector(".canvas [aria-current]")?.getBoundingClientRect();
      return box && box.left > 0 && box.right < innerWidth;
    });
    await visit(page, "rooms", "entry 400.");
    await page.getByRole("button", { name: "Earlier (100)" }).click();
    await page.getByText("entry 1.", { exact: true }).waitFor();
  },

  async hostile(page) {
    const [title, body] = ["<script>alert(2)</script> 登录", "<script>alert(3)</script>"];
    const inert = async () => {
      const live = "body :is(script, iframe, style, [onerror], [onload], [href^=javascript], img:not(.brand img))";
      assert.equal(await page.locator(live).count(), 0);
    };
    await see(page, "tasks/T-001.md", "#warnings");
    await see(page, "bold", ".log strong");
    await page.getByRole("button", { name: "Answer" }).click();
    await see(page, body, "dialog");
    await inert();
    await page.keyboard.press("Escape");
    for (const [name, text] of Object.entries({ rooms: body, conflicts: "alert(2)", graph: title, board: title })) {
      await visit(page, name, text);
      await inert();
    }
    await page.locator(".card.DRAFT").click();
    await see(page, body, ".detail");
    await see(page, "written by user");
    await inert();
    await visit(page, "memory", "notes");
    await page.getByRole("link", { name: "notes" }).click();
    await see(page, body);
    await inert();
    await page.locator("#words").fill("onerror");
    await page.keyboard.press("Enter");
    await see(page, "onerror", "main mark");
    await inert();
  },

  async keyboard(page) {
    const answer = async (control, text) => {
      await tabTo(page, control);
      await page.keyboard.press("Enter");
      await page.locator("dialog :focus").waitFor();
      if (text) {
        await page.keyboard.press("ControlOrMeta+a");
        await page.keyboard.type(text);
      }
      await page.keyboard.press(text ? "Control+Enter" : "Enter");
      await page.locator(control).waitFor({ state: "detached" });
    };
    await answer(".need:has-text('Good') button:text('Confirm')");
    await answer(".need:has-text('Bad') button:text('Return')", "too slow");
    await answer("button:text-is('Answer'):not(dialog *)", "That one");
    await page.keyboard.press("6");
    await see(page, "tabs", ".sides mark");
    await see(page, "spaces", ".sides mark");
    await answer("main button:text('Write a new text')", "use both");
    await page.keyboard.press("1");
    await see(page, "Nothing waits for you.");
    await page.keyboard.type("p@c");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Tab");
    await page.keyboard.type("你好\n");
    await see(page, "@chief 你好", ".log");
  },

  async live(page) {
    await see(page, "Hi", ".log");
    collab("--as", "eve", "working", "the parser");
    await see(page, "the parser", ".member");
    await page.locator("textarea").fill("half a thought");
    await page.locator(".log").evaluate((log) => log.scrollTo(0, 100));
    for (const text of ["first", "second"]) collab("--as", "eve", "room", "post", "plan", text);
    await see(page, "↓ 2 new");
    assert.equal(await page.locator(".log").evaluate((log) => log.scrollTop), 100);
    assert.equal(await page.locator("textarea").inputValue(), "half a thought");
    await visit(page, "board", "Draft");
    collab("task", "create", "Just now");
    await see(page, "Just now", ".column.DRAFT");
    await visit(page, "devices", "node stopped");
  },

  async looks(page) {
    const brightness = () =>
      page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
    assert.ok((await brightness()) > 200);
    await page.emulateMedia({ colorScheme: "dark" });
    assert.ok((await brightness()) < 50);
    await page.locator("#theme").click();
    await page.reload();
    assert.ok((await brightness()) > 200);
    await page.setViewportSize({ width: 360, height: 700 });
    const pages = { board: "WWW", graph: "WWW", rooms: "Nobody", memory: "SHARD", conflicts: "tabs", overview: "WWW" };
    for (const [name, text] of Object.entries(pages)) {
      await visit(page, name, text);
      await assertNoSpill(page, name);
    }
  },
};

async function main() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  const browser = await chromium.launch({ executablePath });
  try {
    // Without the page's policy, it is the escaping alone that is put to the test.
    const page = await browser.newPage({ bypassCSP: scene === "hostile" });
    const faults = [];
    page.setDefaultTimeout(60000);
    page.on("dialog", (dialog) => faults.push(`ran ${dialog.message()}`) && dialog.dismiss());
    page.on("pageerror", (error) => faults.push(error.message));
    // These scenes provoke refusals and a dead server, which the browser logs.
    const isLogged = (message) => ["review", "accept", "drafts"].includes(scene) && message.text().includes("Failed to load");
    page.on("console", (message) => message.type() === "error" && !isLogged(message) && faults.push(message.text()));
    await page.route(
      (address) => address.origin !== new URL(url).origin,
      (route) => faults.push(`fetched ${route.request().url()}`) && route.abort(),
    );
    await page.goto(url);
    await scenes[scene](page);
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}

main();
