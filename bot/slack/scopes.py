"""What the bot asks of Slack, and the scopes that each call and event needs."""

_HISTORY = ("channels:history", "groups:history", "im:history", "mpim:history")
METHODS: dict[str, tuple[str, ...]] = {
    "agents.sessions.setStatus": ("chat:write",),
    "assistant.threads.setSuggestedPrompts": ("assistant:write",),
    "auth.test": (),
    "chat.delete": ("chat:write",),
    "chat.postEphemeral": ("chat:write",),
    "chat.postMessage": ("chat:write",),
    "chat.unfurl": ("links:write",),
    "chat.update": ("chat:write",),
    "conversations.history": _HISTORY,
    "conversations.info": ("channels:read", "groups:read", "mpim:read"),
    "conversations.open": ("im:write",),
    "conversations.replies": _HISTORY,
    "files.completeUploadExternal": ("files:write",),
    "files.getUploadURLExternal": ("files:write",),
    "reactions.add": ("reactions:write",),
    "usergroups.users.list": ("usergroups:read",),
    "users.info": ("users:read", "users:read.email"),
    "users.lookupByEmail": ("users:read.email",),
    "views.open": (),
    "views.publish": (),
}
EVENTS: dict[str, tuple[str, ...]] = {
    "app_home_opened": (),
    "app_mention": ("app_mentions:read",),
    "link_shared": ("links:read",),
    "message.channels": ("channels:history",),
    "message.groups": ("groups:history",),
    "message.im": ("im:history",),
    "message.mpim": ("mpim:history",),
    "reaction_added": ("reactions:read",),
}
BOT_SCOPES = frozenset({"commands"}).union(*METHODS.values(), *EVENTS.values())

# What a missing scope turns off. The bot is whole without the first kind.
EXTRAS = {
    "assistant:write": "the assistant pane",
    "links:read": "previews of DataHub links",
    "links:write": "previews of DataHub links",
    "mpim:history": "follow-ups in group DMs",
    "mpim:read": "group DMs",
}
ESSENTIALS = {
    "app_mentions:read": "mentions",
    "channels:history": "follow-ups and alerts in public channels",
    "channels:read": "answers in public channels",
    "chat:write": "every answer",
    "commands": "/mycelium and the Investigate shortcut",
    "files:write": "the lineage picture",
    "groups:history": "follow-ups and alerts in private channels",
    "groups:read": "answers in private channels",
    "im:history": "direct messages",
    "im:write": "retries of direct messages",
    "reactions:read": "approval by emoji",
    "reactions:write": "the emoji on a proposal",
    "usergroups:read": "user groups as approvers",
    "users:read": "every answer",
    "users:read.email": "pinging owners, and their approvals",
}


def turned_off(features: dict[str, str], granted: set[str]) -> str:
    """Such as "group DMs (mpim:read)"; empty where none is."""
    lacking: dict[str, list[str]] = {}
    for scope in sorted(features.keys() - granted):
        lacking.setdefault(features[scope], []).append(scope)
    return "; ".join(f"{feature} ({', '.join(scopes)})" for feature, scopes in lacking.items())
