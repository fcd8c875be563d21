"""Saves what a release stores, for tests/releases/: python -m scripts.release_data CHECKOUT

All of it is written by the code in CHECKOUT, so Mycelium is imported only once that is on the path.
"""

import argparse
import asyncio
import json
import logging
import os
import re
import sqlite3
import sys
import tempfile
from contextlib import chdir, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "tests" / "releases" / "1"
AS_OF = datetime(2026, 9, 15, 3, 0, tzinfo=UTC)
WORKSPACE_URL = "https://slack.example/"  # for permalinks, in place of the stand-in's port


def catalogue():
    """`payments` stopped three days ago, and with it `revenue` and `refunds`."""
    from tests.support import metadata as m

    def urn(name):
        return m.dataset_urn(f"shop.{name}")

    def table(name, owner="olga", **more):
        more = {"description": f"Nightly {name}."} | more
        return m.dataset(urn(name), owners=[m.user_urn(owner)], **more)

    columns, stopped = ["id", "amount_cents"], AS_OF - timedelta(days=3, hours=1)
    records = [
        *m.person("olga", "Olga Berg"),
        *m.person("ravi", "Ravi Nair"),
        *table("payments", "ravi", columns=columns),
        *m.operations(urn("payments"), m.daily(stopped - timedelta(hours=1), 8)),
    ]
    for name in ("revenue", "refunds"):
        records += table(name, columns=columns)
        amounts = [(urn("payments"), "amount_cents", "amount_cents")]
        records += m.lineage(urn(name), [urn("payments")], amounts)
        records += m.operations(urn(name), m.daily(stopped, 8))
    records += table("stores", columns=["id", "city"])
    too_long = "Nightly customers. " + "One row per buyer. " * 90 + "Kept for six years."
    records += table("customers", description=too_long)
    for name in ("tills", "shelves", "staff", "vans", "coupons", "orders", "crates", "depots"):
        records += table(name)
    records += m.dataset(m.dataset_urn("depot.orders", "postgres"), owners=[m.user_urn("ravi")])
    for name, title in (("tills", "Drawer jam"), ("tills", "Double scans"), ("vans", "Flat tyre")):
        records += m.incident(urn(name), title, AS_OF - timedelta(hours=5))
    return records


class Clock:
    def __init__(self, now):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


async def converse(site):
    """Returns the messages that the tests need, by name."""
    slack, named = site.slack, {}
    ada, olga, ravi = site.asker, site.owner, site.upstream_owner

    async def ask(name, text, thread=None, user=None):
        named[name] = (await site.ask(text, thread, user))[-1]
        return named[name]

    async def press(user, message, label):
        await slack.click(user, message, label)
        await site.settle()

    await site.start(mycelium_approvers=ravi)
    await ask("expired", "set the description of coupons to: One row per voucher.")
    await site.stop()
    site.clock.advance(days=8)
    await site.start(mycelium_approvers=ravi)

    await site.command("watch")
    alert = await slack.say(site.monitor, "Freshness check failed on shop.revenue")
    await site.settle()
    named["report"], _, named["saved report"] = slack.replies(alert)
    await press(olga, named["saved report"], "Approve")
    await press(ravi, named["report"], "That's right")

    for name, text, decisions in (
        ("written", "set the description of stores to: One row per café.", ["Approve"]),
        ("column", "set the description of stores.city to: Where it trades.", ["Approve"]),
        ("undone", "set the description of vans to: One row per lorry.", ["Approve", "Undo"]),
        ("rejected", "set the description of orders in snowflake to: Junk.", ["Reject"]),
        ("raised", "raise an incident on coupons: Codes repeat", ["Approve"]),
        ("resolved", "resolve the incident on vans: Wheel changed", ["Approve"]),
        ("hot paths", "save the hot paths", ["Approve"]),
        ("open", "set the description of tills to: One row per checkout.", []),
    ):
        card = await ask(name, text)
        for label in decisions:
            await press(ravi if name == "hot paths" else olga, card, label)
    await ask("which incident", "resolve the incident on tills: Scanner replaced")
    named["pending"] = await site.command("pending", olga)

    await ask("known", "remember: stores is rebuilt at 02:15 UTC")
    await ask("review", "remember: stores is rebuilt at 04:45 UTC", user=ravi)
    await press(ada, await ask("forgotten", "remember: vans is typed in by hand"), "Forget")
    await ask("taught", "remember: customers excludes wholesale buyers")
    await ask("open fact", "save this fact", await ask("fact", "remember: tills counts in cents"))
    await ask("recalled", "what do we know about revenue?")

    await ask("overview", "revenue")
    await ask("about a column", "what is revenue.amount_cents?")
    await ask("search", "find tables about nightly")
    await ask("health", "when was refunds last updated?")
    await ask("long", "what is customers?")
    await ask("which", "who owns orders?")
    await ask("which to triage", "why is orders stale?")
    await ask("unanswered", "who owns zebra_crossings?")
    await ask("left", "leave this thread", await ask("before leaving", "who owns stores?"))
    named["private"] = await site.command("who owns payments?")

    await ask("queued button", "set the description of shelves to: One row per rack.")
    await ask("queued reaction", "set the description of staff to: One row per clerk.")
    slack.fail("chat.postMessage", "503", times=100)
    logging.disable(logging.WARNING)  # that outage is meant
    named["undelivered"] = await slack.mention(ada, "why is refunds stale?")
    await site.settle()
    site.bot._worker._is_draining = True  # as in a shutdown: work is stored, and none is begun
    named["queued mention"] = await slack.mention(ada, "who owns payments?")
    await slack.click(olga, named["queued button"], "Approve")
    await slack.react(olga, named["queued reaction"], "white_check_mark")
    await site.stop()
    return named


