"""Each file here may have `RECIPES`, and is found without being listed."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from core import lookups
from core.lookups.sheet import Recipe


@cache
def recipes() -> dict[str, Recipe]:
    modules = (
        import_module(f"core.lookups.{each.name}") for each in iter_modules(lookups.__path__)
    )
    return {
        recipe.intent: recipe for module in modules for recipe in getattr(module, "RECIPES", ())
    }
