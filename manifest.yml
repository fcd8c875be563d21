# Paste this at https://api.slack.com/apps (Create New App, From a manifest).
# It uses Socket Mode. For HTTP events, run: mycelium manifest --url https://your.host
# For previews of DataHub links, add: --datahub https://your.datahub
display_information:
  name: Mycelium
  description: Answers questions about your data and finds where incidents began, from DataHub.
  background_color: "#1f3d2b"
features:
  agent_view:
    agent_description: Ask who owns a table, where it comes from, or why it is stale.
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: mycelium
    always_online: true
  shortcuts:
    - name: Investigate
      type: message
      callback_id: investigate
      description: Find where the fault in this message began
  slash_commands:
    - command: /mycelium
      description: Ask about your data, privately
      usage_hint: "<question> | help | triage | search | recall | review | pending | subscriptions | watch | unwatch | status"
      should_escape: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - assistant:write
      - channels:history
      - channels:read
      - chat:write
      - commands
      - files:write
      - groups:history
      - groups:read
      - im:history
      - im:write
      - links:read
      - links:write
      - mpim:history
      - mpim:read
      - reactions:read
      - reactions:write
      - usergroups:read
      - users:read
      - users:read.email
settings:
  event_subscriptions:
    bot_events:
      - app_home_opened
      - app_mention
      - link_shared
      - message.channels
      - message.groups
      - message.im
      - message.mpim
      - reaction_added
  interactivity:
    is_enabled: true
  org_deploy_enabled: false
  socket_mode_enabled: true
  token_rotation_enabled: false
