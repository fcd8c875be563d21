"""The privileges that writes need: for `mycelium doctor`, and to word a refusal."""

from core.domain import writes
from core.domain.writes import Write, column_of


def _edit(privilege: str) -> frozenset[str]:
    return frozenset({privilege, "EDIT_ENTITY"})


# By their names in a policy. Any one of each set will do.
PRIVILEGES = {
    "Edit Description": _edit("EDIT_ENTITY_DOCS"),
    "Edit Dataset Column Descriptions": _edit("EDIT_DATASET_COL_DESCRIPTION"),
    "Edit Owners": _edit("EDIT_ENTITY_OWNERS"),
    "Edit Tags": _edit("EDIT_ENTITY_TAGS"),
    "Edit Dataset Column Tags": _edit("EDIT_DATASET_COL_TAGS"),
    "Edit Glossary Terms": _edit("EDIT_ENTITY_GLOSSARY_TERMS"),
    "Edit Dataset Column Glossary Terms": _edit("EDIT_DATASET_COL_GLOSSARY_TERMS"),
    "Edit Domain": _edit("EDIT_DOMAINS_PRIVILEGE"),
    "Edit Deprecation": _edit("EDIT_DEPRECATION_PRIVILEGE"),
    "Edit Links": _edit("EDIT_ENTITY_DOC_LINKS"),
    "Edit Properties": _edit("EDIT_ENTITY_PROPERTIES"),
    "Edit Incidents": _edit("EDIT_ENTITY_INCIDENTS"),
    "Create Tags": frozenset({"CREATE_TAGS", "MANAGE_TAGS"}),
    "Manage Structured Properties": frozenset({"MANAGE_STRUCTURED_PROPERTIES"}),
    "Manage Documents": frozenset({"MANAGE_DOCUMENTS"}),
}
_NEEDED: dict[type, tuple[str, ...]] = {  # on an asset, then on a column
    writes.SetDescription: ("Edit Description", "Edit Dataset Column Descriptions"),
    writes.SetOwner: ("Edit Owners",),
    writes.SetTag: ("Edit Tags", "Edit Dataset Column Tags"),
    writes.SetTerm: ("Edit Glossary Terms", "Edit Dataset Column Glossary Terms"),
    writes.SetDomain: ("Edit Domain",),
    writes.SetDeprecation: ("Edit Deprecation",),
    writes.SaveDocument: ("Manage Documents",),
    writes.SetLink: ("Edit Links",),
    writes.SetNumber: ("Edit Properties and Manage Structured Properties",),
    writes.RaiseIncident: ("Edit Incidents",),
    writes.SetIncidentState: ("Edit Incidents",),
}


def needed_for(write: Write) -> str:
    is_tagging = isinstance(write, writes.SetTag) and write.present
    creation = " (and Create Tags, for a new tag)" * is_tagging
    return _NEEDED[type(write)][bool(column_of(write))] + creation
