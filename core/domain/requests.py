"""Everything that can be asked of Mycelium. Words, buttons and tools all become these.

An `asset` is a URN. A field that is `_unsent` is known only while a message is being answered.
A model reads the docstrings and the fields' descriptions of the requests that are its tools.
"""

from contextlib import suppress
from datetime import datetime, time
from enum import StrEnum
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from core.domain.conversation import Utterance
from core.domain.failure import Failure
from core.domain.layout import Action, Button
from core.domain.report import Concern
from core.domain.urns import Kind, Urn
from core.domain.writes import Priority


def _unsent(default: Any) -> Any:
    return Field(default, exclude=True)


class Request(BaseModel):
    # Posted buttons hold these names for ever, so none may change.
    model_config = ConfigDict(
        frozen=True,
        defer_build=True,  # a command uses one or two of them
        populate_by_name=True,
        alias_generator=lambda name: "urn" if name == "asset" else name,
    )
    wire: ClassVar[str] = ""  # its name on a button, which may end in its `{verb}`

    @property
    def action(self) -> Action:
        fields = self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        name = self.wire.format(verb=fields.pop("verb", ""))
        return Action(name, {key: str(1 if v is True else v) for key, v in fields.items()})

    def button(self, label: str, style: Literal["", "primary", "danger"] = "") -> Button:
        return Button(label, self.action, style)


def request_of(action: Action) -> Request | None:
    """None for a button that no release has made."""
    feature, _, verb = action.name.partition(".")
    carried = {model.wire: model for model in Request.__subclasses__() if model.wire}
    if model := carried.get(action.name) or carried.get(f"{feature}.{{verb}}"):
        with suppress(ValidationError):
            return model.model_validate({**action.args, "verb": verb})
    return None


class Intent(StrEnum):
    """The lookups that routing has a rule for. Any other is known only by its recipe."""

    OWNER = "owner"
    OWNED_BY = "owned_by"  # the asset is a person or a team
    DESCRIPTION = "description"
    COLUMNS = "columns"
    COLUMN = "column"
    COLUMN_SEARCH = "column_search"  # `topic` is the column's name
    UPSTREAM = "upstream"
    DOWNSTREAM = "downstream"
    PATH = "path"  # from the asset to `other`, in either direction
    FRESHNESS = "freshness"
    HEALTH = "health"
    LABELS = "labels"
    LABELLED = "labelled"  # the asset is a tag or a term
    DEFINITION = "definition"
    GROUPING = "grouping"
    USAGE = "usage"
    PROPERTIES = "properties"
    SQL = "sql"
    DOCUMENTS = "documents"
    SEARCH = "search"
    PREFERRED = "preferred"
    COMPARE = "compare"  # the asset with `other`
    JOIN = "join"
    CALCULATION = "calculation"
    KEYS = "keys"
    TESTS = "tests"
    FIGURE = "figure"  # this and the next are declined
    ACTION = "action"
    CARD = "card"  # the asset is clear and the question is not


class Lookup(Request):
    """A question that the catalogue answers at once, about an asset or else a topic."""

    wire = "ask.lookup"
    intent: str
    asset: Urn = ""
    column: str = Field(
        default="", description="as typed or corrected; the asset may turn out not to have it"
    )
    other: Urn = ""
    topic: str = Field(default="", description="beside an asset, words that may narrow the answer")
    kind: Kind | None = Field(default=None, description="of what is searched for")
    expanded: bool = False
    phrase: str = _unsent("")  # the topic as it was typed, with its small words
    is_paged: bool = _unsent(False)  # its reader takes a long text a page at a time
    platform: str = _unsent("")  # where the question chose one twin, its values come first
    copies: tuple[Urn, ...] = _unsent(())  # of the same name, along its lineage
    other_copies: tuple[Urn, ...] = _unsent(())
    aspects: frozenset[str] = _unsent(frozenset())  # what to lead with, such as "sla"
    words: frozenset[str] = _unsent(frozenset())  # to be matched with the catalogue's own
    alternatives: tuple[str, ...] = _unsent(())  # where the intent is a guess


class ListAssets(Request):
    """Counts, lists or ranks the assets that pass every filter."""

    wire = "ask.list"
    kind: Kind | None = None
    having: str = ""  # the URNs of tags, terms, domains and owners, a line each
    lacking: str = ""
    traits: str = ""  # names in `lookups.traits.TRAITS`, with spaces between them
    without: str = Field(default="", description="those that it must lack")
    platform: str = ""
    place: str = Field(default="", description="a schema or a database")
    topic: str = Field(default="", description="words of its name")
    failing: bool = False
    rank: Literal["", "columns", "tests", "use", "readers", "inputs", "rows", "changed"] = ""
    fewest: bool = False
    expanded: bool = False


class Investigate(Request):
    """Finds where a fault in an asset began."""

    wire = "ask.investigate"
    asset: Urn = Field(min_length=1)
    concern: Concern = Concern.WRONG
    column: str = ""
    afresh: bool = False  # never from memory
    question: str = _unsent("")
    excluded: frozenset[Urn] = _unsent(frozenset())
    leads: tuple[Urn, ...] = _unsent(())
    failure: Failure | None = _unsent(None)
    is_guess: bool = _unsent(False)  # that a fault was being reported
    others: tuple["Investigate", ...] = _unsent(())  # a log's further failures
    otherwise: Lookup | None = _unsent(None)  # what may explain it, where no cause is found


View = Literal[
    "details", "explain", "affected", "summary", "timeline", "next", "checked", "contacts"
]


class ShowReport(Request):
    """One side of a report that was given."""

    wire = "report.{verb}"
    verb: View
    report: str
    asset: Urn = ""  # whose standing is to be explained


