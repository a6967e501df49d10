// Usage: node browser.cjs SCENE URL COLLAB, in the project. browser.rs sets each scene up.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { chromium } = require("playwright-core");

const [scene, url, program] = process.argv.slice(2);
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

const scenes = {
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
      const spill = await page.locator("html, main").evaluateAll((all) => all.map((e) => e.scrollWidth - e.clientWidth));
      assert.deepEqual(spill, [0, 0], name);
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
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    await page.route(
      (address) => !address.href.startsWith(url),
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
