"""What one of OpenAI's models accepts, as far as its name says."""

import re
from urllib.parse import urlsplit


def is_openai(base_url: str) -> bool:
    return not base_url or urlsplit(base_url).hostname == "api.openai.com"


def reasons(name: str) -> bool:
    return (_generation(name) >= (5, 0) or bool(re.match(r"o\d", name))) and "-chat" not in name


def can_stop_reasoning(name: str) -> bool:
    """The others answer `reasoning_effort="none"` with HTTP 400."""
    return reasons(name) and _generation(name) >= (5, 1) and not _has_no_chat_tools(name)


def needs_responses(name: str, base_url: str) -> bool:
    """Only there can a model reason and call tools. A proxy may lack it, so it is asked less."""
    return reasons(name) and (is_openai(base_url) or _has_no_chat_tools(name))


def has_cache_breakpoints(name: str) -> bool:
    return _generation(name) >= (5, 6)


def _has_no_chat_tools(name: str) -> bool:
    return bool(re.search(r"-(astra|pro|codex)\b", name))


def _generation(name: str) -> tuple[int, int]:
    found = re.match(r"gpt-(\d)(?!\d)(?:\.(\d+))?", name)
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0)
