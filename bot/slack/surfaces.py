"""The ways in that are no message to the bot: a link, a message's menu, and the assistant pane."""

from bot.slack.api import Identity, Json
from bot.slack.requests import Kind, Place, Request
from bot.slack.text import readable
from core.domain.conversation import MAX_QUESTION_CHARS

INVESTIGATE = "investigate"  # the shortcut's `callback_id` in the manifest


def request_in(body: Json, me: Identity) -> tuple[str, Request] | None:
    """With the key of its job."""
    event = body.get("event") or {}
    match event.get("type") or body.get("type"):
        case "link_shared" if _may_preview(event, me):
            links = "\n".join(link["url"] for link in event["links"])
            place, ts = Place(event["channel"]), event["message_ts"]
            is_external = bool(body.get("is_ext_shared_channel"))
            request = Request(Kind.LINKS, event["user"], place, ts, links, is_external=is_external)
            return f"links:{body['event_id']}", request
        case "app_home_opened" if event.get("tab") == "messages":
            request = Request(Kind.PANE, event["user"], Place(event["channel"]))
            return f"pane:{body['event_id']}", request
        case "message_action" if body.get("callback_id") == INVESTIGATE:
            message = body["message"]
            request = Request(
                Kind.SHORTCUT,
                body["user"]["id"],
                Place(body["channel"]["id"], message.get("thread_ts", "")),
                message["ts"],
                text=readable(message)[:MAX_QUESTION_CHARS],
                response_url=body["response_url"],
            )
            return f"shortcut:{body['trigger_id']}", request
    return None


def _may_preview(event: Json, me: Identity) -> bool:
    """Not in a draft, nor between other people: there the bot cannot see who will read it."""
    is_posted = event.get("source") != "composer" and event.get("user") not in (None, me.user_id)
    is_others = event.get("channel", "").startswith("D") and not event.get("is_bot_user_member")
    return is_posted and not is_others
