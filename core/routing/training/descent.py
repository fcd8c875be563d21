"""Fits the network, with JAX."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np
import optax

from core.matching.encoder import Encoder
from core.routing import network
from core.routing.linear import Weights
from core.routing.spans import Role
from core.routing.training.examples import Sentence

# These were chosen on held-out questions.
_WIDTH, _SPELLING, _FOCI = 128, 48, 2
_EPOCHS, _BATCH, _RATE, _DECAY = 8, 48, 2e-3, 0.05
_DROPPED = 0.2  # of the values, and of the words' spellings
_WITHOUT_MINILM = 0.15  # of the sentences, so that it also reads without
_LEAST_USES = 3
_PADDED = (6, 10, 16, 26, 40, network.MAX_WORDS)


def fit(sentences: Sequence[Sentence], labels: Sequence[str], encoder: Encoder | None) -> Weights:
    counts = Counter(p for each in sentences for word in each.words for p in network.pieces(word))
    known = np.array(sorted(p for p, n in counts.items() if n >= _LEAST_USES), np.uint32)
    by_size = defaultdict(list)
    for sentence in sentences:
        row = _row(sentence, known, labels, encoder)
        by_size[len(row[0])].append(row)
    chance = random.Random(0)
    batches = [batch for _ in range(_EPOCHS) for batch in _batches(by_size, chance)]
    rate = optax.warmup_cosine_decay_schedule(0, _RATE, len(batches) // 20, len(batches))
    optimizer = optax.chain(optax.clip_by_global_norm(1), optax.adamw(rate, weight_decay=_DECAY))

    def step(weights: Any, state: Any, key: Any, batch: Any) -> Any:
        losses = jax.vmap(_loss, (None, 0, 0))
        keys = jax.random.split(key, len(batch[0]))
        slopes = jax.grad(lambda w: losses(w, keys, batch).mean())(weights)
        changes, state = optimizer.update(slopes, state, weights)
        return optax.apply_updates(weights, changes), state

    weights = _initial(len(known) + 1, len(labels))
    state, compiled = optimizer.init(weights), jax.jit(step)
    for number, rows in enumerate(batches):
        batch = tuple(map(np.array, zip(*rows, strict=True)))
        weights, state = compiled(weights, state, jax.random.key(number, impl="rbg"), batch)
    return {name: np.asarray(values) for name, values in weights.items()} | {"pieces": known}


def _row(sentence: Sentence, known: Any, labels: Sequence[str], encoder: Encoder | None) -> Any:
    words = sentence.words[-network.MAX_WORDS :]
    roles = [[*Role].index(role) for role in sentence.roles[-network.MAX_WORDS :]]
    padding = next(size for size in _PADDED if size >= len(words)) - len(words)
    return (
        np.pad(network.vectors_of(words, encoder).astype(np.float16), ((0, padding), (0, 0))),
        np.pad(network.rows_of(words, known), ((0, padding), (0, 0))),
        np.pad(np.ones(len(words), np.float32), (0, padding)),
        np.array(roles + [-1] * (len(words) + padding - len(roles))),
        labels.index(sentence.label),
    )


def _batches(by_size: dict[int, list[Any]], chance: random.Random) -> Iterator[list[Any]]:
    batches = []
    for rows in by_size.values():
        chance.shuffle(rows)
        batches += [(rows * 2)[at : at + _BATCH] for at in range(0, len(rows), _BATCH)]
    yield from chance.sample(batches, len(batches))


def _loss(weights: Any, key: Any, row: Any) -> Any:
    vectors, rows, is_word, roles, label = row
    keys = iter(jax.random.split(key, 16))

    def kept(share: float, *shape: int) -> Any:
        return jax.random.bernoulli(next(keys), 1 - share, shape)

    has_minilm = kept(_WITHOUT_MINILM) & vectors.any()
    of_roles, of_label = network.forward(
        jax.numpy,
        weights,
        vectors.astype("float32") * has_minilm,
        rows * (kept(_DROPPED, len(rows), 1) | (~has_minilm & kept(_DROPPED / 2, len(rows), 1))),
        is_word,
        lambda x: x * kept(_DROPPED, *x.shape) / (1 - _DROPPED),
    )
    target = optax.smooth_labels(jax.nn.one_hot(label, len(of_label)), 0.03)
    misread = optax.softmax_cross_entropy_with_integer_labels(of_roles, roles.clip(0))
    return optax.softmax_cross_entropy(of_label, target) + 0.2 * (misread * (roles >= 0)).sum()


def _initial(pieces: int, labels: int) -> Weights:
    shapes = {
        "entry": (network.VECTOR_SIZE + _SPELLING, _WIDTH),
        "focus": (_WIDTH, _FOCI),
        "roles": (_WIDTH, len(Role)),
        "label": (_FOCI * _WIDTH, labels),
    }
    for n in range(network.BLOCKS):
        shapes |= {f"near{n}": (3 * _WIDTH, _WIDTH), f"heads{n}": (_WIDTH, 3 * _WIDTH)}
        shapes |= {f"mix{n}": (_WIDTH, _WIDTH), f"far{n}": (_WIDTH, _WIDTH)}
    chance = np.random.default_rng(0)
    weights = {
        name: chance.normal(0, 0.7 / shape[0] ** 0.5, shape) for name, shape in shapes.items()
    }
    weights |= {f"{name}_bias": np.zeros(shape[1]) for name, shape in shapes.items()}
    weights["table"] = chance.normal(0, 0.04, (pieces, _SPELLING))
    weights["places"] = chance.normal(0, 0.05, (network.MAX_WORDS, _WIDTH))
    return {name: values.astype(np.float32) for name, values in weights.items()}
