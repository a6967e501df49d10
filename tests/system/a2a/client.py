"""Drives a node with the official A2A client. The team's side is played by the `collab` program.

Usage: client.py SCENARIO COLLAB, in a project that has a tree with the agents guest and eve.
"""

import asyncio
import json
import ssl
import subprocess
import sys
import uuid
from contextlib import aclosing

import httpx
from a2a import types
from a2a.client import A2AClientError, ClientConfig, create_client
from a2a.utils.errors import TaskNotCancelableError, TaskNotFoundError
from google.protobuf import json_format

SCENARIO, COLLAB = sys.argv[1:]
State = types.TaskState


def collab(*words):
    return json.loads(subprocess.check_output([COLLAB, "--json", *words]))


class Node:
    """A node in the foreground, which is killed with SIGKILL at the end of the block."""

    def __init__(self, *flags):
        self.flags = flags

    async def __aenter__(self):
        start = [COLLAB, "node", "start", "--no-discovery", "--bind=127.0.0.1", *self.flags]
        self.process = await asyncio.create_subprocess_exec(*start)
        while not collab("node", "status")["ready"]:
            assert self.process.returncode is None
            await asyncio.sleep(0.05)

    async def __aexit__(self, *_):
        self.process.kill()
        await self.process.wait()


def http(token, **options):
    return httpx.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60, **options)


async def connect(session, url="http://127.0.0.1:9529", **options):
    config = ClientConfig(httpx_client=session, **options)
    return await create_client(url, config)


def request(text, **fields):
    message = types.Message(
        message_id=str(uuid.uuid4()),
        role=types.Role.ROLE_USER,
        parts=[types.Part(text=text)],
        **fields,
    )
    return types.SendMessageRequest(message=message)


async def only(events):
    [event] = [event async for event in events]
    return event


async def fails(error, call):
    try:
        await call
    except error:
        return
    raise AssertionError(f"expected {error}")


def finish(task):
    collab("task", "claim", task, "--as", "eve")
    collab("task", "update", task, "REVIEW", "--note", "It is 42", "--as", "eve")
    collab("task", "update", task, "DONE")


async def assert_completes(events):
    events = [event async for event in events]
    states = [e.status_update.status.state for e in events if e.HasField("status_update")]
    assert State.TASK_STATE_WORKING in states and states[-1] == State.TASK_STATE_COMPLETED, states
    [artifact] = [e.artifact_update.artifact for e in events if e.HasField("artifact_update")]
    assert "It is 42" in artifact.parts[0].text


async def methods(token):
    async with Node("--a2a"), http(token) as session:
        # The client forgives unknown fields, so the card is also parsed strictly.
        card = await session.get("http://127.0.0.1:9529/.well-known/agent-card.json")
        json_format.Parse(card.text, types.AgentCard())
        streaming = await connect(session)
        polling = await connect(session, streaming=False, polling=True)

        sent = streaming.send_message(request("計算して\nWith care.", context_id="chat-1"))
        task = (await anext(sent)).task
        assert task.status.state == State.TASK_STATE_SUBMITTED and task.context_id == "chat-1"
        assert collab("task", "show", task.id)["title"] == "計算して"
        subscribed = streaming.subscribe(types.SubscribeToTaskRequest(id=task.id))
        assert (await anext(subscribed)).task.id == task.id
        finish(task.id)
        await assert_completes(sent)
        await assert_completes(subscribed)
        done = await polling.get_task(types.GetTaskRequest(id=task.id, history_length=1))
        assert [m.parts[0].text for m in done.history] == ["REVIEW → DONE"]

        other = (await only(polling.send_message(request("Another")))).task
        first = await polling.list_tasks(types.ListTasksRequest(page_size=1))
        rest = await polling.list_tasks(types.ListTasksRequest(page_token=first.next_page_token))
        assert [t.id for t in [*first.tasks, *rest.tasks]] == [other.id, task.id]
        cancelled = await polling.cancel_task(types.CancelTaskRequest(id=other.id))
        assert cancelled.status.state == State.TASK_STATE_CANCELED
        await fails(
            TaskNotCancelableError, polling.cancel_task(types.CancelTaskRequest(id=task.id))
        )
        await fails(TaskNotFoundError, polling.get_task(types.GetTaskRequest(id="T-9")))
        missing = streaming.subscribe(types.SubscribeToTaskRequest(id="T-9"))
        await fails(TaskNotFoundError, anext(missing))

        for client in streaming, polling:
            receipt = await only(client.send_message(request("Hello", metadata={"to": "user"})))
            assert collab("inbox", "read", "user", receipt.message.message_id)["from"] == "guest"

        collab("a2a", "revoke", "guest")
        await fails(A2AClientError, polling.list_tasks(types.ListTasksRequest()))


async def read_feed(token, last_id, count):
    """The next `count` events, each parsed strictly as A2A, and the id of the last."""
    headers = {"Last-Event-ID": last_id} if last_id else {}
    events = []
    async with (
        http(token) as session,
        session.stream("GET", "http://127.0.0.1:9529/events", headers=headers) as response,
        aclosing(response.aiter_lines()) as lines,
    ):
        async for line in lines:
            if line.startswith("id: "):
                last_id = line[4:]
            elif line.startswith("data: "):
                events.append(json_format.Parse(line[6:], types.StreamResponse()))
            elif not line and len(events) == count:
                return events, last_id
    raise AssertionError("the feed ended")


async def feed(token):
    """Each round leaves one event unread when the node is killed, and sends one while it is dead."""
    sent, received, last_id = [], [], None

    def mail():
        sent.append(collab("inbox", "send", "--to", "guest", "--title", "News")["id"])

    for number in range(5):
        async with Node("--a2a"), http(token) as session:
            mail()
            mail()
            events, last_id = await read_feed(token, last_id, len(sent) - len(received) - 1)
            received += [event.message.message_id for event in events]
            client = await connect(session, streaming=False)
            await only(client.send_message(request("Last words", metadata={"to": "eve"})))
        assert len(collab("inbox", "check", "eve")) == number + 1
        mail()
    async with Node("--a2a"):
        events, _ = await read_feed(token, last_id, len(sent) - len(received))
    assert received + [event.message.message_id for event in events] == sent


async def tls(token):
    flags = "--a2a=0.0.0.0:9529", "--a2a-cert=cert.pem", "--a2a-key=key.pem"
    trust = ssl.create_default_context(cafile="cert.pem")
    async with Node(*flags), http(token, verify=trust) as session:
        client = await connect(session, "https://127.0.0.1:9529", streaming=False, polling=True)
        task = (await only(client.send_message(request("Over TLS")))).task
        assert collab("task", "show", task.id)["title"] == "Over TLS"
        await fails(httpx.TransportError, session.get("http://127.0.0.1:9529/events"))


scenario = {"methods": methods, "feed": feed, "tls": tls}[SCENARIO]
asyncio.run(asyncio.wait_for(scenario(collab("a2a", "add", "guest")["token"]), 180))
