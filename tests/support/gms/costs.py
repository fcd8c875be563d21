"""What each read makes DataHub do, counted from its resolvers, and how long that takes."""

import math
from dataclasses import dataclass, field

from tests.support.gms.data import kind

ASPECTS_A_QUERY = 375
_ASPECTS_OF_AN_ENTITY = 30  # GraphQL loads them all, unless only its URN is selected
_CONNECTIONS = 2
_LONGEST_WAIT = 5  # seconds for a connection, after which a call fails
# By field, its Elasticsearch calls and SQL queries, each time that it is resolved.
_FIXED = {
    **dict.fromkeys(("exists", "entityExists", "schemaMetadata", "testResults"), (0, 1)),
    **dict.fromkeys(("relationships", "operations", "datasetProfiles"), (1, 0)),
    **dict.fromkeys(("runEvents", "state"), (1, 0)),
    **dict.fromkeys(("lineage", "incidents", "runs", "listQueries"), (1, 1)),
    "scrollAcrossEntities": (1, 1),
    "aggregateAcrossEntities": (1, 0),
    "relatedDocuments": (1, 4),
    "usageStats": (3, 0),
}


@dataclass
class Work:
    """Of one request."""

    calls: int = 0  # to Elasticsearch
    _queries: int = 0
    aspects: int = 0  # read in batches
    loaded: set[str] = field(default_factory=set)  # entities

    @property
    def queries(self):
        aspects = self.aspects + _ASPECTS_OF_AN_ENTITY * len(self.loaded)
        return self._queries + math.ceil(aspects / ASPECTS_A_QUERY)

    def add(self, calls=0, queries=0):
        self.calls += calls
        self._queries += queries


def cost_of(gms, name, urn, arguments, value):
    """Of one field of an entity or of `Query`. A lineage walk counts its own hops."""
    match name:
        case "aspects":
            return 0, len(arguments["input"]["aspectNames"])
        case "assertions":
            return 1, 1 + len(value["assertions"])
        case "health":
            has_incident = value[0]["status"] == "FAIL"
            return 1 + len(value) * (kind(urn) == "dataset"), int(has_incident)
        case "statsSummary" if kind(urn) == "dataset":
            is_cached = urn in gms.usage_cache
            gms.usage_cache.add(urn)
            return 0 if is_cached else 3, 0
        case "statsSummary":
            return 3 * (kind(urn) == "dashboard"), 0
        case "searchAcrossEntities":
            hits = min(value["total"], value["start"] + value["count"])
            return max(1, math.ceil(hits / 100)), 1
    return _FIXED.get(name, (0, 0))


class Pool:
    """GMS's connections to Elasticsearch, which all of its users share."""

    def __init__(self):
        self._free_at = [0.0] * _CONNECTIONS

    def serve(self, calls, seconds_each, now):
        """The seconds until the last call ends, and whether one gave up waiting."""
        end = now
        for _ in range(calls if seconds_each else 0):
            self._free_at.sort()
            if (start := max(now, self._free_at[0])) - now > _LONGEST_WAIT:
                return _LONGEST_WAIT, True
            self._free_at[0] = end = start + seconds_each
        return end - now, False
