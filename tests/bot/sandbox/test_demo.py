"""The demo: its server over HTTP, and its page in Chromium."""

import asyncio
import json
import shutil
import socket
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

import aiohttp
import pytest

from bot.sandbox.demo import open_demo
from bot.settings import Settings, SettingsError
from core.catalog.sample import FEATURED
from tests.support import metadata
from tests.support.dbt import write_target


@asynccontextmanager
async def demo_client(**settings):
    async with open_demo(Settings(port=0, **settings)) as url, aiohttp.ClientSession(url) as http:
        yield http


async def state_of(http, **query):
    return await (await http.get("/state", params=query)).json()


async def act(http, user, until, **details):
    """The state that this person sees, once `until` holds of it."""
    await http.post("/act", json={"verb": "say", "user": user, **details})
    state = await state_of(http, user=user)
    async with asyncio.timeout(60):
        while not until(state):
            state = await state_of(http, user=user, since=state["version"])
    return state


async def play_all(http):
    for number, step in enumerate((await state_of(http))["steps"]):
        reply = await http.post(
            "/act", json={"verb": "step", "user": step["actor"], "step": number}
        )
        assert await reply.json() == {"error": ""}, step
    return await state_of(http)


async def test_it_touches_nothing_that_the_user_has_configured(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as real:
        address = f"127.0.0.1:{real.getsockname()[1]}"
        monkeypatch.setenv("DATAHUB_GMS_URL", f"http://{address}")
        monkeypatch.setenv("SLACK_API_URL", f"http://{address}/api/")
        monkeypatch.setenv("SLACK_APP_TOKEN", "xapp-real")
        monkeypatch.setenv("MYCELIUM_DATA_DIR", str(tmp_path / "real"))
        Path(".env").write_text(f"DATABASE_URL=postgresql://{address}/x\nMYCELIUM_CHANNELS=C0REAL")
        Path(".datahubenv").write_text(f"gms:\n  server: http://{address}\n")

        async with demo_client() as http:
            await play_all(http)
            state = await (await http.get("/state", params={"asset": FEATURED})).json()

        real.setblocking(False)
        with pytest.raises(BlockingIOError):
            real.accept()
    assert not (tmp_path / "real").exists()
    assert any(title.startswith("Investigation:") for title, _ in state["entry"]["documents"])


async def test_it_refuses_other_hosts_other_origins_and_bad_input():
    async with demo_client() as http:
        user = (await state_of(http))["user"]
        hello = {"verb": "say", "user": user, "text": "hello"}
        refused = [
            await http.get("/state", headers={"Host": "elsewhere.example.com"}),
            await http.post("/act", json=hello, headers={"Origin": "https://example.com"}),
            await http.post("/act", json=hello, headers={"Origin": "null"}),
            await http.post("/act", data="{"),
            await http.post("/act", json=hello | {"user": "U0MYCELIUM"}),
            await http.post("/act", json=hello | {"text": "x" * 40_001}),
            await http.post("/act", json=hello | {"verb": "step", "step": 3}),
        ]
        assert [reply.status for reply in refused] == [403] * 3 + [400] * 4
        assert (await state_of(http))["messages"] == []


async def test_the_story_is_told_over_any_catalogue_even_an_unowned_one(tmp_path):
    raw, orders = metadata.dataset_urn("shop.raw.events"), metadata.dataset_urn("shop.mart.orders")
    records = [
        *metadata.dataset(raw, columns=["id", "amount"]),
        *metadata.dataset(orders, columns=["id", "total"], upstreams=[raw]),
    ]
    (path := tmp_path / "shop.json").write_text(json.dumps(records))
    async with demo_client(mycelium_catalog=str(path)) as http:
        state = await play_all(http)
    assert state["entry"]["documents"][0][0].startswith("Investigation: orders")
    assert any("amount_v2" in message["text"] for message in state["messages"])


async def test_nobody_sees_anothers_private_report_or_direct_messages():
    async with demo_client() as http:
        sam, maya = (await state_of(http))["roles"]
        triage = "/mycelium triage rider_retention is wrong"
        await act(http, sam, lambda state: state["foraging"], text=triage)
        asked = {"text": "why is station_availability nearly empty?", "direct": True}
        own = await act(http, sam, lambda state: len(state["messages"]) > 2, **asked)
        assert own["foraging"]["subject"] == own["entry"]["name"] == "station_availability"
        other = await state_of(http, user=maya)
        assert (other["messages"], other["foraging"]) == ([], None)
        assert other["entry"]["urn"] == FEATURED


async def test_a_step_that_is_played_again_does_nothing():
    async with demo_client() as http:
        played = await play_all(http)
        again = await play_all(http)
    assert (again["messages"], again["entry"]) == (played["messages"], played["entry"])


async def test_a_dbt_target_gets_suggestions_that_are_answered_from_it(tmp_path):
    pytest.importorskip("datahub.ingestion.source.dbt.dbt_core")
    target = write_target(tmp_path / "target", datetime(2026, 9, 1, tzinfo=UTC), 3, failing="m1")
    async with demo_client(mycelium_catalog=str(target)) as http:
        state = await state_of(http)
        assert state["suggested"][0] == "@mycelium what is wrong with m1?"
        assert any("if I drop" in text for text in state["suggested"])
        for text in state["suggested"]:
            count = len(state["messages"])

            def replies(state, count=count):
                roots = [m["ts"] for m in state["messages"][count:] if m["user"] == state["user"]]
                return [m for m in state["messages"] if m.get("thread_ts") in roots][1:]

            state = await act(http, state["user"], replies, text=text)
            assert "I did not" not in replies(state)[0]["text"], text
            assert "found nothing" not in replies(state)[0]["text"], text


async def test_a_chosen_port_that_is_taken_names_the_remedy():
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(SettingsError, match="--port"),
    ):
        async with open_demo(Settings(port=taken.getsockname()[1])):
            pass


