"""How well the classifier labels wordings that it was not trained on."""

import asyncio
import random
from collections import Counter
from functools import cache

from core.matching.encoder import load_encoder, model_files
from core.routing.classifier import rank_with
from core.routing.intents import CONCERNS, UNHEDGED
from core.routing.training import examples, train

_FOLDS = 3


async def measure() -> str:
    encoder = load_encoder(model_files(may_download=True))
    if encoder:
        encoder.encode = cache(encoder.encode)  # type: ignore[method-assign]
    rows = examples()
    random.Random(0).shuffle(rows)
    methods = {"n-grams": None} | ({"n-grams and MiniLM": encoder} if encoder else {})
    tallies: dict[tuple[str, str], Counter[str]] = {}
    for fold in range(_FOLDS):
        weights = train([row for i, row in enumerate(rows) if i % _FOLDS != fold], encoder)
        for code, label, text in rows[fold::_FOLDS]:
            for method, used in methods.items():
                ranking = rank_with(weights, text, used)
                fits = [guess == label or {guess, label} <= CONCERNS for guess, _ in ranking]
                tallies.setdefault((code, method), Counter()).update(
                    all=1,
                    first=fits[0],
                    three=any(fits[:3]),
                    sure=not fits[0] and ranking[0][1] >= UNHEDGED,
                )
    lines = [
        f"| {code} | {method} | {tally['all']:,} | "
        + " | ".join(f"{tally[key] / tally['all']:.1%}" for key in ("first", "three", "sure"))
        + " |"
        for (code, method), tally in sorted(tallies.items())
    ]
    return "\n".join(
        [
            "## Intent classifier\n",
            f"{_FOLDS}-fold cross-validation on the model-labelled corpus. "
            "The four kinds of investigation count as one label.\n",
            "| Language | Method | Wordings | Right | In the top three | Wrong and sure |",
            "|---|---|--:|--:|--:|--:|",
            *lines,
        ]
    )


if __name__ == "__main__":
    print(asyncio.run(measure()))
