import io

import pytest
from PIL import Image

from blocks.picture import draw
from tests.support import metadata as m
from tests.support.estate import NOW, report_on, table, urn

RED, AMBER, GREEN = (198, 40, 40), (255, 227, 179), (220, 243, 227)


@pytest.fixture
def picture(make_catalog, db):
    async def of(*groups):
        catalog = make_catalog([record for group in groups for record in group], NOW)
        png = draw(await report_on(catalog, db, "t0"))
        return png and Image.open(io.BytesIO(png))

    return of


def boxes_from_the_top(image):
    """The colours of health that fill whole boxes, and not just the legend."""
    small = image.resize((image.width // 4, image.height // 4), Image.Resampling.NEAREST)
    rows = (small.crop((0, y, small.width, y + 1)).getcolors(10**4) for y in range(small.height))
    filled = (colour for row in rows for count, colour in row if count > 75)
    return [colour for colour in dict.fromkeys(filled) if colour in (RED, AMBER, GREEN)]


async def test_the_path_runs_down_from_the_origin_coloured_by_health(picture):
    image = await picture(table("t2", missed=2), table("t1", "t2", missed=2), table("t0", "t1"))
    assert (image.format, boxes_from_the_top(image)) == ("PNG", [RED, AMBER, GREEN])


async def test_a_healthy_lineage_has_no_red_box(picture):
    assert boxes_from_the_top(await picture(table("t1", "t0"), table("t0", "t1"))) == [GREEN]


async def test_an_asset_with_no_lineage_has_no_picture(picture):
    assert await picture(table("t0", missed=2)) is None


async def test_a_huge_lineage_with_odd_names_stays_a_readable_size(picture):
    chain = [table(f"t{n}", f"t{n + 1}", f"side{n}") + table(f"side{n}") for n in range(40)]
    odd = m.dataset(urn("t40"), name="注文\n\x00é" + "w" * 5000)
    image = await picture(*chain, table("t40", missed=2), odd)
    assert image.width <= 1800
    assert image.height <= 3400
    assert RED in boxes_from_the_top(image)
