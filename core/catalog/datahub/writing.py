"""Writes to a live DataHub. Each reads by URN first, so that a repeat changes nothing."""

import asyncio
from contextlib import suppress
from copy import deepcopy
from typing import Any, assert_never
from weakref import WeakValueDictionary

from core.catalog import write_rules
from core.catalog.datahub.client import AlreadyExists, Forbidden, GmsClient, Json
from core.catalog.datahub.incidents import Incidents
from core.catalog.datahub.nodes import at, items
from core.catalog.datahub.queries import TYPES
from core.catalog.protocol import Catalog, CatalogError, CatalogRefusal, WriteConflict
from core.catalog.stored.entities import ONE_TEXT
from core.domain.clock import system_clock, to_millis
from core.domain.entities import Entity, Part, WebLink
from core.domain.urns import Kind, Urn, column_name, id_of, kind_of
from core.domain.writes import (
    RaiseIncident,
    SaveDocument,
    SetDescription,
    SetIncidentState,
    SetLink,
    SetNumber,
    SetTag,
    Write,
)

# What a refusal tells people to grant.
_PRIVILEGES: dict[type, str] = {
    SetDescription: "Edit Description (for a column, Edit Dataset Column Descriptions)",
    SaveDocument: "Manage Documents",
    SetLink: "Edit Links",
    SetTag: "Edit Tags and Create Tags",
    SetNumber: "Edit Properties and Manage Structured Properties",
    RaiseIncident: "Edit Incidents",
    SetIncidentState: "Edit Incidents",
}
_OWN_MUTATION = frozenset({Kind.DASHBOARD, Kind.CHART, Kind.JOB, Kind.FLOW, Kind.GROUP})
_ABSENT = "-1"  # the version of an aspect that has never been written
_RACES = 3


