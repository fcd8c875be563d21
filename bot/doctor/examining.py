"""Checks a site's Slack app, DataHub, model and database, and changes none of them."""

import asyncio
import re
from collections.abc import Callable
from importlib.metadata import version

from bot.doctor import probes
from bot.doctor.catalog import check_catalog
from bot.doctor.checks import Check, Checks, fail
from bot.doctor.database import check_database
from bot.doctor.model import check_model
from bot.doctor.slack import check_slack
from bot.settings import Settings, SettingsError
from bot.wiring import (
    datahub_address,
)
from core.catalog.datahub import checkup
from core.catalog.datahub.catalog import DataHubCatalog
from core.catalog.protocol import CatalogError
from core.domain.errors import MyceliumError

_DEADLINE_SECONDS = 20


async def examine(settings: Settings) -> dict[str, list[Check]]:
    """Each area's checks stop at the first failure that leaves nothing more to learn."""

    async def run(area: Callable[[Settings], Checks]) -> list[Check]:
        checks = []
        is_import = (
            area is check_catalog and settings.mycelium_catalog
        )  # as slow as its files are big
        try:
            async with asyncio.timeout(None if is_import else _DEADLINE_SECONDS):
                async for check in area(settings):
                    checks.append(check)
        except MyceliumError as error:
            checks.append(fail(str(error)))
        except TimeoutError:
            checks.append(fail(f"No answer in {_DEADLINE_SECONDS} s. Check the network."))
        return checks

    areas = {
        "Slack": check_slack,
        "DataHub": check_catalog,
        "Model": check_model,
        "Database": check_database,
    }
    return dict(zip(areas, await asyncio.gather(*map(run, areas.values())), strict=True))


async def examine_deeply(settings: Settings) -> dict[str, list[Check]]:
    """Only reads. No address, token, user or asset is named, so that it can be published."""
    if not (address := datahub_address(settings)):
        raise SettingsError("--deep tests a live DataHub. Set DATAHUB_GMS_URL, and no catalogue.")
    catalog = DataHubCatalog(*address, as_of=settings.mycelium_as_of)
    try:
        release, _ = await checkup.identify(catalog.client)
        number = re.match(r"v?\d+(\.\d+)+", release)  # a private build's suffix may name its site
        title = (
            f"Mycelium {version('mycelium-bot')} on DataHub {number[0] if number else 'unknown'}"
        )
        return {title: [check async for check in probes.probe(catalog)]}
    except CatalogError as error:
        return {"DataHub": [fail(f"{error.summary}. Run this without --deep for the remedy.")]}
    finally:
        await catalog.close()
