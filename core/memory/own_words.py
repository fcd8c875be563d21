"""What an author can do with their own words: list them, share them, erase them."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from core.domain.assets import Asset
from core.domain.conversation import Answer, Route, reply
from core.domain.errors import InputError
from core.domain.layout import Layout, link, note, paragraph
from core.domain.people import Person
from core.domain.phrases import ago, counted
from core.domain.requests import OwnWords
from core.memory.findings import Decision, Finding, Operation, Source, State, finding_id
from core.memory.ledger import OPERATOR, Ledger, with_ledger
from core.memory.resolver import compare_held_again
from core.memory.statements.comparing import Comparer
from core.memory.teaching import learn, told
from core.memory.wording import authors_buttons
from core.store.database import Database
from core.store.jobs import erase_words
from core.turn import Turn

Eraser = Callable[[Turn, Finding], Awaitable[None]]
ERASED = "[erased by its author]"
_SHOWN = 7
_IN_USE = (State.LIVE, State.HELD)


async def own_words(
    db: Database, turn: Turn, person: Person, request: OwnWords, erase: Eraser
) -> Answer:
    if request.verb == "list":
        return await _listed(db, turn, person)
    finding = await with_ledger(db, lambda ledger: ledger.get(request.id), OPERATOR)
    # The same refusal whether or not it exists: that too may be private.
    if not finding or finding.source.key != Source.of(person).key:
        raise InputError(
            f"Only its author can {request.verb} a fact. Say “what have I taught you” for yours."
        )
    urn = finding.subject.urn
    asset = Asset.of((await turn.catalog.get([urn]))[urn])
    if request.verb == "share":
        return await _share(db, turn, finding, asset)
    if finding.claim != ERASED:
        # First, since a retry needs the words in order to find them.
        for copy in await with_ledger(db, lambda held: _copies(held, finding, asset), OPERATOR):
            await erase(turn, copy)
        await with_ledger(db, lambda ledger: _erase(ledger, finding, asset, turn, person), OPERATOR)
    return reply(
        Route.MEMORY,
        "Erased from my memory, its history, and proposals that were not written. Messages in"
        " Slack, the audit log and anything that was written to DataHub are not changed.",
        private=True,
    )


async def _listed(db: Database, turn: Turn, person: Person) -> Answer:
    """The private ones first, since only their author can find them."""
    where = "author = ? AND state IN (?, ?) ORDER BY audience = '', seq DESC"
    own = await with_ledger(db, lambda held: held.select(where, [person.id, *_IN_USE]), OPERATOR)
    if not own:
        return reply(Route.MEMORY, "You have taught me nothing that I still hold.", private=True)
    shown = f" These are {_SHOWN}; “erase <id>” takes any other." if len(own) > _SHOWN else ""
    body: Layout = (paragraph(f"You have taught me {counted(len(own), 'thing')}.{shown}"),)
    for finding in own[:_SHOWN]:
        where = "in private" if finding.audience else "for everyone"
        said = f", {ago(finding.created_at, turn.now)}, {where}: “{finding.claim}”"
        body += (paragraph(link(finding.subject), said), authors_buttons(finding))
    return Answer(Route.MEMORY, body, private=True)


async def _share(db: Database, turn: Turn, private: Finding, asset: Asset) -> Answer:
    """Says it again in public, where it meets the facts that it could not be compared with."""
    shared_id = finding_id("shared", private.id)
    if not private.audience:
        raise InputError("Everyone can see that already.")
    is_retry = private.state is State.SUPERSEDED and await with_ledger(
        db, lambda ledger: bool(ledger.decided(shared_id))
    )
    if private.state not in _IN_USE and not is_retry:
        raise InputError("I no longer hold that, so there is nothing to share.")
    grounds = await with_ledger(db, lambda ledger: ledger.grounds([private.id])[private.id])
    public = replace(private, id=shared_id, audience="", thread="", permalink="", clashes=())
    public = replace(public, created_at=turn.now, valid_from=None, state=State.LIVE, is_repeat=True)
    outcome = await learn(db, turn, public, asset, grounds)

    def close(ledger: Ledger) -> None:
        if (current := ledger.get_locked(private.id)) and current.state in _IN_USE:
            current = replace(current, successor=outcome.finding.id)
            ledger.retire(current, State.SUPERSEDED, turn.now, private.author, "shared")
            compare_held_again(ledger, Comparer(asset, turn.meanings))

    await with_ledger(db, close, OPERATOR)
    body = (*told(turn, outcome, asset), note("Shared with everyone, with no link to this place."))
    return Answer(Route.MEMORY, body, (asset.urn,), taught=outcome.finding.id)


def _copies(ledger: Ledger, finding: Finding, asset: Asset) -> list[Finding]:
    about = ledger.about(list({finding.subject.urn, *asset.urns}))
    return [f for f in about if (f.source.key, f.claim) == (finding.source.key, finding.claim)]


def _erase(ledger: Ledger, finding: Finding, asset: Asset, turn: Turn, author: Person) -> None:
    """The words go wherever they were copied. That something was said, and when, stays."""
    ledger.lock(finding.subject.urn)
    now = turn.now
    about = ledger.about(list({finding.subject.urn, *asset.urns}))
    copies = {copy.id for copy in _copies(ledger, finding, asset)}
    for each in about:
        if each.id in copies:
            blank = replace(each, claim=ERASED, permalink="", clashes=(), column="", origins=())
            ledger.save(replace(blank, state=State.FORGOTTEN, valid_to=each.valid_to or now))
            decision = Decision(Operation.RETIRE, each.id, "", each.author, "erased", now)
            ledger.log(f"erase {each.id}", decision)
        elif any(clash.finding_id in copies for clash in each.clashes):
            kept = tuple(clash for clash in each.clashes if clash.finding_id not in copies)
            ledger.save(replace(each, clashes=kept))
    ledger.tx.execute("DELETE FROM answers")  # a model may have put them in other words
    erase_words(ledger.tx, finding.claim, author.id)
    compare_held_again(ledger, Comparer(asset, turn.meanings))
