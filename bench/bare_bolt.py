"""The least that a Slack bot can do: Bolt with its defaults, answering each mention with a line."""

import os
import socket

from aiohttp import web
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

client = AsyncWebClient(os.environ["SLACK_BOT_TOKEN"], os.environ["SLACK_API_URL"])
client.proxy = None
app = AsyncApp(client=client)


@app.event("app_mention")
async def answer(event, say):
    await say("Hello.", thread_ts=event["ts"])


@app.event("message")
async def ignore():
    pass


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"Bolt is running on http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    web.run_app(app.web_app(), sock=listener, print=None, access_log=None)
