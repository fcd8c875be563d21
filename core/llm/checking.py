"""Holds a model's words against what it was shown: every name, person and figure must be there."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations

FENCED = re.compile(r"(?ms)^[ \t]*```[\w+-]*[ \t]*\n(.*?)(?:\n[ \t]*```[ \t]*$|\Z)")
MARKED = re.compile(r"`+([^`\n]+)`+")
# In ASCII, because some scripts put no space between a name and the next word.
CODE_LIKE = re.compile(
    r"(?<![\w.+-])[\w.+-]+@[\w.-]+\w"
    r"|(?<![\w*])\*?(?=\w*[A-Za-z])[A-Za-z0-9]*_[\w.*]*[\w*](?:#\d+)?"
    r"|(?<![\w.])[A-Za-z]\w+(?:\.[A-Za-z]\w+)+",
    re.ASCII,
)
_WORD = re.compile(r"\w+")
_LINK = re.compile(r"(?i)\b(?:[a-z]+://|www\.)\S+")
_FIGURE = re.compile(
    r"(?<![\w#.])(?:P[1-4]\b|\d{1,3}(?:[,.\u00a0\u202f]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)?)",
    re.ASCII,
)
_TITLES = re.compile(r"\b[A-ZÀ-Þ][a-zß-ÿ]+(?: [A-ZÀ-Þ][a-zß-ÿ]+)+\b")
_CAPITALISES_NOUNS = re.compile(r"\b(?:der|die|das|und|ist|wird|sind|keine?)\b")  # German
_NUMBERING = re.compile(r"(?m)^\s*\d+[.)] |\(\d\)")
_WRITES = re.compile(
    r"(?i)\b(?:drop|truncate|alter|create|grant|revoke)\s|\b(?:delete\s+from|insert\s+into"
    r"|merge\s+into|update\s+\S+\s+set)\b"
)
_SQL_WORDS = frozenset(
    re.findall(
        r"\w+",
        "select from where and or not null is in as on by group order having join left right inner"
        " outer full cross union all distinct case when then else end true false like between over"
        " partition with limit asc desc using exists interval count sum avg min max coalesce"
        " nullif cast round abs lower upper trim date date_trunc row_number ref source var dbt",
    )
)


@dataclass
class Vocabulary:
    words: set[str] = field(default_factory=set)
    figures: set[str] = field(default_factory=set)
    text: str = ""  # its words in order, for names that have several

    def add(self, text: str) -> None:
        words = _WORD.findall(text.casefold())
        # `orders` is short for `shop__orders`.
        self.words.update(words, (part for word in words for part in _short_forms(word)))
        self.text += f" {' '.join(words)} |"
        self.figures.update(_value(figure) for figure in _FIGURE.findall(text))
        self.figures.update(_value(part) for part in re.findall(r"(?<=[-:T])\d\d\b", text))

    def has(self, name: str) -> bool:
        words = _WORD.findall(re.sub(r"#\d+", "", name).casefold())
        if len(words) > 1 and _TITLES.fullmatch(name):
            return f" {' '.join(words)} " in self.text
        if "*" in name or name.startswith("_") or name.endswith("_"):  # a pattern
            return all(word in self.text or word in _SQL_WORDS for word in words)
        return all(
            word in self.words or word in _SQL_WORDS or word.isdigit() or len(word) == 1
            for word in words
        )


@dataclass
class Evidence:
    found: Vocabulary = field(default_factory=Vocabulary)  # in the catalogue
    heard: Vocabulary = field(default_factory=Vocabulary)  # from people, who may be mistaken
    columns: dict[str, set[str]] = field(default_factory=dict)  # by table, in lower case

    def unsupported(self, text: str, whole: str = "") -> list[str]:
        """What `text` states without support. `whole` is the answer that it is a part of."""
        whole = whole or text
        faults = _LINK.findall(text)
        for code in FENCED.findall(text):
            faults += self._unsupported_in_code(code)
        prose = _NUMBERING.sub("", FENCED.sub("", text))
        aliases = {alias for code in FENCED.findall(whole) for alias in _aliases(code)}
        faults += [
            n for n in _names(prose, whole) if not self._knows(n) and n.casefold() not in aliases
        ]
        faults += [code for code in MARKED.findall(prose) if _WRITES.match(code)]
        allowed = self._allowed_figures(whole)
        faults += [figure for figure in _figures(prose) if _value(figure) not in allowed]
        return list(dict.fromkeys(faults))

    def _allowed_figures(self, whole: str) -> set[str]:
        """A model may count what it lists, and add or subtract two figures that it states."""
        prose = _NUMBERING.sub("", FENCED.sub("", whole))
        counts = range(len(set(_names(prose, whole))) + 2)
        given = self.found.figures | self.heard.figures | set(map(str, counts))
        stated = [int(v) for v in map(_value, _figures(prose)) if v in given and v.isdigit()][:12]
        return given | {str(n) for a, b in combinations(stated, 2) for n in (a + b, abs(a - b))}

    def hearsay(self, text: str) -> list[str]:
        """The names in it that people used, and that the catalogue did not bear out."""
        names = CODE_LIKE.findall(text) + MARKED.findall(FENCED.sub("", text))
        return [n for n in dict.fromkeys(names) if self.heard.has(n) and not self.found.has(n)]

    def _knows(self, name: str) -> bool:
        if self.heard.has(name):
            return True
        table, _, column = name.casefold().rpartition(".")
        held = self.columns.get(table.rpartition(".")[2])
        if held and column.isidentifier() and column not in held:
            # SQL may give that name to something else, and a schema may bear it too.
            return f" {table.rpartition('.')[2]} {column} " in self.found.text
        pieces = [name] if _TITLES.fullmatch(name) else name.split()
        return all(self.found.has(piece) or self.heard.has(piece) for piece in pieces)

    def _unsupported_in_code(self, code: str) -> list[str]:
        bare = re.sub(r"'[^']*'|--.*", "", code)
        if write := _WRITES.search(bare):
            return [write[0].strip()]
        own = _aliases(code)
        names = _identifiers(code) or CODE_LIKE.findall(bare)
        return [name for name in names if name.casefold() not in own and not self._knows(name)]


def _names(prose: str, whole: str) -> Iterator[str]:
    yield from (name.strip() for name in MARKED.findall(prose))
    unmarked = MARKED.sub("`", prose)
    yield from (name.strip("*") for name in CODE_LIKE.findall(unmarked))
    if _CAPITALISES_NOUNS.search(whole):
        return
    for title in _TITLES.finditer(unmarked):  # a person, perhaps
        opens_sentence = not re.search(r"[\w,`] $", unmarked[: title.start()])
        yield from title[0].split()[opens_sentence:]


def _figures(prose: str) -> list[str]:
    """Not the digits inside a name."""
    return _FIGURE.findall(
        CODE_LIKE.sub("", MARKED.sub(lambda code: code[1] if code[1][0].isdigit() else "", prose))
    )


def _aliases(code: str) -> set[str]:
    """The names that a query gives, to its results, its tables and its steps."""
    given = r"\bas\s+\"?(\w+)|\b(\w+)\s+as\s*\(|(?:(?:from|join)\s+[\w.\"]+|\))\s+(?!as\b)(\w+)"
    return {name for names in re.findall(given, code.casefold()) for name in names if name}


def _identifiers(code: str) -> list[str]:
    """Its tables and columns; none where it cannot be parsed."""
    import sqlglot

    try:
        trees = [tree for tree in sqlglot.parse(code) if tree]
    except (sqlglot.errors.SqlglotError, RecursionError):
        return []
    return [name.name for tree in trees for name in tree.find_all(sqlglot.exp.Identifier)]


def _short_forms(word: str) -> Iterator[str]:
    yield from word.split("_")
    yield from (word[cut.end() :] for cut in re.finditer("__", word))


def _value(figure: str) -> str:
    """The same for 1,234.50 and 1.234,5."""
    plain = re.sub(r"(?<!^0)[,.\u00a0\u202f](?=\d{3}(?!\d))", "", figure).replace(",", ".")
    return (plain.rstrip("0").rstrip(".") if "." in plain else plain).lstrip("0") or "0"