@pytest.fixture
async def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    from playwright.async_api import async_playwright

    async with open_demo(Settings(port=0)) as url, async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)
        page = await browser.new_page(viewport={"width": 1280, "height": 800})
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
        await page.goto(url)
        yield page
        await browser.close()
    assert faults == []


async def sees(page, selector, text=""):
    await page.locator(selector, has_text=text).last.wait_for()


async def press(page, name):
    await page.get_by_role("button", name=name).last.click()


async def send(page, text):
    await page.get_by_label("Message", exact=True).fill(text)
    await page.keyboard.press("Enter")


async def test_the_steps_lead_through_the_whole_story(page):
    await press(page, "Look something up")
    await sees(page, ".replies article", "Maya Lindqvist")
    await press(page, "An alert fires")
    await sees(page, ".attachment", "Freshness check failed")

    await press(page, "Ask for a report")
    await sees(page, ".replies article", "Not determined")
    await sees(page, "#foraging g.origin", "load_payments")
    await sees(page, "#foraging .cost", "0 model calls")
    await page.wait_for_function("() => document.querySelector('.file img')?.naturalWidth > 0")
    assert await page.locator("#foraging path.lit").count() >= 3

    await press(page, "Try to approve it")
    await sees(page, "article.private", "Maya Lindqvist")
    assert await page.locator("#entry summary", has_text="Investigation").count() == 0
    await press(page, "Approve it as the owner")
    await sees(page, "#entry summary", "Investigation: daily_revenue")
    assert await page.locator("article.private").count() == 0

    await press(page, "Ask the same again")
    await sees(page, ".thread:nth-of-type(3)", "From memory")
    await press(page, "Rename a column upstream")
    await sees(page, "#columns .column", "net_amount_v2")
    await press(page, "Catch the drift")
    await sees(page, ".thread:nth-of-type(4)", "net_amount_v2")

    alert = page.locator(".thread", has_text="Freshness check failed")
    assert await page.locator("article", has_text="has recovered").count() == 0
    await press(page, "Mend the load")
    await alert.locator("article", has_text="in this order: fct_payments, daily_revenue").wait_for()
    assert await page.locator("article", has_text="It's fixed").count() == 0
    await press(page, "Rebuild the tables")
    await alert.locator("article", has_text="It's fixed").get_by_text("Time to recovery").wait_for()
    await press(page, "Maya Lindqvist")
    account = page.locator("article", has_text="Save what happened to daily_revenue")
    await account.get_by_role("button", name="Approve").click()
    await sees(page, "#entry summary", "Incident: daily_revenue")

    await press(page, "Catch a change of SQL")
    await sees(page, ".thread:nth-of-type(5)", "- left join repairs")
    await sees(page, "#foraging g.origin", "fleet_health")
    await press(page, "App Home")
    await sees(page, "#home", "1 borne out, 0 refuted")


async def test_people_can_use_commands_threads_buttons_modals_and_reactions(page):
    await send(page, "/mycelium who owns fct_trips?")
    await sees(page, "article.private", "Kenji Morita")
    await page.get_by_role("link", name="fct_trips").first.click()
    await sees(page, "#entry h3", "fct_trips")

    await press(page, "Maya Lindqvist")
    await send(page, "@mycelium set the description of daily_revenue to: A first draft.")
    await press(page, "Edit")
    markup = "<img src=x onerror=alert(1)> & *more*"
    await page.get_by_label("Text to write").fill(markup)
    await page.get_by_role("button", name="Propose", exact=True).click()
    proposal = page.locator("article", has=page.locator("pre", has_text=markup))
    await proposal.locator(".reactions").get_by_label("white_check_mark").click()
    await sees(page, "#entry .description", "<img src=x onerror=alert(1)> & more")

    await press(page, "Reply in thread")
    await send(page, "who owns it?")
    await sees(page, ".replies article", "Finance Analytics")
    await press(page, "App Home")
    await sees(page, "#home h3")


async def test_the_panel_shows_what_was_just_written(page):
    await press(page, "Maya Lindqvist")
    for change, written in (
        ("raise an incident on daily_revenue: Totals are doubled", "#entry .written .P1"),
        ("set the description of daily_revenue.day to: A **UTC** day", "#columns .written strong"),
    ):
        await send(page, f"@mycelium {change}")
        await page.get_by_role("button", name="Approve", exact=True).click()
        await sees(page, written)
        assert 0 < (await page.locator(written).bounding_box())["y"] < 800


async def test_on_a_phone_every_screen_fits_and_the_panel_is_a_tab(page):
    await page.set_viewport_size({"width": 360, "height": 740})
    await send(page, "@mycelium why is daily_revenue stale?")
    await page.get_by_role("link", name="load_payments").first.click()
    await sees(page, "#entry h3", "load_payments")
    for tab in ("Catalogue", "App Home", "data-incidents", "Messages"):
        await page.locator("header").get_by_role("button", name=tab).click()
        assert await page.evaluate("document.documentElement.scrollWidth") == 360
    await page.locator("#suggested button").first.click()
    await sees(page, ".replies article", "Mycelium")
