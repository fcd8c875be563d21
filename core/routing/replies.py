"""What the router itself says: help, "which one?" and "not found"."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from core.domain import urns
from core.domain.assets import Asset
from core.domain.conversation import Answer, Route
from core.domain.layout import (
    Bullets,
    Buttons,
    Code,
    EntityLink,
    Layout,
    Line,
    Strong,
    note,
    paragraph,
)
from core.domain.phrases import shortened
from core.domain.requests import Intent, Lookup, Reread
from core.domain.thread import Pending
from core.lookups.recipes import recipes
from core.routing.names import key_of, places_of, words_of
from core.routing.namesakes import teams_of
from core.routing.reading import Subject
from core.turn import Turn

_OPTIONS = 5
_NEAR_A_COMPLAINT = {
    Intent.HEALTH,
    Intent.FRESHNESS,
    Intent.USAGE,
    Intent.UPSTREAM,
    Intent.DOWNSTREAM,
    Intent.OWNER,
    Intent.DESCRIPTION,
}
_BUTTON_CHARS = 1500  # of its URN and question; a longer question waits in the thread's context
_EXAMPLES = {
    "Look up": [
        "who owns <table>?",
        "what does <table>.<column> mean?",
        "what breaks if I drop <table>.<column>?",
        "when was <table> last updated?",
        "which tables have PII?",
        "find tables about <topic>",
    ],
    "Investigate": [
        "why is <dashboard> stale?",
        "what changed in <table>?",
        "can I trust <table>?",
    ],
    "Subscribe": ["tell me when <table> is fresh", "post a morning digest of <domain>"],
    "Teach me": ["remember: <fact>", "what do we know about <table>?"],
    "Your own words": ["what have I taught you?", "share that", "erase that"],
    "Propose a change": [
        "set the description of <table> to: <text>",
        "make <person> an owner of <table>",
        "tag <table> as <tag>",
        "deprecate <table>: <why>",
    ],
}


def help_answer(is_puzzled: bool = False) -> Answer:
    opening = "I answer questions about the data in DataHub, and find where a fault began."
    items: list[Line] = []
    for title, examples in _EXAMPLES.items():
        spans = [span for example in examples for span in (" · ", Code(example))]
        items.append((Strong(title), ": ", *spans[1:]))
    body = (
        paragraph(f"I did not understand that. {opening}" if is_puzzled else opening),
        Bullets(tuple(items)),
        note(
            "Mention me under an alert and I will investigate it. In a thread, follow up with no "
            "mention (“and who owns it?”) or say “leave this thread”. Bahasa Indonesia works too."
        ),
    )
    return Answer(Route.HELP, body)


def which_asset(is_under_alert: bool) -> Answer:
    opening = "I found no asset from the catalogue in this thread's first message. "
    ask = "Which table, dashboard or job do you mean? Give its name or paste its DataHub link."
    return Answer(Route.CLARIFY, (paragraph(opening + ask if is_under_alert else ask),))


def clarify(turn: Turn, opening: Line, assets: Sequence[Asset], is_crowded: bool = False) -> Answer:
    hint = "Press a button, or reply with a number or a word that tells them apart."
    if len(assets) > _OPTIONS or is_crowded:
        hint += " For one that is not listed, ask again with its schema or platform."
    offer = _offer(turn, Route.CLARIFY, opening, assets)
    return replace(offer, body=(*offer.body, note(hint)))


def not_found(turn: Turn, typed: str, near: Sequence[Asset], where: str = "") -> Answer:
    opening = (
        "I found nothing called ",
        Code(shortened(typed, 200)),
        f" {where or 'in the catalogue'}.",
    )
    if near:
        return _offer(turn, Route.NOT_FOUND, (*opening, " Did you mean:"), near)
    remedy = note(
        "Check the spelling, paste its DataHub link, or ask me to “find tables about” it."
    )
    return Answer(Route.NOT_FOUND, (paragraph(*opening), remedy))


def _offer(turn: Turn, route: Route, opening: Line, assets: Sequence[Asset]) -> Answer:
    question, shown = turn.question, assets[:_OPTIONS]
    options = {asset.urn: _words_for(asset) for asset in shown}
    labels = [f"{asset.name} ({asset.sort})" for asset in shown]
    repeated = {label for label, count in Counter(labels).items() if count > 1}
    buttons = []
    for number, (asset, label) in enumerate(zip(shown, labels, strict=True), 1):
        words = question.text if len(ascii(question.text + asset.urn)) <= _BUTTON_CHARS else None
        choice = Reread(
            verb="choose", asset=asset.urn, text=words, investigate=question.investigate
        )
        text = f"{number}. {_address(asset)[-60:]}" if label in repeated else label
        buttons.append(choice.button(shortened(text, 70)))
    items = tuple(_described(asset) for asset in shown)
    listed = Bullets(items, total=len(assets), numbered=True)
    body = (paragraph(*opening), listed, Buttons(tuple(buttons)))
    return Answer(route, body, pending=Pending(question.text, options, question.investigate))


def _address(asset: Asset) -> str:
    if asset.kind is urns.Kind.DATASET:
        return asset.main.qualified_name or urns.id_of(asset.urn)
    return f"{asset.main.parent.name} / {asset.name}" if asset.main.parent else asset.name


def _described(asset: Asset) -> Line:
    facts = [asset.sort, *([env] if (env := urns.env_of(asset.urn)) not in ("", "PROD") else [])]
    facts += [_address(asset)] if _address(asset) != asset.name else []
    facts += [f"owned by {asset.owners[0].name}"] if asset.owners else []
    return EntityLink(asset.name, asset.urn), f": {', '.join(facts)}"


def _words_for(asset: Asset) -> list[str]:
    titles = [asset.name, asset.sort, _address(asset), *(owner.name for owner in asset.owners)]
    words = {word for title in titles for word in (key_of(title), *words_of(title))}
    return sorted(words | places_of(asset) | teams_of(asset))


def guessed_complaint(subject: Subject, runners_up: Sequence[str]) -> Layout:
    likeliest = dict.fromkeys([*runners_up, Intent.HEALTH, Intent.DESCRIPTION])
    intents = [label for label in likeliest if label in _NEAR_A_COMPLAINT][:3]
    buttons = tuple(
        Lookup(intent=intent, asset=subject.asset.urn, column=subject.column).button(
            recipes()[intent].label
        )
        for intent in intents
    )
    guess = note("I guessed that you were reporting a fault. If not, pick one, or ask again.")
    return guess, Buttons(buttons)
