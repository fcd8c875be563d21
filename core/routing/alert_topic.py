"""What an alert as a whole is about, which decides how much a word in it can be trusted."""

import re
from dataclasses import dataclass

from core.routing.language import PLATFORMS

_OF_TABLES = re.compile(
    r"(?i)\b(?:fresh(?:ness)?|stale|rows?|nulls|dbt|schema (?:chang|drift)\w*|assertions?"
    r"|expectations?|dags?|data quality|datasets?|volume anomal\w+|etl|backfill|materiali[sz]\w+"
    r"|(?:missing|duplicate|invalid|null) (?:count|percent|rate)|not null|tuples"
    r"|not been (?:loaded|refreshed))\b"
)
# These and the next count for half as much.
_OF_DATA = re.compile(
    r"(?i)(?:not|n't) (?:been )?(?:updated|loaded|refreshed)|\b(?:late|null|schema|column|sync"
    r"|ingest|ingestion|warehouse|duplicate|table|model|task)(?=s?\b)"
)
_OF_LOADS = re.compile(
    r"(?i)\b(?:sql|sla|load|extract|record|relation|scan|copy|asset|constraint|validate)(?=s?\b)"
)
_OF_SERVERS = re.compile(
    r"(?i)kube|k8s|crashloop|\bhttp\b(?!:)|\b(?:pods?|namespace|containers?|deploy\w*|dns|tls|ssl"
    r"|cert\w*|cpu|disk|memory|latency|p9\d|[45]xx|5\d\d errors?|apis?|endpoints?|uptime|ingress"
    r"|load ?balancer|hosts?|lambda|redis|cache|heap|gateway|webhooks?|replicas?|rollout|helm"
    r"|terraform|branch|cve|vulnerab\w+|service(?!\W{0,3}[:\n])|requests|customers?(?= \w+ing)"
    r"|browser|synthetic|nginx|50\ds|sqs|dlq|queues?|backups?|images?|sentry|jenkins|unhandled)\b"
)
_OF_STORES = re.compile(r"(?i)\b(?:sql|table|column|schema|relation|constraint)s?\b")
# A vendor's notice of its own trouble is full of data words, and of "customers" and "regions".
_OF_A_VENDOR = re.compile(
    r"(?i)status ?page|\b(?:investigating|degraded|outage|some (?:customers|users))\b"
)
_IS_MOVED = re.compile(r"(?i)\b(?:syncs?|connector|destination)\b")
_GIVES_AWAY = PLATFORMS | {"psycopg": "postgres", "psycopg2": "postgres", "bucket": "s3"}


@dataclass(frozen=True, slots=True)
class Topic:
    has_hint: bool  # any word of data at all
    is_of_data: bool
    takes_words: bool  # an everyday word, where a name would stand, is a table's
    servers_from: int | None  # where it first speaks of them

    @property
    def is_of_servers(self) -> bool:
        return self.servers_from is not None


def topic_of(prose: str) -> Topic:
    def count(pattern: re.Pattern[str], text: str) -> int:
        return len({each.casefold().removesuffix("s") for each in pattern.findall(text)})

    words, servers = _divided(prose), _OF_SERVERS.search(prose)
    sure, platforms = count(_OF_TABLES, words), _platforms(words) - {"kafka"}
    weight = 2 * sure + count(_OF_DATA, words) + count(_OF_LOADS, words) + len(platforms)
    is_grounded = bool(sure or platforms or _OF_STORES.search(words))
    is_heavier = weight >= 2 + 3 * count(_OF_SERVERS, prose)
    return Topic(
        has_hint=weight > 0,
        is_of_data=bool(_OF_TABLES.search(prose) or _OF_DATA.search(prose)),
        takes_words=is_grounded and is_heavier and not _OF_A_VENDOR.search(prose),
        servers_from=servers.start() if servers else None,
    )


def platforms_in(text: str) -> set[str]:
    """Where the failure may lie. A failed sync names its source, and harms its destination."""
    return set() if _IS_MOVED.search(text) else _platforms(_divided(text))


def _platforms(words: str) -> set[str]:
    said = re.findall(r"[a-z\d]+", re.sub(r"(power|big) (bi|query)", r"\1\2", words.casefold()))
    return {_GIVES_AWAY[word] for word in said if word in _GIVES_AWAY}


def _divided(text: str) -> str:
    """With the words inside its identifiers set apart."""
    return re.sub(r"_|(?<=[a-z]{2})(?=[A-Z][a-z]|SQLE)", " ", text)
