"""Replies to "which one?"."""

from dataclasses import replace

from core.domain.conversation import Answer, Question, Route, reply
from core.domain.requests import Reread
from core.domain.thread import Pending
from core.domain.urns import Urn
from core.routing.clauses import Message
from core.routing.language import ENVIRONMENTS, PLATFORMS, language, says
from core.routing.names import key_of
from core.routing.tokens import Shape, Token


def asked_again(question: Question, request: Reread, pending: Pending | None) -> Question | Answer:
    if request.text is not None:
        text, investigate = request.text, request.investigate
    elif pending and request.asset in pending.options:
        text, investigate = pending.text, pending.investigate
    else:
        return reply(Route.CLARIFY, "I no longer have that question. Ask it again.", private=True)
    subject = request.asset or None
    return replace(
        question, text=text, subject=subject, action=None, addressed=True, investigate=investigate
    )


def picked(tokens: list[Token], pending: Pending) -> Urn | None:
    known, offered = language(), list(pending.options)
    words = [token.word for token in tokens if token.shape is not Shape.MARK]
    if len(offered) == 1 and len(words) < 4 and says("yes", Message(tokens, []).plain()):
        return offered[0]
    if known.negations.intersection(words):
        return None
    numbers = [known.ordinals[word] for word in words if word in known.ordinals]
    idle = known.stop | known.copies | known.meaning | known.fillers
    keys = [key_of(PLATFORMS.get(w) or w) for w in words if w not in idle | known.ordinals.keys()]
    if len(numbers) == 1 and not keys:
        return offered[numbers[0] - 1] if numbers[0] <= len(offered) else None
    fits = []
    for urn, traits in pending.options.items():
        found = [k for k in keys if k in traits or ENVIRONMENTS.get(k, "").lower() in traits]
        if found and all(key in found or key in known.kinds for key in keys):
            fits.append(urn)
    return fits[0] if len(fits) == 1 else None
