import pytest

from core.catalog.datahub.privileges import PRIVILEGES
from core.catalog.protocol import CatalogRefusal
from core.domain.urns import ownership_type
from core.domain.writes import (
    RaiseIncident,
    SetDeprecation,
    SetDescription,
    SetDomain,
    SetOwner,
    SetTag,
    SetTerm,
)
from tests.support.contract import ADA, DOMAIN, INCIDENT, RAW, TAG, TERM, records
from tests.support.gms import serve_gms

NEEDS = {
    "Edit Description": SetDescription(RAW, "Text.", ""),
    "Edit Dataset Column Descriptions": SetDescription(RAW, "Text.", "", "myc_cents"),
    "Edit Owners": SetOwner(RAW, ADA, (ownership_type("technical_owner"),)),
    "Edit Tags": SetTag(RAW, TAG),
    "Edit Dataset Column Tags": SetTag(RAW, TAG, column="myc_cents"),
    "Edit Glossary Terms": SetTerm(RAW, TERM),
    "Edit Dataset Column Glossary Terms": SetTerm(RAW, TERM, column="myc_cents"),
    "Edit Domain": SetDomain(RAW, DOMAIN),
    "Edit Deprecation": SetDeprecation(RAW, False),
    "Edit Incidents": RaiseIncident(INCIDENT, RAW, "Late", "Late", "critical"),
}


@pytest.mark.parametrize("name", NEEDS)
async def test_the_privilege_that_a_refusal_names_is_the_one_that_is_needed(make_catalog, name):
    own = PRIVILEGES[name] - {"EDIT_ENTITY"}
    async with serve_gms(make_catalog(records())) as gms:
        live = gms.connect()
        gms.privileges = set().union(*PRIVILEGES.values()) - PRIVILEGES[name]
        with pytest.raises(CatalogRefusal, match=f"token {name}"):
            await live.write(NEEDS[name])
        gms.privileges = set(own)
        await live.write(NEEDS[name])
