"""The stand-in, as Slack's own SDK and Bolt see it."""

from types import SimpleNamespace

import aiohttp
import pytest
from aiohttp.test_utils import TestServer
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_bolt.response import BoltResponse
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.webhook.async_client import AsyncWebhookClient

from bot.sandbox.workspace import Workspace


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text):
    return {"type": "section", "text": plain(text)}


def actions(*labels, **fields):
    buttons = [{"type": "button", "text": plain(t), "action_id": t[:9], **fields} for t in labels]
    return {"type": "actions", "elements": buttons}


MODAL = {
    "type": "modal",
    "title": plain("Edit"),
    "submit": plain("Save"),
    "blocks": [
        {
            "type": "input",
            "block_id": "field",
            "label": plain("Text"),
            "element": {"type": "plain_text_input", "action_id": "text"},
        }
    ],
}


def client_of(slack):
    client = AsyncWebClient(slack.bot_token, f"{slack.state.url}/api/", retry_handlers=[])
    client.proxy = None
    return client


async def error_of(call):
    with pytest.raises(SlackApiError) as raised:
        await call
    return raised.value.response["error"]


@pytest.fixture
async def slack(clock):
    async with Workspace(clock) as workspace:
        yield workspace


@pytest.fixture
def client(slack):
    return client_of(slack)


@pytest.fixture(params=["http", "socket"])
async def app(request, slack, client):
    """A Bolt app that records what reaches it, and answers with `app.answer`."""
    app = SimpleNamespace(bodies=[], answer="", status=200, transport=request.param)

    async def record(body):
        app.bodies.append(body)
        return BoltResponse(status=app.status, body=app.answer)

    bolt = AsyncApp(client=client, signing_secret=slack.signing_secret, before_authorize=record)
    if request.param == "http":
        async with TestServer(bolt.web_app()) as server:
            slack.connect(server.port)
            yield app
    else:
        handler = AsyncSocketModeHandler(bolt, slack.app_token)
        handler.client.proxy = None
        await handler.connect_async()
        yield app
        await handler.close_async()


async def test_a_mention_arrives_twice_in_either_order_and_a_reply_echoes(slack, app, client):
    ada = slack.add_person("Ada")
    first = await slack.mention(ada, "one")
    await slack.mention(ada, "two")
    await slack.dm(ada, f"<@{slack.bot_user}> three")
    await slack.mention(ada, "unheard", channel=slack.add_channel("elsewhere", joined=False))
    await client.chat_postMessage(channel=first.channel, thread_ts=first.ts, text="answer")
    await slack.settle()

    events = [body["event"] for body in app.bodies]
    kinds = ["app_mention", "message", "message", "app_mention", "message", "message"]
    assert [event["type"] for event in events] == kinds
    assert len({body["event_id"] for body in app.bodies}) == 6
    assert events[-1]["bot_id"] and events[-1]["thread_ts"] == first.ts
    assert [reply.text for reply in slack.replies(first)] == ["answer"]


async def test_a_button_opens_a_modal_once_and_errors_keep_it_open(slack, app, client):
    ada = slack.add_person("Ada")
    await client.chat_postMessage(channel=slack.channel, text="hi", blocks=[actions("Edit")])
    clicked = await slack.click(ada, slack.state.messages[0], "Edit")
    trigger = clicked.payload["trigger_id"]
    await client.views_open(trigger_id=trigger, view=MODAL)
    assert await error_of(client.views_open(trigger_id=trigger, view=MODAL)) == (
        "exchanged_trigger_id"
    )
    await slack.settle()

    app.answer = {"response_action": "errors", "errors": {"field": "Too short"}}
    await slack.submit(ada, "x")
    assert ada in slack.state.modals
    app.answer = ""
    await slack.submit(ada, "longer")
    assert app.bodies[-1]["view"]["state"]["values"]["field"]["text"]["value"] == "longer"
    assert not slack.state.modals


async def test_a_command_answers_privately_five_times_and_its_trigger_expires(
    slack, app, client, clock
):
    ada = slack.add_person("Ada")
    app.answer = "Working"
    await slack.command(ada, "a & b", slack.add_channel("elsewhere", joined=False))
    [body] = app.bodies
    hook = AsyncWebhookClient(body["response_url"])
    hook.proxy = None
    statuses = [(await hook.send(text=f"reply {n}")).status_code for n in range(6)]
    clock.advance(seconds=4)

    assert body["text"] == "a & b"
    assert statuses == [200] * 5 + [404]
    assert [m.text for m in slack.ephemerals(ada)][:2] == ["Working", "reply 0"]
    opening = client.views_open(trigger_id=body["trigger_id"], view=MODAL)
    assert await error_of(opening) == "expired_trigger_id"


