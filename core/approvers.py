"""Who may approve: an asset's owners, directly or through a group, and the site's approvers."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from core.catalog.protocol import CatalogError
from core.domain.assets import Asset
from core.domain.entities import Query
from core.domain.layout import Mention
from core.domain.people import Directory, DirectoryError, Person
from core.domain.urns import Kind, Urn
from core.turn import Turn

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ApprovalPolicy:
    directory: Directory | None
    approvers: Sequence[str] = ()
    require_second_person: bool = False

    async def may_approve(self, turn: Turn, person_id: str, asset: Asset) -> bool:
        """False where a lookup fails."""
        try:
            person = await self.identify(turn, person_id)
            return (await self.entitled(turn, person, [asset]))[0]
        except (DirectoryError, CatalogError) as error:
            log.warning("Could not check who may approve: %s", error)
            return False

    async def identify(self, turn: Turn, person_id: str) -> Person:
        """Who they are at this moment: they may have left since they reacted."""
        asker = turn.question.asker
        if asker and asker.is_operator and asker.id == person_id:
            return asker
        if not self.directory:
            raise DirectoryError("Slack is not connected.")
        return await self.directory.person(person_id)

    async def entitled(
        self, turn: Turn, person: Person, assets: Sequence[Asset | None]
    ) -> list[bool]:
        """One answer an asset; None has no owners. Raises if a lookup that matters fails."""
        if not person.is_member:
            return [False] * len(assets)
        if person.is_operator or person.id in self.approvers:
            return [True] * len(assets)
        owners = [asset.owners if asset else () for asset in assets]
        email = _folded(person.email)
        owns = [
            bool(email) and any(not o.is_group and _folded(o.email) == email for o in held)
            for held in owners
        ]
        if all(owns):
            return owns
        if email and any(owner.is_group for held in owners for owner in held):
            groups = await _groups_of(turn, email)
            owns = [
                direct or any(owner.urn in groups for owner in held)
                for direct, held in zip(owns, owners, strict=True)
            ]
        if not all(owns) and person.id in await self._approver_ids():
            return [True] * len(assets)
        return owns

    async def named_approvers(self, most: int) -> list[Mention]:
        """Some who could approve now; where Slack cannot say, those whom the setting names."""
        try:
            ids = (await self._approver_ids())[:most]
            people = [await self.directory.person(i) for i in ids] if self.directory else []
        except DirectoryError:
            ids = [approver for approver in self.approvers if not _is_group(approver)]
            return [Mention("an approver", person_id=person_id) for person_id in ids[:most]]
        return [Mention(p.name, person_id=p.id) for p in people if p.is_member]

    async def _approver_ids(self) -> list[str]:
        ids: list[str] = []
        for approver in self.approvers:
            if not _is_group(approver):
                ids.append(approver)
            elif self.directory:
                ids += sorted(await self.directory.group_members(approver))
        return list(dict.fromkeys(ids))


async def _groups_of(turn: Turn, email: str) -> set[Urn]:
    [hits] = await turn.catalog.search([Query(kinds=(Kind.USER,), names=(email,))])
    # Search also matches names and emails that people can edit, so compare the fixed one.
    users = [user for user in hits.entities if _folded(user.email) == email]
    return {group.urn for user in users for group in user.groups}


def _is_group(slack_id: str) -> bool:
    return slack_id.startswith("S")


def _folded(email: str) -> str:
    # Not casefold, which makes different addresses equal: "ß" and "ss".
    return email.strip().lower()
