"""How far a source is believed. It decides what waits for review, and never who may approve."""

from datetime import datetime, timedelta

from core.domain.clock import from_millis, to_millis
from core.memory.findings import Source, SourceKind
from core.store.database import Transaction

_NEUTRAL = 0.5
REWARD = 0.05
PENALTY = 0.20  # one false fact undoes four good ones
HALF_LIFE = timedelta(days=30)


def threshold(source: Source) -> float:
    """People are believed until they have been wrong; programs must first have been right."""
    return 0.3 if source.kind is SourceKind.PERSON else 0.6


def trust_of(tx: Transaction, source: Source, now: datetime) -> float:
    """The score, decayed towards neutral. Rounded, so that a minute cannot cross a threshold."""
    rows = tx.all("SELECT score, changed_at FROM source_trust WHERE source = ?", [source.key])
    if not rows:
        return _NEUTRAL
    silence = max(now - from_millis(rows[0]["changed_at"]), timedelta())
    return round(float(_NEUTRAL + (rows[0]["score"] - _NEUTRAL) * 0.5 ** (silence / HALF_LIFE)), 2)


def adjust(tx: Transaction, source: Source, change: float, now: datetime) -> float:
    """Returns how far it really moved, which is less at either end of the range."""
    tx.lock(f"trust {source.key}")
    before = trust_of(tx, source, now)
    after = round(min(1.0, max(0.0, before + change)), 2)
    tx.execute(
        "INSERT INTO source_trust (source, score, changed_at) VALUES (?, ?, ?) ON CONFLICT (source)"
        " DO UPDATE SET score = excluded.score, changed_at = excluded.changed_at",
        [source.key, after, to_millis(now)],
    )
    return round(after - before, 2)