async def test_events_are_retried_over_http_and_survive_a_new_socket(slack, app):
    if app.transport == "http":
        app.status = 500
    await slack.courier.disconnect()
    await slack.say(slack.add_person("Ada"), "hello")
    assert len(app.bodies) == (4 if app.transport == "http" else 1)
    assert len({body["event_id"] for body in app.bodies}) == 1


async def test_a_dropped_post_is_stored_and_found_by_its_metadata(slack, client):
    slack.fail("chat.postMessage", "dropped")
    metadata = {"event_type": "reply", "event_payload": {"key": "k"}}
    with pytest.raises(aiohttp.ClientError):
        await client.chat_postMessage(channel=slack.channel, text="once", metadata=metadata)
    dotted = {**metadata, "event_type": "a.b"}
    await client.chat_postMessage(channel=slack.channel, text="dotted", metadata=dotted)

    asked = await client.conversations_history(channel=slack.channel, include_all_metadata=True)
    unasked = await client.conversations_history(channel=slack.channel)
    assert [message.get("metadata") for message in asked["messages"]] == [None, metadata]
    assert "metadata" not in unasked["messages"][1]


async def test_a_rate_limit_says_how_long_to_wait_and_stores_nothing(slack, client):
    slack.fail("chat.postMessage", "ratelimited", retry_after=7)
    with pytest.raises(SlackApiError) as raised:
        await client.chat_postMessage(channel=slack.channel, text="hi")
    assert raised.value.response.status_code == 429
    assert raised.value.response.headers["Retry-After"] == "7"
    assert not slack.state.messages


@pytest.mark.parametrize(
    "blocks",
    [
        [{"type": "divider"}] * 51,
        [{"type": "marquee"}],
        [section("")],
        [section("x" * 3001)],
        [{"type": "section", "fields": [plain("x" * 2001)]}],
        [{"type": "header", "text": plain("x" * 151)}],
        [{"type": "context", "elements": [plain("x")] * 11}],
        [{"type": "divider", "block_id": "same"}] * 2,
        [actions("Same", "Same")],
        [actions("x" * 76)],
        [actions("Go", value="x" * 2001)],
        [{"type": "rich_text", "elements": [{"type": "text", "text": "bare"}]}],
        [{"type": "table", "rows": [[{"type": "raw_text", "text": ""}]]}],
    ],
)
async def test_blocks_past_a_limit_reject_the_message(slack, client, blocks):
    posting = client.chat_postMessage(channel=slack.channel, text="hi", blocks=blocks)
    assert await error_of(posting) == "invalid_blocks"


async def test_an_update_takes_less_text_than_a_post(slack, client):
    blocks = [section("x" * 3000), actions("x" * 75)]
    posted = await client.chat_postMessage(channel=slack.channel, text="x" * 5000, blocks=blocks)
    updating = client.chat_update(channel=slack.channel, ts=posted["ts"], text="é" * 2001)
    assert await error_of(updating) == "msg_too_long"


async def test_a_file_is_shared_in_its_thread(slack, client):
    root = await client.chat_postMessage(channel=slack.channel, text="report")
    await client.files_upload_v2(
        channel=slack.channel, thread_ts=root["ts"], content=b"PNG", filename="a.png"
    )
    [share] = slack.replies(slack.state.messages[0])
    assert slack.state.files[share.extra["files"][0]["id"]].content == b"PNG"


async def test_each_kind_of_person_shows_as_it_does_in_slack(slack, client):
    async def info(kind):
        user = slack.add_person(kind, f"{kind}@example.com", kind)
        return (await client.users_info(user=user))["user"]

    assert (await info("guest"))["is_restricted"]
    assert (await info("bot"))["is_bot"]
    assert (await info("deactivated"))["deleted"]
    assert (await info("external"))["team_id"] != (await client.auth_test())["team_id"]
    assert (await client.users_lookupByEmail(email="Guest@example.com"))["user"]["name"] == "guest"
    lookup = client.users_lookupByEmail(email="deactivated@example.com")
    assert await error_of(lookup) == "users_not_found"


async def test_a_manifest_limits_scopes_and_events():
    manifest = {
        "oauth_config": {"scopes": {"bot": ["chat:write"]}},
        "settings": {"event_subscriptions": {"bot_events": ["app_mention"]}},
    }
    async with Workspace(manifest=manifest) as slack:
        client = client_of(slack)
        await client.chat_postMessage(channel=slack.channel, text="hi")
        await slack.settle()
        assert slack.courier.deliveries == []
        history = client.conversations_history(channel=slack.channel)
        assert await error_of(history) == "missing_scope"
        client.token = "xoxb-wrong"
        assert await error_of(client.auth_test()) == "invalid_auth"


def test_typed_text_is_encoded_as_slack_does():
    slack = Workspace()
    assert slack.encode("@Mycelium a<b & @nobody a@example.com https://example.com/x") == (
        f"<@{slack.bot_user}> a&lt;b &amp; @nobody "
        "<mailto:a@example.com|a@example.com> <https://example.com/x>"
    )
