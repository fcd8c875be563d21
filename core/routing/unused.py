"""The words of a question that no request accounts for, and that may change its meaning."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from core.domain.conversation import Answer, Route
from core.domain.layout import above_buttons, paragraph, shown_text
from core.domain.phrases import listed, quoted, words_of
from core.matching.terms import stem, stems
from core.routing.clauses import Message
from core.routing.intents import CHATTER, LIST, Ask
from core.routing.language import language, says
from core.routing.reading import Reading
from core.routing.slots import is_sure
from core.routing.spans import sought_words


def unused_words(message: Message, asks: Sequence[Ask], used: Collection[str]) -> tuple[str, ...]:
    """Negations, names, and words foreign to the request. What precedes it is background."""
    known, answered = language(), {ask.clause.masked for ask in asks}
    asking = [c for c in message.clauses if c.masked in answered or says("request", c.masked)]
    labels = {CHATTER, *(ask.label for ask in asks)}
    first = message.clauses.index(asking[0]) if asking else 0
    asking += [c for c in message.clauses[first:] if c.is_named and c not in asking]
    unused: list[str] = []
    for clause in asking or message.clauses:
        words = clause.wording.outline.split()
        if not any(ask.confidence == 1 and ask.clause.masked == clause.masked for ask in asks):
            # In "who do I call if X is not there", the negation is part of a supposition.
            main = words[
                : next(
                    (n for n, w in enumerate(words) if w in known.words["supposing"] and n), None
                )
            ]
            unused += [word for word in main if word in known.negations]
        if not clause.spans or LIST in labels:  # in a list, any word may be a filter
            foreign = (w for w in words if w.isalpha() and w.islower())
            unused += [word for word in foreign if not known.belongs(word, labels)]
        if clause.spans:
            unused += sought_words(clause.spans).split()
            names = [slot.mention for slot in clause.slots if is_sure(slot, clause.spans)]
        else:
            names = [*(slot.mention for slot in clause.slots), *clause.mentions]
        unused += [m.name.text for m in names if m.name.weight]
    return tuple(text for text in dict.fromkeys(unused) if not set(words_of(text)) <= set(used))


def accounted(answer: Answer, reading: Reading) -> Answer:
    """With the reading's notes, and with the words that neither it nor the answer used."""
    shown = set(map(stem, words_of(shown_text(answer.body)))) if reading.unused else set()
    unused = [w for w in reading.unused if w in language().negations or not stems(w) <= shown]
    notes = reading.notes
    if unused and answer.route is Route.LOOKUP:
        words = listed([quoted(word, 40) for word in unused], 4)
        notes += (
            paragraph(f"I did not use {words} from your question, so this may not answer it."),
        )
    hedged = answer.hedged or reading.is_guess or len(notes) > len(reading.notes)
    return replace(
        answer,
        body=(*answer.body, *notes) if answer.report else above_buttons(answer.body, notes),
        hedged=hedged,
    )
