// Written by `collab install`; remove this line to keep edits.
// Passes OpenCode's events to `collab hook opencode` and acts on the answers.
import { spawn, spawnSync } from "node:child_process";
import { join } from "node:path";

const PROGRAM = "collab";

/**
 * @typedef {{ status: number | null, stdout: string, stderr: string }} Exit
 * @typedef {{ additionalContext?: string, permissionDecisionReason?: string }} Answer
 * @typedef {{ sessionID: string, tool: string, args?: object }} Call
 * @typedef {{ input: number, output: number, reasoning: number, cache: { read: number, write: number } }} Tokens
 * @typedef {{ id: string, sessionID: string, type: string, cost: number, tokens: Tokens }} Part
 * @typedef {{ id: string, providerID: string, limit?: { context: number } }} Model
 * @typedef {{ id: string, parentID?: string }} Session
 * @typedef {{ name: string, data?: { message?: string } }} Failure
 * @typedef {{ type: string, message?: string, next?: number }} Status
 * @typedef {{ sessionID: string, info: Session, part: Part, error?: Failure, status: Status, permission?: string }} Facts
 * @typedef {{ type: string, properties: Facts }} Event
 * @typedef {(request: object) => Promise<{ data: Session }>} Method
 * @typedef {{ session: { create: Method, promptAsync: Method, summarize: Method }, tui: { publish: Method } }} Client
 */

