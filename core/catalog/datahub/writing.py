"""Writes to a live DataHub. Each reads by URN first, so that a repeat changes nothing."""

import asyncio
from contextlib import suppress
from copy import deepcopy
from typing import Any, assert_never
from weakref import WeakValueDictionary

from core.catalog import write_rules
from core.catalog.datahub.client import AlreadyExists, Forbidden, GmsClient, Json
from core.catalog.datahub.incidents import Incidents
from core.catalog.datahub.nodes import at, items, text
from core.catalog.datahub.privileges import needed_for
from core.catalog.datahub.queries import TYPES
from core.catalog.protocol import Catalog, CatalogError, CatalogRefusal, WriteConflict
from core.catalog.stored.entities import ONE_TEXT
from core.domain.clock import system_clock, to_millis
from core.domain.entities import Entity, Part, WebLink
from core.domain.urns import Kind, Urn, column_name, id_of, kind_of
from core.domain.writes import (
    RaiseIncident,
    SaveDocument,
    SetDeprecation,
    SetDescription,
    SetDomain,
    SetIncidentState,
    SetLink,
    SetNumber,
    SetOwner,
    SetTag,
    SetTerm,
    Write,
    column_of,
)

# The older roles have no ownership type that a mutation would accept by its URN.
_BUILT_IN_ROLES = ("TECHNICAL_OWNER", "BUSINESS_OWNER", "DATA_STEWARD", "NONE", "CUSTOM")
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
                    f"{needed_for(change)}, then approve again."
                ) from None

    async def _apply(self, change: Write) -> None:
        if referent := write_rules.referent(change):
            await self._existing(referent)
        match change:
            case SetDescription():
                await self._describe(change)
            case SaveDocument():
                await self._save_document(change)
            case SetLink():
                await self._set_link(change)
            case SetTag() | SetTerm():
                await self._set_label(change)
            case SetOwner():
                await self._set_owner(change)
            case SetDomain():
                await self._existing(change.urn)
                domain = {"domain": change.domain} if change.domain else {}
                await self._run("SetDomain" if domain else "UnsetDomain", urn=change.urn, **domain)
            case SetDeprecation():
                await self._set_deprecation(change)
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
        await self._run("UpdateDescription", input=_place(change) | {"description": change.text})

    async def _describe_if_unchanged(self, change: SetDescription, entity: Entity) -> bool:
        """A conditional write. False where the token, a proxy or an old aspect rules it out."""
        aspect = (
            "editableSchemaMetadata" if change.column else write_rules.DESCRIBED_IN[entity.kind]
        )
        for _ in range(_RACES):
            try:
                value, version = await self._versioned(change.urn, aspect)
                if not version or (version == _ABSENT and entity.kind in ONE_TEXT):
                    return False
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

    async def _set_label(self, change: SetTag | SetTerm) -> None:
        entity = await self._existing(change.urn, *([Part.SCHEMA] if change.column else []))
        if write_rules.is_labelled(change, entity) == change.present:
            return
        label, noun = write_rules.label_of(change), "Tag" if isinstance(change, SetTag) else "Term"
        if not change.present:
            await self._run(f"Remove{noun}", input=_place(change) | {f"{noun.lower()}Urn": label})
            return
        if noun == "Tag" and not (await self._catalog.get([label]))[label].exists:
            tag = {"id": label.removeprefix("urn:li:tag:"), "name": id_of(label)}
            with suppress(AlreadyExists):
                await self._run("CreateTag", input=tag)
        await self._run(f"Add{noun}s", input=_place(change) | {f"{noun.lower()}Urns": [label]})

    async def _set_owner(self, change: SetOwner) -> None:
        owners, place = (await self._existing(change.urn)).owners, _place(change)
        held = {owner.role_urn for owner in owners if owner.urn == change.owner}
        sort = "CORP_GROUP" if kind_of(change.owner) is Kind.GROUP else "CORP_USER"
        who = {"ownerUrn": change.owner}
        if new := [role for role in change.roles if role not in held]:
            added = [who | {"ownerEntityType": sort} | _role(role) for role in new]
            if not await self._restore_older_roles(change, added):
                await self._run("AddOwners", input=place | {"owners": added})
        if held and not change.roles:
            await self._run("RemoveOwner", input=place | who)
            return
        for role in sorted(held.difference(change.roles)):
            await self._run("RemoveOwner", input=place | who | {"ownershipTypeUrn": role})

    async def _restore_older_roles(self, change: SetOwner, added: list[Json]) -> bool:
        """Before 1.4, `addOwners` fails on a role with no URN. False where it is left to that."""
        if all("ownershipTypeUrn" in each for each in added):
            return False
        owners = [
            {"owner": change.owner, "type": each["type"]}
            | ({"typeUrn": each["ownershipTypeUrn"]} if "ownershipTypeUrn" in each else {})
            for each in added
        ]
        with suppress(CatalogRefusal):
            value, version = await self._versioned(change.urn, "ownership")
            if version:
                value["owners"] = [*items(value, "owners"), *owners]
                await self._upsert(change.urn, "ownership", value, version)
                return True
        return False

    async def _set_deprecation(self, change: SetDeprecation) -> None:
        await self._existing(change.urn)
        extras = {"replacement": change.successor, "decommissionTime": change.decommission}
        update = {"urn": change.urn, "deprecated": change.deprecated, "note": change.note}
        await self._run("SetDeprecation", input=update | {k: v for k, v in extras.items() if v})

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
            raise write_rules.absent(urn)
        if entity.unread:
            raise CatalogError(
                f"{entity.name} could not be read, so it was not changed. Try again."
            )
        return entity

    async def _versioned(self, urn: Urn, aspect: str) -> tuple[Json, str]:
        """A copy of a stored aspect, and its version. That is empty for a very old one."""
        path = f"/openapi/v3/entity/{kind_of(urn)}/batchGet?systemMetadata=true"
        found = await self._client.read(path, [{"urn": urn, aspect: {}}])
        if not (held := at(found[0], aspect) if found else None):
            return {}, _ABSENT
        return deepcopy(at(held, "value") or {}), text(held, "systemMetadata", "version")

    async def _upsert(self, urn: Urn, aspect: str, value: Json, version: str) -> None:
        entity = {"urn": urn, aspect: {"value": value, "headers": {"If-Version-Match": version}}}
        await self._client.upsert(kind_of(urn), entity)

    async def _run(self, mutation: str, **variables: Any) -> None:
        await self._client.mutate(mutation, variables)


def _place(change: Write) -> Json:
    column = {"subResourceType": "DATASET_FIELD", "subResource": column_of(change)}
    return {"resourceUrn": change.urn} | (column if column_of(change) else {})


def _role(role: Urn) -> Json:
    legacy = write_rules.legacy_role(role)
    return {"type": legacy} | ({"ownershipTypeUrn": role} if legacy in _BUILT_IN_ROLES else {})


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