def saved_message(message, name):
    """Of its blocks, only the buttons."""
    fields = ("ts", "thread_ts", "user", "visible_to", "text", "metadata")
    buttons = {label: [b["action_id"], b["value"]] for label, b in message.buttons.items()}
    saved = {"name": name, **{field: getattr(message, field) for field in fields}}
    return {field: value for field, value in (saved | {"buttons": buttons}).items() if value}


async def record(folder):
    from mcp import Client

    from bot.mcp.server import build_server
    from bot.settings import Settings
    from bot.wiring import open_services
    from tests.support.deployment import deployment

    clock = Clock(AS_OF - timedelta(days=8))
    async with deployment(folder, clock) as site:
        slack, identity = site.slack, site.slack.methods.auth_test
        slack.methods.auth_test = lambda args: identity(args) | {"url": WORKSPACE_URL}
        (folder / "catalog.json").write_text(json_rows(catalogue()), "utf-8")
        names = {message.ts: name for name, message in (await converse(site)).items()}
        settings = Settings(**site.settings())
    async with open_services(settings, clock=clock) as bot, Client(build_server(bot)) as agent:
        tools = (await agent.list_tools()).tools
    return {
        "slack.json": json_rows(saved_message(m, names.get(m.ts)) for m in slack.state.messages),
        "mcp-tools.json": json_rows({"name": t.name, "input": t.input_schema} for t in tools),
    }


def json_rows(rows):
    lines = (json.dumps(row, separators=(",", ":"), ensure_ascii=False) for row in rows)
    return "[\n" + ",\n".join(lines) + "\n]\n"


def dump(path):
    with closing(sqlite3.connect(path)) as db:
        return "\n".join(db.iterdump()) + "\n"


def provenance(journal):
    """The block that ends the first document."""
    with closing(sqlite3.connect(journal)) as db:
        [write] = db.execute("SELECT json FROM writes WHERE type = 'SaveDocument'").fetchone()
    return re.search(r"(?s)```mycelium-provenance.*```", json.loads(write)["text"])[0] + "\n"


def collect(folder):
    from tests.support.commands import run

    files, data = asyncio.run(record(folder)), folder / "data"
    return files | {
        "catalog.json": (folder / "catalog.json").read_text("utf-8"),
        "mycelium.sql": dump(data / "mycelium.db"),
        "catalog-writes.sql": dump(data / "catalog-writes.db"),
        "provenance.md": provenance(data / "catalog-writes.db"),
        "memory.jsonl": run("memory", "export").stdout,
        "audit.json": json_rows(json.loads(run("audit", "-o", "json").stdout)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="a checkout of the release")
    checkout = parser.parse_args().checkout.resolve()
    if not (checkout / "core" / "__init__.py").is_file():
        parser.error(f"{checkout} is not a checkout of Mycelium")
    sys.path.insert(0, str(checkout))
    import core

    if not Path(core.__file__).is_relative_to(checkout):
        sys.exit(f"{core.__file__} was imported instead of the release.")
    with tempfile.TemporaryDirectory() as home, chdir(home):
        os.environ.clear()  # none of the developer's settings
        os.environ.update(
            HOME=home,
            MYCELIUM_DATA_DIR=f"{home}/data",
            DATAHUB_TELEMETRY_ENABLED="false",
            HF_HUB_OFFLINE="1",
        )
        files = collect(Path(home))
    for name, text in files.items():
        if any(local in text for local in (home, str(checkout), sys.prefix, "127.0.0.1")):
            sys.exit(f"{name} would hold a path or an address of this machine.")
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (FOLDER / name).write_text(text, "utf-8")


if __name__ == "__main__":
    main()
