"""Each file here has one `RULE`, and is found without being listed."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from core.health.signs import Rule


@cache
def every_rule() -> list[Rule]:
    return [import_module(f"{__name__}.{each.name}").RULE for each in iter_modules(__path__)]
