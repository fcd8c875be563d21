"""What to do about a diagnosis: whom to call, what to read, and what to try."""

import re
from collections.abc import Iterator

from core.domain.assets import Asset
from core.domain.conventions import Conventions
from core.domain.entities import Owner
from core.domain.phrases import listed, stems_of
from core.domain.report import Concern, Contact, Runbook
from core.domain.urns import Kind, Urn, kind_of
from core.health.signs import Nature
from core.investigation import tuning
from core.investigation.diagnosis import Diagnosis

_LEADING = 2  # the suspects that advice is given for
_RUNBOOK = re.compile(
    r"(?i)run.?book|play.?book|troubleshoot|on.?call|how to (fix|recover)|\bsop\b"
)


def contacts(diagnosis: Diagnosis, conventions: Conventions) -> tuple[Contact, ...]:
    """For each leading suspect its own people, or else those of the nearest asset below it."""
    found: dict[str, Contact] = {}
    for origin in diagnosis.origins[:_LEADING] or [diagnosis.graph.subject]:
        for urn in diagnosis.paths[origin]:
            reading = diagnosis.readings.get(urn)
            if people := list(_people(reading.asset, conventions))[:2] if reading else []:
                unowned = f"; {diagnosis.graph.ref(origin).name} has no owner on record"
                for owner, reason in people:
                    contact = Contact(owner, reason + ("" if urn == origin else unowned))
                    found.setdefault(owner.urn or owner.name, contact)
                break
    return tuple(found.values())


def _people(asset: Asset, conventions: Conventions) -> Iterator[tuple[Owner, str]]:
    for escalation in filter(None, map(conventions.escalation, asset.twins)):
        for value in escalation.values:
            person = value if isinstance(value, Owner) else _written_contact(str(value))
            yield person, f"escalation contact for {asset.name}"
        break
    for owner in sorted(asset.owners, key=lambda o: ("tech" not in o.role.casefold(), o.is_group)):
        yield owner, f"owns {asset.name}"


def _written_contact(text: str) -> Owner:
    return Owner("", text, text if re.fullmatch(r"[^@\s]+@[^@\s]+", text) else "")


def runbooks(diagnosis: Diagnosis) -> tuple[Runbook, ...]:
    """Those on the suspects, on their paths or on the subject; the closest in topic first."""
    leading = diagnosis.origins[:_LEADING]
    topics = [sign.rule.topics for urn in leading for sign in diagnosis.faults[urn]]
    names = [diagnosis.graph.ref(urn).name for urn in leading]
    wanted = stems_of(" ".join([diagnosis.case.text, *topics, *names]))
    on_paths = [urn for origin in diagnosis.origins for urn in diagnosis.paths[origin]]
    found: list[Runbook] = []
    for urn in dict.fromkeys([*leading, *on_paths, diagnosis.graph.subject]):
        for twin in diagnosis.readings[urn].asset.twins if urn in diagnosis.readings else ():
            found += [Runbook(document.title, urn=document.urn) for document in twin.documents]
            found += [Runbook(link.label or link.url, url=link.url) for link in twin.links]
    matching = [
        book
        for book in dict.fromkeys(found)
        if _RUNBOOK.search(f"{book.title} {book.url}")
        and not book.title.startswith("Investigation")
    ]
    fit = {book: len(stems_of(book.title) & wanted) for book in matching}
    # With a fault and no title that speaks of it, any runbook on the path may help.
    fitting = [book for book in matching if fit[book]] or (matching if leading else [])
    return tuple(sorted(fitting, key=lambda book: -fit[book]))


def next_steps(diagnosis: Diagnosis) -> tuple[str, ...]:
    graph, origins = diagnosis.graph, diagnosis.origins
    subject = graph.ref(graph.subject).name
    if not origins:
        if diagnosis.readings[graph.subject].asset.deprecation is not None:
            return (f"Use the replacement of {subject}, or ask its owner for one.",)
        if diagnosis.case.concern is Concern.TRUST:
            return ("Before a decision rests on it, compare one figure with its source.",)
        verb = "Query" if kind_of(graph.subject) is Kind.DATASET else "Open"
        confirm = f"{verb} {subject} to confirm the symptom, then look at recent code changes."
        if (trace := diagnosis.column_trace) and trace.is_recorded:
            feeding = [n.asset.name for u, n in graph.nodes.items() if u in trace.columns][1:]
            return confirm, f"{diagnosis.case.column} is shaped by {listed(feeding, 6)}."
        if diagnosis.case.column or verb == "Open":
            return (confirm,)
        return confirm, "If one column is wrong, name it, and I will follow its lineage."
    first = origins[0]
    steps = [_step(diagnosis, urn) for urn in origins[:_LEADING]]
    stops = [s.at for urn in origins for s in diagnosis.faults[urn][:1] if s.stops_data and s.at]
    together = max(
        (sum(abs(a - b) <= tuning.TOGETHER for b in stops) for a in stops[:2]), default=0
    )
    if together > 2:
        shared = "Look first for what they share, such as a scheduler or a credential."
        steps = [f"{together:,} suspects stopped at about the same time. {shared}", steps[0]]
    if first != graph.subject and diagnosis.chief_sign(first).rule.nature is not Nature.RATING:
        end = f"the end of {subject}" if kind_of(graph.subject) is Kind.FLOW else subject
        steps.append(f"Then rerun everything from there to {end}, and say “check again”.")
    return tuple(steps)


def _step(diagnosis: Diagnosis, urn: Urn) -> str:
    name, rule = diagnosis.graph.ref(urn).name, diagnosis.chief_sign(urn).rule
    runs = diagnosis.readings[urn].asset.runs
    if runs and runs[0].status == "STARTED":
        return f"See whether the unfinished run of {name} is stuck, before you start another."
    return rule.step.format(name=name)
