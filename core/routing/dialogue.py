"""The parts of a conversation that are not questions: leaving, and answering "which one?"."""

from dataclasses import replace

from core.domain.conversation import SILENCE, Answer, Route, reply
from core.domain.thread import Pending
from core.domain.urns import Urn
from core.routing.clauses import Message
from core.routing.intents import nominees, says
from core.routing.language import ENVIRONMENTS, PLATFORMS, language
from core.routing.names import key_of
from core.routing.replies import CHOOSE
from core.routing.tokens import Shape, tokenize
from core.turn import Turn

_SHORT_REPLY_CHARS = 120


def prepare(turn: Turn) -> Answer | None:
    question, context = turn.question, turn.context
    if question.action and question.action.name == CHOOSE:
        return _choose(turn, question.action.args.get("urn", ""))
    if question.action and question.action.name == "ask.text":
        text = question.action.args.get("text", "")
        turn.question = replace(question, text=text, action=None, addressed=True)
    if question.action:
        return None
    if context.has_left and not question.addressed:
        return SILENCE
    context.has_left = False
    if len(question.text) > _SHORT_REPLY_CHARS:
        return None
    said = Message(tokenize(question.text), []).plain()
    if question.thread and says("leave", said):
        context.has_left, context.pending = True, None
        return reply(Route.HELP, "I will stay out of this thread until someone mentions me.")
    if context.pending and (urn := _picked(question.text, said, context.pending)):
        return _choose(turn, urn)
    return None


def _choose(turn: Turn, urn: Urn) -> Answer | None:
    question, pending = turn.question, turn.context.pending
    args = question.action.args if question.action else {}
    if "text" in args:
        text, investigate = args["text"], "investigate" in args
    elif pending and urn in pending.options:
        text, investigate = pending.text, pending.investigate
    else:
        return reply(Route.CLARIFY, "I no longer have that question. Ask it again.", private=True)
    turn.context.pending = None
    turn.question = replace(
        question, text=text, subject=urn, action=None, addressed=True, investigate=investigate
    )
    return None


def _picked(text: str, said: str, pending: Pending) -> Urn | None:
    known, offered = language(), list(pending.options)
    if len(offered) == 1 and says("yes", said):
        return offered[0]
    if set(nominees(said)) - {"again"}:
        return None
    words = [t.word for t in tokenize(text) if t.shape is not Shape.MARK]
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
    return fits[0] if len(fits) == 1 and not says("no", said) else None
