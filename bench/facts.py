"""How many labelled pairs of facts are judged rightly: `python -m bench.facts`."""

import re
from collections.abc import Callable
from pathlib import Path
from statistics import mean

from core.domain.assets import Asset
from core.domain.entities import Entity
from core.matching.meanings import Meanings
from core.memory.statements.comparing import Comparer, Relation, Verdict

ASSET = Asset((Entity("urn:li:dataset:(urn:li:dataPlatform:dbt,shop.facts,PROD)", "fct_x"),))


def score(compare: Callable[[str, str], Verdict], pairs: str = "fact_pairs") -> dict[str, float]:
    """The share that is right, of the pairs that clash and of those that can both stand."""
    results = dict[str, list[bool]](clash=[], stand=[])
    for line in Path(__file__).with_name(f"{pairs}.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            label, old, new = re.sub(r"\bX\b", ASSET.name, line).split(" | ")
            clashes = compare(new, old).relation is Relation.CLASHES
            results[label].append(clashes == (label == "clash"))
    return {label: round(mean(right), 3) for label, right in results.items()}


if __name__ == "__main__":
    by = Comparer(ASSET, Meanings())
    print("With MiniLM" if by.meanings.encoder else "Without MiniLM")
    for pairs in ("fact_pairs", "fact_pairs_held_out"):
        print(pairs, score(by.compare, pairs), "by the rules alone", score(by.by_rule, pairs))
