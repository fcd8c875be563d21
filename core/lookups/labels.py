"""Tags, glossary terms and personal data."""

from collections.abc import Collection, Sequence

from core.domain.assets import Asset, marks_sensitive
from core.domain.entities import Part, Query, Ref
from core.domain.layout import Code, Line, Strong, link
from core.domain.phrases import counted
from core.domain.requests import Intent
from core.domain.urns import DATA_KINDS, Kind, Urn
from core.lookups.prose import one_line
from core.lookups.schema import column_name, known_column
from core.lookups.sheet import SEARCHED, Recipe, Sheet, assets_in, by_use, in_order, named, words_in

_LOOKS_PERSONAL = {"email", "phone", "ssn", "dob", "birth", "passport", "address", "iban"}


def _personal(labels: Sequence[Ref]) -> list[Ref]:
    return list(filter(marks_sensitive, labels))


async def labels(sheet: Sheet) -> None:
    asset = sheet.asset
    tags, terms = asset.merged(lambda twin: twin.tags), asset.merged(lambda twin: twin.terms)
    labelled = sorted((c for c in asset.columns if c.labels), key=lambda c: not _personal(c.labels))
    if sheet.asks("personal"):
        _personal_data(sheet, _personal([*tags, *terms]))
        lead: Line = ("It",)
    else:
        lead = named(asset)
    tagged = ("is tagged ", *sheet.inline([*map(link, tags)], 12)) if tags else ("has no tags",)
    termed = ("the glossary terms ", *sheet.inline([*map(link, terms)], 12))
    sheet.say(*lead, " ", *tagged, ", and has ", *termed if terms else ["no glossary terms"], ".")
    lines = [(Code(c.name), ": ", *sheet.inline([*map(link, c.labels)])) for c in labelled]
    sheet.listing("On its columns", lines, room=20)


def _personal_data(sheet: Sheet, on_table: Sequence[Ref]) -> None:
    asset = sheet.asset
    marked = [Code(c.name) for c in asset.columns if _personal(c.labels)]
    if marked:
        number = counted(len(marked), "column")
        verdict = (" has ", Strong(f"PII in {number}"), ": ", *sheet.inline(marked, 20), ".")
        sheet.say(*named(asset), *verdict)
    elif on_table:
        label = sheet.inline([*map(link, on_table)])
        sheet.say(*named(asset), " is ", Strong("labelled as PII"), " (", *label, ") as a whole.")
    else:
        sheet.say(*named(asset), " has ", Strong("no PII label"), ", which is no proof of none.")
    unmarked = [c for c in asset.columns if not _personal(c.labels)]
    if likely := [Code(c.name) for c in unmarked if words_in(c.name) & _LOOKS_PERSONAL]:
        sheet.say("Not labelled as PII, but named like it: ", *sheet.inline(likely), ".")


async def column_labels(sheet: Sheet) -> None:
    if not (column := known_column(sheet)):
        return
    found = sheet.inline([*map(link, column.labels)], 12)
    carries = ("is labelled ", *found) if found else ("has no tags or glossary terms",)
    if not sheet.asks("personal"):
        sheet.say(*column_name(sheet), " ", *carries, ".")
    elif _personal(column.labels):
        sheet.say(Strong("Yes"), ": ", *column_name(sheet), " ", *carries, ".")
    else:
        sheet.say(*column_name(sheet), " has ", Strong("no PII label"), ". It ", *carries, ".")
        if whole := _personal(sheet.asset.labels):
            sheet.say("The table as a whole is labelled ", *sheet.inline([*map(link, whole)]), ".")
        sheet.note("A missing label is no proof that it holds no personal data.")


def _carries(asset: Asset, urns: Collection[Urn]) -> bool:
    own = asset.labels
    held = (*own, *(label for column in asset.columns for label in column.labels))
    return Part.SCHEMA in asset.unread or any(label.urn in urns for label in held)


async def labelled(sheet: Sheet) -> None:
    subject = sheet.asset if sheet.lookup.asset else None
    name = subject.name if subject else sheet.lookup.topic
    # Sites often have both a tag and a term for one idea, such as PII.
    kinds = (Kind.TAG, Kind.TERM)
    by_name, by_words = await sheet.turn.catalog.search(
        [
            Query(kinds, names=(name,), prefixes=(name,), limit=20),
            Query(kinds, phrases=(name,), limit=20),  # a name may begin with an emoji or a key
        ]
    )
    worded = [e for e in by_words.entities if words_in(name) <= words_in(e.name)]
    alike = [Asset.of(entity) for entity in by_name.entities or worded]
    same = [a for a in alike if words_in(name) == words_in(a.name) or _personal([a.ref])]
    wanted = {a.urn: a for a in ([subject, *same] if subject else same or alike)}
    if not wanted:
        sheet.not_found("I found no tag or glossary term named ", Code(name), ".")
        return
    query = Query(DATA_KINDS, labels=tuple(wanted), limit=SEARCHED)
    assets, total = assets_in(await sheet.search(query, [Part.SCHEMA]))
    # DataHub keeps the labels of a dropped column, and its search still finds them.
    current = [asset for asset in assets if _carries(asset, wanted)]
    assets, total = current, total - len(assets) + len(current)
    which = sheet.inline([*map(named, wanted.values())])
    if not assets:
        sheet.say(Strong("No asset"), " is labelled ", *which, ".")
        return
    carry = f"{counted(total, 'asset')} {'is' if total == 1 else 'are'}"
    sheet.say(Strong(carry), " labelled ", *which, in_order(assets))

    def line(asset: Asset) -> Line:
        names = [Code(c.name) for c in asset.columns if wanted.keys() & {r.urn for r in c.labels}]
        return (*named(asset), ": ", *sheet.inline(names, 4)) if names else named(asset)

    sheet.listing("", [*map(line, by_use(assets))], total, room=20)
    for label in filter(lambda label: label.description, list(wanted.values())[:2]):
        sheet.note(link(label), f": {one_line(label.description, 200)}")


RECIPES = (
    Recipe(
        Intent.LABELS, "Tags and PII", labels, (Part.SCHEMA,), column_labels, labelled, "its tags"
    ),
    Recipe(Intent.LABELLED, "Assets with it", labelled, about_topic=labelled),
)