class ListUnanswered(Request):
    wire = "unanswered.list"


class Reread(Request):
    """Words to be read again, once a person has chosen which asset they meant."""

    wire = "ask.{verb}"
    verb: Literal["choose", "text"]
    asset: Urn = ""
    text: str | None = None  # None where it was too long for a button, and waits in the thread
    investigate: bool = False


class ThinkHarder(Request):
    """A question for the model, whose first answer was not enough."""

    wire = "ask.think"
    text: str
    asset: Urn = ""
    report: str = ""
    kept: str = ""  # the key of the model's own earlier answer, which is then dropped


class Remember(Request):
    asset: Urn
    claim: str
    column: str = ""
    mentions: tuple[Urn, ...] = ()


class TeachCause(Request):
    """What a person knows to have been the real cause of a report's fault."""

    report: str
    text: str
    named: tuple[Urn, ...] = ()  # in the order of the text


class Forget(Request):
    """One finding: by its id, or by its asset and some of its words."""

    wire = "memory.forget"
    id: str = ""
    asset: Urn = ""
    text: str = ""


class OwnWords(Request):
    """Lists what the asker has taught, or shares or erases one such finding."""

    wire = "words.{verb}"
    verb: Literal["list", "share", "erase"]
    id: str = ""


class Recall(Request):
    """The newest findings about an asset, each re-checked against the catalogue."""

    asset: Urn
    moment: datetime | None = None  # what was believed then


class Review(Request):
    """Settles a claim that is held; with no id, lists those that wait."""

    wire = "memory.review"
    id: str = ""
    keep: str = ""
    against: str = ""


class Vote(Request):
    wire = "memory.{verb}"
    verb: Literal["right", "wrong"]
    report: str


class ProposeDescription(Request):
    """Proposes a description for an asset or one of its columns. A person must approve it."""

    asset: Urn
    text: str
    column: str = ""
    manner: Literal["replace", "append", "draft"] = "replace"
    remark: str = ""  # for the card, such as a corrected name


class ProposeIncident(Request):
    asset: Urn
    text: str = ""
    remark: str = ""
    priority: Priority = ""


class ProposeColumnDescriptions(Request):
    """Proposes descriptions for all of a table's columns that have none."""

    wire = "proposal.columns"
    asset: Urn
    remark: str = _unsent("")


class ProposeLabels(Request):
    """Proposes owners, tags, glossary terms or a domain, for an asset or one of its columns."""

    wire = "proposal.labels"
    asset: Urn
    column: str = ""
    add: str = ""  # URNs, a line each
    remove: str = ""
    role: str = ""  # of a new owner, such as "business_owner"
    takes_over: bool = False  # new owners replace the present ones
    remark: str = _unsent("")

    @property
    def added(self) -> list[Urn]:
        return list(dict.fromkeys(self.add.splitlines()))

    @property
    def removed(self) -> list[Urn]:
        return list(dict.fromkeys(self.remove.splitlines()))


class ProposeDeprecation(Request):
    wire = "proposal.deprecate"
    asset: Urn
    deprecated: bool = True
    text: str = ""
    successor: Urn = ""
    remark: str = _unsent("")


class ProposeResolution(Request):
    wire = "proposal.resolve"
    asset: Urn
    text: str = ""
    incident: Urn = ""
    remark: str = _unsent("")


class ProposeReport(Request):
    """Proposes a report as a document. A person must approve it."""

    report_id: str


class ProposeHotPaths(Request):
    """Proposes the most travelled lineage paths as a document. A person must approve it."""


class Save(Request):
    """Proposes something from the thread as a document. "any" is a new report, else the thread."""

    what: Literal["fact", "report", "thread", "any"]
    said: tuple[Utterance, ...] = ()
    assets: tuple[Urn, ...] = ()  # those that the thread discusses, the main one first


class ListProposals(Request):
    wire = "proposal.pending"


Decision = Literal["approve", "reject", "undo", "edit", "renew", "view", "show"]


class Decide(Request):
    """What a person does with a proposal."""

    wire = "proposal.{verb}"
    verb: Decision
    id: str
    text: str = ""
    page: int = 1


Whose = Literal["", "me", "channel"]  # empty: either's


class Subscribe(Request):
    wire = "subscription.add"
    asset: Urn
    events: str  # names in `subscriptions.events.EVENTS`, with spaces between them
    column: str = ""
    for_channel: bool = False
    directly: bool = False  # by direct message, and never in the thread
    others: tuple[Urn, ...] = _unsent(())


class SubscribeToDigest(Request):
    """What is left out stays as it was, or else is nine each morning where the asker lives."""

    wire = "subscription.digest"
    asset: Urn = ""  # a domain, a team or a label; empty for the whole catalogue
    at: time | None = None
    zone: str = ""
    days: str = ""  # digits, from 0 for Monday
    for_channel: bool = False
    is_move: bool = False  # so with no asset, it means the one digest that there is


class Unsubscribe(Request):
    wire = "subscription.stop"
    asset: Urn = ""  # "*" for a digest of the whole catalogue
    events: str = ""  # or "digest"; empty for all
    whose: Whose = ""
    everything: bool = False


class ListSubscriptions(Request):
    wire = "subscription.list"
    whose: Whose = ""


SubscriptionRequest = Subscribe | SubscribeToDigest | Unsubscribe | ListSubscriptions
MemoryRequest = Remember | TeachCause | Forget | OwnWords | Recall | Review | Vote
ChangeRequest = (
    ProposeDescription
    | ProposeColumnDescriptions
    | ProposeLabels
    | ProposeDeprecation
    | ProposeIncident
    | ProposeResolution
    | ProposeReport
    | ProposeHotPaths
    | Save
)
WriteRequest = ChangeRequest | ListProposals | Decide
