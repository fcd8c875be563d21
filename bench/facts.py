"""How many of the pairs in fact_pairs.txt are judged rightly: `python -m bench.facts`."""

import re
from pathlib import Path
from statistics import mean

from core.domain.assets import Asset
from core.domain.entities import Entity
from core.matching.meanings import Meanings
from core.memory.statements.comparing import Comparer, Relation

_ASSET = Asset((Entity("urn:li:dataset:(urn:li:dataPlatform:dbt,shop.facts,PROD)", "fct_x"),))


def score(meanings: Meanings) -> dict[str, float]:
    """The share that is right, of the pairs that clash and of those that can both stand."""
    by, results = Comparer(_ASSET, meanings), dict[str, list[bool]](clash=[], stand=[])
    for line in Path(__file__).with_name("fact_pairs.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            label, old, new = re.sub(r"\bX\b", _ASSET.name, line).split(" | ")
            clashes = by.compare(new, old).relation is Relation.CLASHES
            results[label].append(clashes == (label == "clash"))
    return {label: mean(right) for label, right in results.items()}


if __name__ == "__main__":
    meanings = Meanings()
    print("With MiniLM:" if meanings.encoder else "Without MiniLM:", score(meanings))
