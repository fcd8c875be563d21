"""Checks the Slack app's tokens and scopes."""

import re

import aiohttp
from slack_sdk.errors import SlackApiError

from bot.doctor.checks import Check, Checks, fail, note, ok
from bot.settings import Settings, SettingsError, secret
from bot.slack.api import SlackApi
from bot.slack.scopes import BOT_SCOPES, ESSENTIALS, EXTRAS, turned_off


async def check_slack(settings: Settings) -> Checks:
    if not secret(settings.slack_bot_token):
        raise SettingsError(
            "SLACK_BOT_TOKEN is not set, and `serve` needs it: docs/slack-setup.md."
        )
    async with SlackApi.connect(settings) as api:
        yield ok(f"The bot's token works in {api.identity.url}.")
        try:
            header = {k.lower(): v for k, v in (await api.client.auth_test()).headers.items()}
            granted = set(re.findall(r"[^\s,]+", header.get("x-oauth-scopes", "")))
            remedy = "Update the app from `mycelium manifest`, then install it again."
            for say, features in ((fail, ESSENTIALS), (note, EXTRAS)):
                if off := turned_off(features, granted):
                    yield say(f"Missing scopes turn off: {off}. {remedy}")
            if granted >= BOT_SCOPES:
                yield ok(f"It has all {len(BOT_SCOPES)} scopes.")
            yield await _slack_events(settings, api)
        except (aiohttp.ClientError, SlackApiError):
            yield fail("Slack stopped answering. Run this again.")


async def _slack_events(settings: Settings, api: SlackApi) -> Check:
    if app_token := secret(settings.slack_app_token):
        try:
            await api.client.apps_connections_open(app_token=app_token)  # gives an address only
        except SlackApiError as error:
            return fail(
                f"Slack refused SLACK_APP_TOKEN ({error.response.get('error')}). Under Basic "
                "Information, make an app-level token with the scope connections:write."
            )
        return ok("The app's token works for Socket Mode.")
    if secret(settings.slack_signing_secret):
        return ok("Events will come by HTTP. Only a real one can prove SLACK_SIGNING_SECRET.")
    return fail("No events can arrive. Set SLACK_APP_TOKEN, or SLACK_SIGNING_SECRET for HTTP.")
