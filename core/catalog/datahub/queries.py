"""The operations in graphql/*.graphql, and GraphQL's names for our kinds."""

import re
from functools import cache
from pathlib import Path

from core.domain.urns import Kind

# The GraphQL type and the `EntityType` of each kind that can be searched.
TYPES = {
    Kind.DATASET: ("Dataset", "DATASET"),
    Kind.JOB: ("DataJob", "DATA_JOB"),
    Kind.DASHBOARD: ("Dashboard", "DASHBOARD"),
    Kind.CHART: ("Chart", "CHART"),
    Kind.USER: ("CorpUser", "CORP_USER"),
    Kind.GROUP: ("CorpGroup", "CORP_GROUP"),
    Kind.TERM: ("GlossaryTerm", "GLOSSARY_TERM"),
    Kind.TAG: ("Tag", "TAG"),
    Kind.DOMAIN: ("Domain", "DOMAIN"),
    Kind.DATA_PRODUCT: ("DataProduct", "DATA_PRODUCT"),
    Kind.DOCUMENT: ("Document", "DOCUMENT"),
    Kind.FLOW: ("DataFlow", "DATA_FLOW"),
    Kind.CONTAINER: ("Container", "CONTAINER"),
    Kind.ML_MODEL: ("MLModel", "MLMODEL"),
}


@cache
def operations() -> dict[str, str]:
    files = sorted((Path(__file__).parent / "graphql").glob("*.graphql"))
    text = re.sub(r"#.*", "", "\n".join(file.read_text("utf-8") for file in files))
    pieces = re.split(r"^(?=query |mutation )", text, flags=re.MULTILINE)[1:]
    return {re.split(r"\W", piece)[1]: " ".join(piece.split()) for piece in pieces}


def without_field(document: str, complaint: str) -> str:
    """The query without the field that a server's validation error calls undefined."""
    if not (lacked := re.search(r"Field '(\w+)' in type '\w+' is undefined", complaint)):
        return document
    field = rf"(\w+: )?(?<![$\w]){lacked[1]}\b( {{[^{{}}]*}}|(?! ?[:({{]))"
    return re.sub(field, "__typename", document)
