"""How Slack reaches an app: by signed HTTP requests, or over its Socket Mode connection."""

import asyncio
import contextlib
import json
import time
from dataclasses import dataclass
from urllib.parse import urlencode
from uuid import uuid4

import aiohttp
from aiohttp import web
from slack_sdk.signature import SignatureVerifier

from bot.sandbox.state import APP, Json

# Slack waits 3 s. A busy test machine gets longer, since speed is not what tests judge.
_PATIENCE_SECONDS = 10
_RETRIES = 3


@dataclass
class Delivery:
    kind: str  # events_api, slash_commands or interactive
    payload: Json
    attempts: int = 0
    answer: Json | None = None  # None until it is acknowledged


class Courier:
    def __init__(self, signing_secret: str) -> None:
        self.request_url = ""  # unset, deliveries go over Socket Mode
        self.deliveries: list[Delivery] = []
        self._signer = SignatureVerifier(signing_secret)
        self._sockets: list[web.WebSocketResponse] = []
        self._connected = asyncio.Event()
        self._acks: dict[str, asyncio.Future[Json]] = {}

    async def deliver(self, kind: str, payload: Json) -> Delivery:
        """Only events are retried, and here without Slack's minutes between the attempts."""
        delivery = Delivery(kind, payload)
        self.deliveries.append(delivery)
        for _ in range(1 + _RETRIES if kind == "events_api" else 1):
            if await self.attempt(delivery):
                break
        return delivery

    async def attempt(self, delivery: Delivery) -> bool:
        send = self._post if self.request_url else self._push
        answer = None
        with contextlib.suppress(TimeoutError, aiohttp.ClientError, ConnectionError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                answer = await send(delivery)
        delivery.attempts += 1
        delivery.answer = answer
        return answer is not None

    async def _post(self, delivery: Delivery) -> Json | None:
        body, content_type = json.dumps(delivery.payload), "application/json"
        if delivery.kind != "events_api":
            form = {"payload": body} if delivery.kind == "interactive" else delivery.payload
            body, content_type = urlencode(form), "application/x-www-form-urlencoded"
        now = str(int(time.time()))  # Bolt checks it against the real clock
        headers = {
            "Content-Type": content_type,
            "X-Slack-Request-Timestamp": now,
            "X-Slack-Signature": self._signer.generate_signature(timestamp=now, body=body) or "",
        }
        if delivery.attempts:
            headers["X-Slack-Retry-Num"] = str(delivery.attempts)
            headers["X-Slack-Retry-Reason"] = "http_error"
        async with aiohttp.request("POST", self.request_url, data=body, headers=headers) as reply:
            if not 200 <= reply.status < 300:
                return None
            text = await reply.text()
            if text and reply.content_type == "application/json":
                return dict(json.loads(text))
            return {"text": text} if text else {}

    async def _push(self, delivery: Delivery) -> Json:
        while not self._sockets:
            await self._connected.wait()
        envelope_id = str(uuid4())
        ack = self._acks[envelope_id] = asyncio.Future[Json]()
        envelope = {
            "type": delivery.kind,
            "envelope_id": envelope_id,
            "payload": delivery.payload,
            "accepts_response_payload": delivery.kind != "events_api",
        }
        if delivery.kind == "events_api":
            envelope["retry_attempt"] = delivery.attempts
            envelope["retry_reason"] = "timeout" if delivery.attempts else ""
        try:
            # Each delivery reaches only one of the open connections.
            await self._sockets[len(self.deliveries) % len(self._sockets)].send_json(envelope)
            return await ack
        finally:
            del self._acks[envelope_id]

    async def accept_socket(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(timeout=1)
        await socket.prepare(request)
        hello = {"type": "hello", "num_connections": len(self._sockets) + 1}
        await socket.send_json(hello | {"connection_info": {"app_id": APP}})
        self._sockets.append(socket)
        self._connected.set()
        try:
            async for frame in socket:
                reply = frame.json() if frame.type is aiohttp.WSMsgType.TEXT else {}
                if (ack := self._acks.get(reply.get("envelope_id", ""))) and not ack.done():
                    ack.set_result(reply.get("payload") or {})
        finally:
            self._forget(socket)
        return socket

    def _forget(self, socket: web.WebSocketResponse) -> None:
        if socket in self._sockets:
            self._sockets.remove(socket)
        if not self._sockets:
            self._connected.clear()

    async def disconnect(self, warn: bool = True) -> None:
        """Slack asks for a new connection every few hours; a network just drops it."""
        for socket in list(self._sockets):
            self._forget(socket)
            if warn:
                await socket.send_json({"type": "disconnect", "reason": "refresh_requested"})
            else:
                await socket.close()