/** @param {{ client: Client, directory: string }} host */
export const Collab = async ({ client, directory }) => {
  /** @type {Map<string, string>} A subagent's session, and the one that started it. */
  const parents = new Map();
  /** @type {Map<string, Promise<Answer>>} */
  const briefings = new Map();
  /** Stands for the window's session until there is one. */
  const unstarted = `window-${process.pid}`;
  /** The session that was prompted last. No other is woken. */
  let current = unstarted;
  /** @type {string | undefined} The error that ended its turn. */
  let failure;
  /** @type {Map<string, Model>} The model that each session last asked. */
  const models = new Map();
  /** @type {AbortController | undefined} */
  let wait;
  /** @type {Promise<unknown>} Changes of state reach the hook in the order in which they came. */
  let reported = Promise.resolve();

  /** @type {(id: string) => string} */
  const top = (id) => {
    const parent = parents.get(id);
    return parent ? top(parent) : id;
  };

  /** @type {(name: string, id: string, fields?: object, wait?: AbortSignal) => Promise<Exit>} */
  const run = (name, id, fields, wait) =>
    new Promise((resolve) => {
      const args = ["hook", "opencode", ...(wait ? ["--wait"] : [])];
      const limit = wait ? { signal: wait } : { timeout: 20_000 };
      const child = spawn(PROGRAM, args, { cwd: directory, ...limit });
      const output = { stdout: "", stderr: "" };
      child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
      child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
      child.on("error", () => resolve({ status: null, ...output }));
      child.on("close", (status) => resolve({ status, ...output }));
      child.stdin.on("error", () => {});
      const subagent = parents.has(id) ? { agent_id: id } : {};
      const event = { hook_event_name: name, session_id: top(id), cwd: directory, pid: process.pid };
      child.stdin.end(JSON.stringify({ ...event, ...subagent, ...fields }));
    });

  /** @type {(name: string, id: string, fields?: object) => Promise<Answer>} */
  const ask = async (name, id, fields) => {
    try {
      return JSON.parse((await run(name, id, fields)).stdout).hookSpecificOutput ?? {};
    } catch {
      return {};
    }
  };

  /** @type {(id: string) => Promise<Answer>} */
  const briefing = (id) => {
    const answer = briefings.get(id) ?? ask("SessionStart", id, { source: "startup" });
    briefings.set(id, answer);
    return answer;
  };

  /** @type {(name: string, id: string, fields?: object) => void} */
  const report = (name, id, fields) => {
    reported = reported.then(() => ask(name, id, fields));
  };

  /** @type {(step: Part) => void} */
  const reportUsage = ({ id, sessionID, cost, tokens }) => {
    const read = tokens.input + tokens.cache.read + tokens.cache.write;
    const step = { step_id: id, input_tokens: read, output_tokens: tokens.output + tokens.reasoning, cost };
    const model = models.get(sessionID);
    const window = { context_window_size: model?.limit?.context };
    // A subagent has a model and a context of its own.
    const own = parents.has(sessionID) ? {} : { model: model?.id, context_window: window, context_tokens: read };
    report("Usage", sessionID, { ...step, ...own });
  };

  /** @type {(id: string) => Promise<unknown>} No event tells which session is on screen, so we put ours there. */
  const show = (id) => client.tui.publish({ body: { type: "tui.session.select", properties: { sessionID: id } } });

  /** @type {() => Promise<void>} */
  const startAfresh = async () => {
    current = (await client.session.create({})).data.id;
    failure = undefined;
    await show(current);
    await briefing(current);
  };

  /** @type {() => Promise<unknown>} */
  const compact = () => {
    const model = models.get(current);
    // Before the first prompt only the window knows its session and model.
    if (!model) {
      return client.tui.publish({ body: { type: "tui.command.execute", properties: { command: "session.compact" } } });
    }
    const body = { providerID: model.providerID, modelID: model.id };
    return client.session.summarize({ path: { id: current }, body });
  };

  /** @type {() => Promise<void>} */
  const waitForMail = async () => {
    wait?.abort();
    wait = new AbortController();
    const { signal } = wait;
    await reported;
    const name = failure ? "StopFailure" : "Stop";
    const { status, stdout, stderr } = await run(name, current, { error: failure }, signal);
    if (status === 0 && stdout) {
      await (JSON.parse(stdout).refresh === "new" ? startAfresh() : compact()).catch(() => {});
      // A prompt or the end of the compaction may have taken over meanwhile.
      return signal.aborted ? undefined : waitForMail();
    }
    if (status !== 2) return;
    const id = current === unstarted ? (await client.session.create({})).data.id : current;
    await show(id);
    await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text: stderr }] } });
  };

  // A window has no session until its first prompt, and is an agent before that.
  if (process.argv.some((word) => /tui[\\/]worker/.test(word))) {
    reported = briefing(unstarted);
    waitForMail().catch(() => {});
  }

  return {
    /** @param {{ event: Event }} input */
    event: async ({ event: { type, properties } }) => {
      const id = properties.sessionID;
      if (type === "session.created" && properties.info.parentID) {
        parents.set(properties.info.id, properties.info.parentID);
      } else if (type === "session.compacted") {
        briefings.delete(id);
      } else if (type === "session.deleted") {
        await ask("SessionEnd", properties.info.id);
      } else if (type === "permission.asked" || type === "question.asked") {
        report("PermissionRequest", id, { tool_name: properties.permission ?? "question" });
      } else if (/^(permission|question)\.(replied|rejected)$/.test(type)) {
        report("PermissionAnswer", id);
      } else if (type === "message.part.updated" && properties.part.type === "step-finish") {
        reportUsage(properties.part);
      } else if (id !== current) {
        return;
      } else if (type === "session.status" && properties.status.type === "retry") {
        report("StopFailure", id, { error: properties.status.message, resets_at: properties.status.next });
      } else if (type === "session.error" && properties.error?.name !== "MessageAbortedError") {
        failure = properties.error?.data?.message ?? properties.error?.name;
      } else if (type === "session.idle") {
        waitForMail().catch(() => {});
      }
    },
    /** @param {{ sessionID: string, agent: string, model: Model }} input */
    "chat.params": async ({ sessionID, agent, model }) => {
      if (agent !== "title") models.set(sessionID, model);
    },
    /** @param {{ permission?: string | { external_directory?: string | object } }} config */
    config: async (config) => {
      // From a worktree the tree is an outside folder, and a question about it ends a headless run.
      const tree = spawnSync(PROGRAM, ["root"], { cwd: directory, encoding: "utf8", timeout: 20_000 });
      config.permission ??= {};
      if (tree.status !== 0 || typeof config.permission === "string") return;
      const given = config.permission.external_directory;
      const rules = typeof given === "string" ? { "*": given } : given;
      config.permission.external_directory = { ...rules, [join(tree.stdout.trim(), "*")]: "allow" };
    },
    /** @type {(input: { sessionID?: string }, output: { system: string[] }) => Promise<void>} */
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const text = sessionID && (await briefing(sessionID)).additionalContext;
      if (text) system.push(text);
    },
    /** @type {(input: Call, output: { parts: { text?: string }[] }) => Promise<void>} */
    "chat.message": async ({ sessionID }, { parts }) => {
      if (!parents.has(sessionID)) {
        wait?.abort();
        current = sessionID;
        failure = undefined;
      }
      await reported;
      await briefing(sessionID);
      const part = parts.find(({ text }) => text !== undefined);
      if (!part) return;
      const news = await ask("UserPromptSubmit", sessionID, { prompt: part.text });
      if (news.additionalContext) part.text += `\n\n${news.additionalContext}`;
    },
    /** @type {(input: Call, output: { args: object }) => Promise<void>} */
    "tool.execute.before": async ({ sessionID, tool }, { args }) => {
      if (!/write|edit|patch/.test(tool)) return;
      const answer = await ask("PreToolUse", sessionID, { tool_name: tool, tool_input: args });
      if (answer.permissionDecisionReason) throw new Error(answer.permissionDecisionReason);
    },
    /** @type {(input: Call, output: { output?: string, content?: object[] }) => Promise<void>} */
    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      const news = await ask("PostToolUse", sessionID, { tool_name: tool, tool_input: args });
      const text = news.additionalContext;
      if (!text) return;
      if (Array.isArray(result.content)) result.content.push({ type: "text", text });
      else result.output = `${result.output ?? ""}\n\n${text}`;
    },
    /** @type {(input: { sessionID?: string }, output: { env: Record<string, string> }) => Promise<void>} */
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.COLLAB_OPENCODE_SESSION = top(sessionID);
    },
    dispose: async () => {
      wait?.abort();
      await reported;
      await Promise.all([...briefings.keys()].map((id) => ask("SessionEnd", id)));
    },
  };
};
