"""Slack's encoded text and nested blocks, turned back into what people wrote."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

_MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_MENTION = re.compile(r"<@(\w+)(?:\|[^<>]*)?>")
_ENTITY = re.compile("&(lt|gt|amp);")
_ENTITIES = {"lt": "<", "gt": ">", "amp": "&"}
_SCHEME = re.compile(r"(?:https?://|mailto:|tel:)", re.IGNORECASE)
_UNREADABLE = re.compile("[\x00\u200b\ufeff\ud800-\udfff]")
_WORDS = ("pretext", "title", "title_link", "text", "value", "url", "footer")
_CHILDREN = ("fields", "elements", "accessory", "blocks", "message_blocks", "message")


def mentioned(text: str) -> list[str]:
    return _MENTION.findall(text)


def first_addressee(text: str) -> str:
    """Whom the message begins by mentioning."""
    found = _MENTION.match(text.lstrip())
    return found[1] if found else ""


def without_mention(text: str, user_id: str) -> str:
    return re.sub(rf"<@{user_id}(?:\|[^<>]*)?>[,:]? ?", "", text).strip()


def decode(text: str, names: Mapping[str, str] | None = None) -> str:
    """A labelled link keeps its address, which may be all that names an asset."""

    def plain(markup: re.Match[str]) -> str:
        target, label = markup[1], markup[2] or ""
        if target[0] == "@":
            return "@" + ((names or {}).get(target[1:]) or label.lstrip("@") or target[1:])
        if target[0] == "#":
            return "#" + (label or target[1:])
        if target[0] == "!":
            return label or "@" + target[1:].rpartition("^")[2]
        if target.startswith("urn:") or not re.fullmatch(r"[a-zA-Z][\w+.-]*:\S+", target):
            return markup[0]  # not a link: an app sent these brackets unescaped
        if not label or label == target:
            return target.removeprefix("mailto:")
        is_automatic = _SCHEME.sub("", target, 1).rstrip("/") == label.rstrip("/")
        return label if is_automatic else f"{label} ({target})"

    text = _ENTITY.sub(lambda entity: _ENTITIES[entity[1]], _MARKUP.sub(plain, text))
    return clean(text)


def clean(text: str) -> str:
    return _UNREADABLE.sub("", text).replace("\xa0", " ")


def readable(message: Mapping[str, Any]) -> str:
    """Everything that a person can read in a message, with an empty line between its parts."""
    parts = [*_parts(message.get("blocks")), *_attached(message)]
    text = "\n".join(_pieces({**message, "blocks": None})).strip()
    is_repeated = any(text in part for part in parts)  # beside blocks, it is often their summary
    return "\n\n".join(filter(None, ["" if is_repeated else text, *parts]))


def forwarded(message: Mapping[str, Any]) -> str:
    """What a person passed on with their words. A link's preview is not that."""
    attachments = message.get("attachments") or ()
    shared = [each for each in attachments if each.get("is_share") or each.get("is_msg_unfurl")]
    return "\n\n".join(_attached({**message, "attachments": shared}))


def _attached(message: Mapping[str, Any]) -> list[str]:
    files = message.get("files")
    texts = map(_file, files if isinstance(files, list) else ())
    return [*_parts(message.get("attachments")), *filter(None, texts)]


def _file(file: Any) -> str:
    if not isinstance(file, Mapping):
        return ""
    body = _string(file, "plain_text") or _string(file, "preview_plain_text")
    if file.get("mode") == "email":
        return clean(f"{_string(file, 'subject') or _string(file, 'title')}\n{body}").strip()
    return clean(body or _string(file, "preview")).strip()


def _parts(nodes: Any) -> Iterator[str]:
    for node in nodes if isinstance(nodes, list) else ():
        pieces = filter(None, map(str.strip, _pieces(node)))
        if text := "\n".join(piece for piece, _ in groupby(pieces)):  # a forward says it twice
            yield f"{_colour(_string(node, 'color'))}\n{text}".lstrip()


def _colour(colour: str) -> str:
    """The bar beside an attachment may be all that tells a failure from a pass."""
    if not re.fullmatch(r"#?[0-9a-fA-F]{6}", colour):
        return {"danger": "🔴", "warning": "🟡", "good": "🟢"}.get(colour, "")
    red, green, blue = bytes.fromhex(colour.lstrip("#"))
    if red > 1.8 * max(green, blue):
        return "🔴"
    return "🟢" if green > 1.3 * max(red, blue) else ""


def _pieces(node: Any) -> Iterator[str]:
    if isinstance(node, list):
        for child in node:
            yield from _pieces(child)
    if not isinstance(node, Mapping):
        return
    kind = str(node.get("type"))
    if kind in ("rich_text_section", "rich_text_preformatted", "rich_text_quote"):
        elements = node.get("elements")
        yield clean("".join(map(_inline, elements if isinstance(elements, list) else ())))
    elif kind in ("plain_text", "raw_text", "mrkdwn", "markdown"):
        yield decode(_string(node, "text"))
    elif kind in ("button", "workflow_button"):
        yield clean(_string(node, "url"))  # its label and value are not about the data
    elif kind == "table" and isinstance(rows := node.get("rows"), list):
        yield from (" | ".join(_pieces(row)) for row in rows)
    elif _string(node, "title") and _string(node, "value"):
        yield decode(f"{node['title']}: {node['value']}")
    else:
        found = [decode(node[key]) for key in _WORDS if _string(node, key)]
        for key in (*_WORDS, *_CHILDREN):
            found += _pieces(node.get(key))
        yield from found if any(found) else [decode(_string(node, "fallback"))]


def _inline(element: Any) -> str:
    if not isinstance(element, Mapping):
        return ""
    text, url = _string(element, "text"), _string(element, "url")
    if element.get("type") == "emoji":  # the `:li:` of a URN can arrive as one
        return f":{_string(element, 'name')}:"
    if user := _string(element, "user_id"):
        return f"@{user}"
    if text and url and _SCHEME.sub("", url, 1) != text != url:
        return f"{text} ({url})"
    return text or url


def _string(node: Mapping[str, Any], key: str) -> str:
    value = node.get(key)
    return value if isinstance(value, str) else ""
