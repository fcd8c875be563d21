"""The sample catalogue: company.yml, expanded into the records that connectors would write."""

from collections.abc import Iterator
from importlib.resources import files
from typing import Any


def records() -> Iterator[dict[str, Any]]:
    """Metadata change proposals, the same on every call."""
    import yaml

    from core.catalog.sample.company import Company

    text = files(__name__).joinpath("company.yml").read_text(encoding="utf-8")
    return Company(yaml.safe_load(text)).records()
