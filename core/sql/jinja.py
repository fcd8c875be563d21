"""A dbt model's source made parsable, for catalogues that lack its compiled SQL. Nothing is run."""

import re
from collections.abc import Iterator

_TAG = re.compile(r"\{#.*?(?:#\}|\Z)|\{\{(.*?)(?:\}\}|\Z)|\{%(.*?)(?:%\}|\Z)", re.DOTALL)
_QUOTED = re.compile(r"""['"]([^'"]*)['"]""")
_CALLED = re.compile(r"(?:\w+\.)*(\w+)\s*\(")
_INCREMENTAL = re.compile(r"if\s+(?!not\b).*\bis_incremental\b")
_UNIQUE_KEY = re.compile(r"""\bunique_key\s*=\s*(\[[^\]]{0,500}\]|['"][^'"]*['"])""")
_UNWRITTEN = ("macro", "call", "set")  # blocks whose text is no part of the query
# What cannot be known is spelled as a name, so that it parses anywhere and can be shown again.
STAND_IN = re.compile(r"jinja_([0-9a-f]+)_", re.IGNORECASE)


def has_jinja(source: str) -> bool:
    return "{{" in source or "{%" in source


def as_sql(source: str) -> str:
    """As on a full refresh, with the first branch of any other `if`, and a loop's body once."""
    return "".join(text for text, skipped_by in _pieces(source) if not skipped_by)


def hides_sql(source: str) -> bool:
    """Whether a macro, a loop or a branch may write SQL that `as_sql` lacks."""
    return "{%" in source or bool(STAND_IN.search(as_sql(source)))


def incremental_condition(source: str) -> str:
    """What an incremental run adds to the query."""
    added = (text for text, skipped_by in _pieces(source) if _INCREMENTAL.match(skipped_by))
    return restored(" ".join(re.sub("--.*", "", "".join(added)).split()))


def merge_key(source: str) -> tuple[str, ...]:
    """The columns by which an incremental run replaces rows."""
    found = _UNIQUE_KEY.search(source)
    names = tuple(name.casefold() for name in _QUOTED.findall(found[1])) if found else ()
    return names if all(name.isidentifier() for name in names) else ()


def restored(sql: str) -> str:
    def tag(found: re.Match[str]) -> str:
        whole = found[1][: len(found[1]) // 2 * 2]
        return f"{{{{ {bytes.fromhex(whole).decode(errors='replace')} }}}}"

    return STAND_IN.sub(tag, re.sub(rf"(?i)({STAND_IN.pattern})\([\w., ]*\)", r"\1", sql))


def _pieces(source: str) -> Iterator[tuple[str, str]]:
    """Each run of SQL, with the statement that leaves it out, if one does."""
    blocks: list[str] = []
    position = 0
    for tag in _TAG.finditer(source):
        skipped_by = next(filter(None, blocks), "")
        yield source[position : tag.start()], skipped_by
        position = tag.end()
        inside = " ".join((tag[1] or tag[2] or "").strip("-+").split())
        verb = re.split(r"\W", inside, maxsplit=1)[0]
        if tag[1]:
            yield _expression(inside), skipped_by
        elif verb == "if":
            is_false = _INCREMENTAL.match(inside) or re.search(r"not loop\.(last|first)", inside)
            blocks.append(inside if is_false else "")
        elif verb in ("else", "elif") and blocks:
            blocks[-1] = "" if blocks[-1].startswith("if") else verb
        elif verb in _UNWRITTEN and not (verb == "set" and "=" in inside):
            blocks.append(verb)
        elif verb.startswith("end") and verb[3:] in ("if", *_UNWRITTEN) and blocks:
            blocks.pop()
    yield source[position:], ""


def _expression(inside: str) -> str:
    macro = found[1] if (found := _CALLED.match(inside)) else ""
    quoted = _QUOTED.findall(inside)
    columns = ", ".join(q for q in quoted if all(map(str.isidentifier, q.split("."))))
    if macro in ("ref", "source") and quoted:
        return ".".join(quoted[-1:] if macro == "ref" else quoted).replace("-", "_")
    if macro.endswith("surrogate_key") and columns and len(quoted) == columns.count(",") + 1:
        return f"md5(concat({columns}))"
    if macro == "group_by" and (count := re.search(r"\d{1,3}", inside)):
        return "group by " + ", ".join(str(n + 1) for n in range(int(count[0])))
    if macro in ("config", "star"):
        return "*" if macro == "star" else ""
    stand_in = f"jinja_{inside.encode(errors='replace').hex()}_"
    takes_columns = columns and macro not in ("", "var", "env_var")
    return f"{stand_in}({columns})" if takes_columns else stand_in


def variables(source: str) -> list[str]:
    """Those that a dbt model reads with `var()`, which can switch it or parts of it off."""
    return [*dict.fromkeys(re.findall(r"\bvar\(\s*['\"](\w+)", source))]