class Writer:
    def __init__(self, client: GmsClient, catalog: Catalog, incidents: Incidents) -> None:
        self._incidents = incidents
        self._client = client
        self._catalog = catalog
        # Most mutations rewrite a whole aspect with no version check.
        self._locks: WeakValueDictionary[Urn, asyncio.Lock] = WeakValueDictionary()

    async def write(self, change: Write) -> None:
        write_rules.check_urn(change)
        async with self._locks.setdefault(change.urn, asyncio.Lock()):
            try:
                await self._apply(change)
            except Forbidden:
                raise Forbidden(
                    f"DataHub refused to change {id_of(change.urn)}. Grant the bot's token "
                    f"{_PRIVILEGES[type(change)]}, then approve again."
                ) from None

    async def _apply(self, change: Write) -> None:
        match change:
            case SetDescription():
                await self._describe(change)
            case SaveDocument():
                await self._save_document(change)
            case SetLink():
                await self._set_link(change)
            case SetTag():
                await self._set_tag(change)
            case SetNumber():
                await self._set_number(change)
            case RaiseIncident():
                await self._raise_incident(change)
            case SetIncidentState():
                await self._set_incident_state(change)
            case _:
                assert_never(change)

    async def _describe(self, change: SetDescription) -> None:
        entity = await self._existing(change.urn, *([Part.SCHEMA] if change.column else []))
        if write_rules.replaced_description(change, entity) == change.text:
            return
        if await self._describe_if_unchanged(change, entity):
            return
        if entity.kind in _OWN_MUTATION:
            await self._run(f"Describe{TYPES[entity.kind][0]}", urn=change.urn, text=change.text)
            return
        update = {"resourceUrn": change.urn, "description": change.text}
        if change.column:
            update |= {"subResourceType": "DATASET_FIELD", "subResource": change.column}
        await self._run("UpdateDescription", input=update)

    async def _describe_if_unchanged(self, change: SetDescription, entity: Entity) -> bool:
        """A conditional write. False where the token, a proxy or an old aspect rules it out."""
        aspect = (
            "editableSchemaMetadata" if change.column else write_rules.DESCRIBED_IN[entity.kind]
        )
        path = f"/openapi/v3/entity/{entity.kind}/batchGet?systemMetadata=true"
        for _ in range(_RACES):
            try:
                found = await self._client.read(path, [{"urn": change.urn, aspect: {}}])
                held = at(found[0], aspect) if found else None
                version = at(held, "systemMetadata", "version") if held else _ABSENT
                if not version or (not held and entity.kind in ONE_TEXT):
                    return False
                value = deepcopy(at(held, "value") or {})
                before = _put_description(value, change)
                if before == change.text:
                    return True
                if (before or "") not in (change.expected, change.text):
                    break
                await self._upsert(change.urn, aspect, value, version)
                return True
            except WriteConflict:
                continue  # perhaps only another column changed, or our own retry had landed
            except CatalogRefusal:
                return False
        raise write_rules.conflict(entity)

    async def _save_document(self, change: SaveDocument) -> None:
        if not await self._catalog.has_documents():
            raise CatalogRefusal("This DataHub has no documents. They need version 1.4 or later.")
        state = "PUBLISHED" if change.published else "UNPUBLISHED"
        shared = {"title": change.title, "state": state}
        content = {"contents": {"text": change.text}, "relatedAssets": change.related}
        try:
            identity = {"id": change.urn.removeprefix("urn:li:document:")}
            await self._run("CreateDocument", input=identity | shared | content)
        except AlreadyExists:
            await self._run(
                "RewriteDocument",
                urn=change.urn,
                text=change.text,
                related=change.related,
                **shared,
            )

    async def _set_link(self, change: SetLink) -> None:
        links = (await self._existing(change.urn, Part.DOCUMENTS)).links
        if (WebLink(change.url, change.label) in links) == change.present:
            return
        link = {"resourceUrn": change.urn, "linkUrl": change.url}
        if not change.present:
            # Before 1.3 a URL has one link and takes no label; later, no label removes them all.
            several = sum(each.url == change.url for each in links) > 1
            await self._run("RemoveLink", input=link | ({"label": change.label} if several else {}))
            return
        try:
            await self._run("AddLink", input=link | {"label": change.label})
        except CatalogError:
            # A repeat is an error with no code of its own, and a retry may have been one.
            links = (await self._existing(change.urn, Part.DOCUMENTS)).links
            if WebLink(change.url, change.label) not in links:
                raise

    async def _set_tag(self, change: SetTag) -> None:
        tags = (await self._existing(change.urn)).tags
        if any(tag.urn == change.tag for tag in tags) == change.present:
            return
        if not change.present:
            await self._run("RemoveTag", input={"resourceUrn": change.urn, "tagUrn": change.tag})
            return
        if not (await self._catalog.get([change.tag]))[change.tag].exists:
            tag = {"id": change.tag.removeprefix("urn:li:tag:"), "name": id_of(change.tag)}
            with suppress(AlreadyExists):
                await self._run("CreateTag", input=tag)
        await self._run("AddTags", input={"resourceUrn": change.urn, "tagUrns": [change.tag]})

    async def _set_number(self, change: SetNumber) -> None:
        entity = await self._existing(change.urn)
        urn, asset = f"urn:li:structuredProperty:{change.name}", {"assetUrn": change.urn}
        if change.value is None:
            if any(held.name == change.name for held in entity.properties):
                await self._run("RemoveProperty", input=asset | {"structuredPropertyUrns": [urn]})
            return
        # Asking first spares a token that may set the property but not define one.
        if not (await self._client.query("Exists", {"urn": urn})).require("entityExists"):
            kinds = dict.fromkeys((Kind.DATASET, Kind.DASHBOARD, Kind.CHART, Kind.JOB, entity.kind))
            definition = {"id": change.name} | write_rules.number_definition(change, kinds)
            with suppress(AlreadyExists):
                await self._run("DefineProperty", input=definition)
        values = [{"structuredPropertyUrn": urn, "values": [{"numberValue": change.value}]}]
        await self._run("SetProperty", input=asset | {"structuredPropertyInputParams": values})

    async def _raise_incident(self, change: RaiseIncident) -> None:
        await self._existing(change.asset)
        if (await self._catalog.get([change.urn]))[change.urn].exists:
            return  # and it may have been resolved since
        caller = (await self._client.query("Caller", {})).require("me")
        stamp = {"time": to_millis(system_clock()), "actor": caller["corpUser"]["urn"]}
        info = write_rules.incident_info(change, stamp)
        try:
            with suppress(WriteConflict):  # our own retry had landed
                await self._upsert(change.urn, "incidentInfo", info, _ABSENT)
        except Forbidden:
            await self._incidents.raise_once(change)

    async def _set_incident_state(self, change: SetIncidentState) -> None:
        [incident] = (await self._existing(change.urn, Part.SIGNALS)).incidents
        status = {"state": "ACTIVE" if change.active else "RESOLVED", "message": change.message}
        await self._run("SetIncidentState", urn=incident.urn, input=status)

    async def _existing(self, urn: Urn, *parts: Part) -> Entity:
        """Refuses an unknown URN, because a mutation on one would create it."""
        entity = (await self._catalog.get([urn], parts))[urn]
        if not entity.exists:
            raise CatalogRefusal(f"{urn} is not in the catalogue. Check that it still exists.")
        if entity.unread:
            raise CatalogError(
                f"{entity.name} could not be read, so it was not changed. Try again."
            )
        return entity

    async def _upsert(self, urn: Urn, aspect: str, value: Json, version: str) -> None:
        entity = {"urn": urn, aspect: {"value": value, "headers": {"If-Version-Match": version}}}
        await self._client.upsert(kind_of(urn), entity)

    async def _run(self, mutation: str, **variables: Any) -> None:
        await self._client.mutate(mutation, variables)


def _put_description(aspect: Json, change: SetDescription) -> str | None:
    """Changes a stored aspect, and returns the text that it showed before."""
    holder, key = aspect, "definition" if kind_of(change.urn) is Kind.TERM else "description"
    shown = holder.get(key)
    if change.column:
        edits = aspect["editableSchemaFieldInfo"] = items(aspect, "editableSchemaFieldInfo")
        exact = [edit for edit in edits if edit["fieldPath"] == change.column]
        name = column_name(change.column).casefold()
        alike = [edit for edit in edits if column_name(edit["fieldPath"]).casefold() == name]
        shown = (exact or alike or [{}])[-1].get(key)
        holder = exact[-1] if exact else {"fieldPath": change.column}
        if not exact:
            edits.append(holder)
    holder[key] = change.text
    return None if shown is None else str(shown)
