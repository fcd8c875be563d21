"""A layout as a Slack message.

Text goes into `rich_text` and `plain_text` elements, which Slack never parses, so that nothing in
it can ping anyone or pose as a link. Only small print that holds a link needs mrkdwn.
"""

import html
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, assert_never

from blocks.fitting import fitted
from blocks.text import address_of, printable, remainder, to_text
from core.domain.layout import (
    Action,
    Bullets,
    Button,
    Buttons,
    Code,
    EntityLink,
    Heading,
    Layout,
    Line,
    Mention,
    Note,
    Open,
    Paragraph,
    Preformatted,
    Quote,
    Span,
    Strong,
    text_of,
    unfolded,
)
from core.domain.phrases import shortened

Json = dict[str, Any]
People = Mapping[str, str]  # Slack ids by email
NOBODY: People = MappingProxyType({})

MAX_TEXT = 3000
MAX_HEADER = 150
MAX_BUTTONS = 25
MAX_LABEL = 75
MAX_VALUE = 2000
MAX_FALLBACK_BYTES = 3800  # `chat.update` refuses more than 4,000


def to_message(layout: Layout, frontend: str = "", people: People = NOBODY) -> Json:
    """`text` is the whole answer too: notifications and screen readers use nothing else."""
    layout = fitted(layout)
    return {"text": _fallback(layout), "blocks": _Emitter(frontend, people).blocks(layout)}


def to_blocks(layout: Layout, frontend: str = "", people: People = NOBODY) -> list[Json]:
    return _Emitter(frontend, people).blocks(fitted(layout))


def action_of(pressed: Mapping[str, Any]) -> Action | None:
    """What one entry of an interaction's `actions` asks for; None if it is not a button of ours."""
    try:
        args = json.loads(pressed["value"])
        name = pressed["action_id"].partition("#")[0]
    except (KeyError, TypeError, ValueError, AttributeError):
        return None
    if isinstance(args, dict) and all(isinstance(value, str) for value in args.values()):
        return Action(name, args)
    return None


def _fallback(layout: Layout) -> str:
    encoded = html.escape(to_text(layout), quote=False).strip().encode()
    if len(encoded) <= MAX_FALLBACK_BYTES:
        return encoded.decode() or "…"
    return re.sub(r"&\w*$", "", encoded[:MAX_FALLBACK_BYTES].decode(errors="ignore")) + "…"


@dataclass(frozen=True)
class _Emitter:
    frontend: str
    people: People

    def blocks(self, layout: Layout) -> list[Json]:
        return [emitted for block in unfolded(layout) if (emitted := self._block(block))]

    def _block(self, block: Open) -> Json | None:
        match block:
            case Heading(text):
                title = _plain(text, MAX_HEADER)
                return title and {"type": "header", "text": title}
            case Paragraph(line):
                return _rich(self._part("section", line))
            case Quote(text):
                return _rich(self._part("quote", (text,)))
            case Preformatted(text):
                return _rich(self._part("preformatted", (text,)))
            case Bullets():
                return self._bullets(block)
            case Note(line):
                small = self._small_print(line)
                return small and {"type": "context", "elements": [small]}
            case Buttons(buttons):
                row = [b for n, button in enumerate(buttons) if (b := _button(button, n))]
                return {"type": "actions", "elements": row[:MAX_BUTTONS]} if row else None
            case _:
                assert_never(block)

    def _bullets(self, bullets: Bullets) -> Json | None:
        items = [part for item in bullets.items if (part := self._part("section", item))]
        style = "ordered" if bullets.numbered else "bullet"
        return _rich(
            self._part("section", (Strong(bullets.title),)),
            {"type": "rich_text_list", "style": style, "elements": items} if items else None,
            self._part("section", (remainder(bullets),)),
        )

    def _part(self, kind: str, line: Line) -> Json | None:
        elements = [element for span in line for element in self._elements(span)]
        return {"type": f"rich_text_{kind}", "elements": elements} if elements else None

    def _elements(self, span: Span) -> list[Json]:
        if slack_id := self._slack_id(span):
            kind = "usergroup" if slack_id.startswith("S") else "user"
            return [{"type": kind, f"{kind}_id": slack_id}]
        element: Json = {"type": "text"}
        if url := address_of(span, self.frontend):
            element = {"type": "link", "url": url}
        elif isinstance(span, Strong | Code | EntityLink):
            element["style"] = {"bold" if isinstance(span, Strong) else "code": True}
        text = printable(text_of((span,)))
        return [element | {"text": text[i : i + MAX_TEXT]} for i in range(0, len(text), MAX_TEXT)]

    def _small_print(self, line: Line) -> Json | None:
        if any(self._slack_id(span) or address_of(span, self.frontend) for span in line):
            text = "".join(map(self._mrkdwn, line))
            if len(text) <= MAX_TEXT:
                return {"type": "mrkdwn", "text": text, "verbatim": True}
        return _plain(text_of(line), MAX_TEXT)

    def _mrkdwn(self, span: Span) -> str:
        if slack_id := self._slack_id(span):
            return f"<!subteam^{slack_id}>" if slack_id.startswith("S") else f"<@{slack_id}>"
        text = html.escape(printable(text_of((span,))), quote=False)
        url = address_of(span, self.frontend)
        return f"<{html.escape(url)}|{' '.join(text.split())}>" if url else text

    def _slack_id(self, span: Span) -> str:
        if not isinstance(span, Mention):
            return ""
        by_email = self.people.get(span.email) or self.people.get(span.email.casefold(), "")
        found = span.person_id or by_email
        return found if re.fullmatch(r"[UWS][A-Z0-9_]+", found) else ""


def _rich(*parts: Json | None) -> Json | None:
    elements = [part for part in parts if part]
    return {"type": "rich_text", "elements": elements} if elements else None


def _plain(text: str, limit: int) -> Json | None:
    words = shortened(printable(text).strip(), limit)
    return {"type": "plain_text", "text": words, "emoji": False} if words else None


def _button(button: Button, position: int) -> Json | None:
    label = _plain(button.label, MAX_LABEL)
    value = json.dumps(dict(button.action.args), separators=(",", ":"))
    if not label or len(value) > MAX_VALUE:
        return None
    # Slack wants action ids to differ within a row.
    action_id = f"{button.action.name}#{position}"
    element = {"type": "button", "text": label, "action_id": action_id, "value": value}
    return element | {"style": button.style} if button.style else element
