"""Documents and glossary definitions."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import urlsplit

from core.domain.assets import Asset
from core.domain.entities import Document, Part, Query, WebLink
from core.domain.layout import Code, EntityLink, Line, Link, Quote, Strong
from core.domain.phrases import counted, shortened, words_of
from core.domain.requests import Intent
from core.domain.urns import Kind
from core.lookups.prose import lead_in, one_line, read
from core.lookups.sheet import (
    SEARCHED,
    Recipe,
    Sheet,
    assets_in,
    named,
    words_in,
)

_MAX_WORDS = 8
_NAME_WEIGHT = 3  # a word in a name says more than one in a description


async def documents(sheet: Sheet) -> None:
    asset = sheet.asset
    found = _ranked_documents(asset.merged(lambda twin: twin.documents), sheet.words)
    links = asset.merged(lambda twin: twin.links)
    if not found and not links:
        sheet.say(*named(asset), " has ", Strong("no runbook or document"), " attached.")
        if await sheet.turn.catalog.has_documents():
            query = Query((Kind.DOCUMENT,), phrases=(asset.name,))
            papers = _documents_in(assets_in(await sheet.search(query))[0])
            # A search wants only each word somewhere, in some form.
            name = re.escape(" ".join(words_of(asset.name)))
            mentions = [
                paper
                for paper in papers
                if re.search(rf"\b{name}\b", " ".join(words_of(f"{paper.title} {paper.text}")))
            ]
            sheet.listing("Documents that mention it", [*map(_titled, mentions)], room=5)
        sheet.offer("Its description", Intent.DESCRIPTION)
        return
    numbers = [
        counted(n, noun) for n, noun in ((len(found), "document"), (len(links), "link")) if n
    ]
    sheet.say(*named(asset), " has ", Strong(" and ".join(numbers)), ":")
    sheet.listing("", [*map(_titled, found), *map(_web_link, links)])


async def documents_on_topic(sheet: Sheet) -> None:
    (found,) = await _about_topic(sheet, [(Kind.DOCUMENT,)])
    if not await _quote_best_document(sheet, found):
        sheet.not_found("I found no runbook or document about ", Code(sheet.lookup.topic), ".")


async def definition(sheet: Sheet) -> bool:
    """False, and nothing said, where there is no such term or document."""
    topic = sheet.lookup.topic
    terms, papers = await _about_topic(sheet, [(Kind.TERM,), (Kind.DOCUMENT,)])
    wanted = _stems(topic)
    named_so = [term for term in terms if wanted <= _stems(term.name) | {_initials(term.name)}]
    if named_so:
        term = named_so[0]
        about = sheet.excerpt(await read(term.description, lead_in), 900)
        sheet.say(*named(term), f": {about or 'no definition recorded.'}")
        sheet.subjects.append(term.urn)
        terms.remove(term)
    elif not terms and not papers:
        return False
    else:
        sheet.say("The glossary has no term named ", Code(topic), ".")
        fits = {p.urn: _best_line(await read(p.description), topic)[0] for p in papers[:5]}
        papers = sorted(papers[:5], key=lambda paper: -fits[paper.urn]) + papers[5:]
        await _quote_best_document(sheet, papers)
    sheet.listing("Related glossary terms", [_summary(term) for term in terms], room=4)
    return True


async def mentioning_documents(sheet: Sheet) -> None:
    if await sheet.turn.catalog.has_documents():
        query = Query((Kind.DOCUMENT,), phrases=(sheet.lookup.topic,), limit=3)
        papers = _documents_in(assets_in(await sheet.search(query))[0])
        sheet.listing("Documents", [*map(_titled, papers)])


async def _about_topic(sheet: Sheet, groups: Sequence[tuple[Kind, ...]]) -> list[list[Asset]]:
    """For each group of kinds, the best first. Any one word will do, if nothing has them all."""
    words = list(dict.fromkeys(re.findall(r"[^\W_]+", sheet.lookup.topic)))[:_MAX_WORDS]
    phrases = dict.fromkeys([(" ".join(words),), tuple(words)]) if words else [()]
    for attempt in phrases:
        queries = [Query(kinds, phrases=attempt, limit=SEARCHED) for kinds in groups]
        found = [assets_in(hits)[0] for hits in await sheet.turn.catalog.search(queries)]
        if any(found):
            break
    wanted, asked = _stems(sheet.lookup.topic), _stems(" ".join(sheet.words))

    def rank(asset: Asset) -> tuple[int, bool, int, int, str]:
        score = _NAME_WEIGHT * len(wanted & _stems(asset.name))
        score += len(wanted & _stems(asset.description))
        is_sort_asked_for = bool(asked & _stems(asset.sort))
        return -score, not is_sort_asked_for, -asset.popularity, len(asset.name), asset.urn

    return [sorted(assets, key=rank) for assets in found]


async def _quote_best_document(sheet: Sheet, found: Sequence[Asset]) -> bool:
    if not found:
        return False
    best, *others = _documents_in(found)
    sheet.say("The nearest document is ", EntityLink(best.title, best.urn), ":")
    text = await read(best.text)
    passage = text if sheet.lookup.expanded else _passage(text, sheet.lookup.topic)
    sheet.blocks.append(Quote(sheet.excerpt(passage, 700)))
    sheet.is_cut |= len(best.text) > len(passage)
    sheet.subjects.append(best.urn)
    sheet.listing("Other documents", [*map(_titled, others)], room=4)
    return True


def _passage(text: str, topic: str) -> str:
    start = _best_line(text, topic)[1]
    return "\n".join(text.splitlines()[start : start + 8])


def _best_line(text: str, topic: str) -> tuple[float, int]:
    """How well it matches, and its number. A line that opens with the topic is about it."""
    wanted = _stems(topic)

    def score(line: str) -> float:
        return len(wanted & _stems(line)) + len(wanted & _stems(line[:40])) + 1 / (len(line) + 2)

    scored = [(score(line), -number) for number, line in enumerate(text.splitlines())]
    best, position = max(scored, default=(0, 0))
    return (best, -position) if best >= 1 else (0, 0)


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in words_in(text)}


def _initials(name: str) -> str:
    return "".join(word[0] for word in re.findall(r"[^\W_]+", name.casefold()))


def _documents_in(assets: Iterable[Asset]) -> list[Document]:
    return [Document(asset.urn, asset.name, asset.description) for asset in assets]


def _ranked_documents(found: Iterable[Document], words: frozenset[str]) -> list[Document]:
    return sorted(found, key=lambda paper: (-len(words & words_in(paper.title)), paper.title))


def _titled(paper: Document) -> Line:
    return EntityLink(paper.title, paper.urn), f": {one_line(paper.text, 160)}".rstrip(": ")


def _summary(asset: Asset) -> Line:
    return *named(asset), f": {one_line(asset.description)}".rstrip(": ")


def _web_link(web: WebLink) -> Line:
    """The host is shown, because anyone who can edit DataHub chooses the label."""
    try:
        host = urlsplit(web.url).hostname
    except ValueError:
        host = None
    return Link(web.label or web.url, web.url), f" ({host or shortened(web.url, 80)})"


RECIPES = (
    Recipe(
        Intent.DOCUMENTS,
        "Runbooks",
        documents,
        (Part.DOCUMENTS,),
        about_topic=documents_on_topic,
        meaning="runbooks and documents",
    ),
)
