"""How many labelled pairs of facts are judged rightly: `python -m bench.facts`."""

import re
from collections.abc import Callable
from pathlib import Path
from statistics import mean

from core.domain.assets import Asset
from core.domain.entities import Entity
from core.matching.meanings import Meanings
from core.memory.statements.comparing import Comparer, Relation, Verdict
from core.memory.statements.training import CLOSE_PAIRS, labelled

ASSET = Asset((Entity("urn:li:dataset:(urn:li:dataPlatform:dbt,shop.facts,PROD)", "fct_x"),))
HELD_OUT = Path(__file__).with_name("fact_pairs_held_out.txt")


def score(compare: Callable[[str, str], Verdict], pairs: Path = CLOSE_PAIRS) -> dict[str, float]:
    """The share that is right, of the pairs that clash and of those that can both stand."""
    results = dict[str, list[bool]](clash=[], stand=[])
    for *texts, clashes in labelled(pairs):
        old, new = (re.sub(r"\bX\b", ASSET.name, text) for text in texts)
        objects = compare(new, old).relation is Relation.CLASHES
        results["clash" if clashes else "stand"].append(objects == clashes)
    return {label: round(mean(right), 3) for label, right in results.items()}


if __name__ == "__main__":
    by = Comparer(ASSET, Meanings())
    print("With MiniLM" if by.meanings.encoder else "Without MiniLM")
    for pairs in (CLOSE_PAIRS, HELD_OUT):
        print(pairs.stem, score(by.compare, pairs), "by the rules alone", score(by.by_rule, pairs))
