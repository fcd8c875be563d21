// Keeps the page in step with the workspace, and sends what the person does.

import { blocks } from "./blocks.js";
import { anchorOf, avatar, drawChannel, markRead } from "./channel.js";
import { byId, h, redraw } from "./dom.js";
import { drawPanel } from "./panel.js";

const STOPPED = "The demo has stopped. Start it again, then reload this page.";
const UNHEARD = "As in Slack, the bot answers in a channel only when you mention @mycelium.";
const TABS = ["channel", "direct", "home", "panel"];
const isNarrow = () => byId("panel-tab").offsetParent; // then the panel is a tab
const urnIn = (path) => decodeURIComponent(path.match(/^\/\w+\/(urn.+)/)?.[1] ?? "");

const chosen = { user: "", asset: urnIn(location.pathname), thread: "", tab: "channel" };
let watching = new AbortController();
let playing = false;
let latest;

async function watch() {
  watching.abort();
  const { signal } = (watching = new AbortController());
  try {
    for (let since = ""; ; since = latest.version) {
      const query = new URLSearchParams({ since, user: chosen.user, asset: chosen.asset });
      latest = await (await fetch(`/state?${query}`, { signal })).json();
      chosen.user = latest.user;
      draw(latest);
    }
  } catch (error) {
    if (signal.aborted) return;
    byId("notice").textContent = STOPPED;
    console.warn(error);
  }
}

function choose(changes) {
  Object.assign(chosen, changes);
  watch();
}

/** Returns what went wrong, if anything did. */
async function act(verb, details = {}) {
  markRead(latest);
  const body = JSON.stringify({ verb, user: chosen.user, ...details });
  const { error } = await fetch("/act", { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ error: STOPPED }));
  byId("notice").textContent = error;
  return error;
}

async function play(step, number) {
  playing = true;
  openTab("channel");
  chosen.user = step.actor;
  choose({ asset: "" });
  await act("step", { step: number });
  playing = false;
  choose({ asset: step.shows });
}

function replyTo(root) {
  chosen.thread = root?.ts ?? "";
  byId("replying").hidden = !root;
  byId("replying").firstElementChild.textContent = root && `In ${latest.users[root.user].name}'s thread`;
  byId("draft").placeholder = root ? "Reply…" : chosen.tab === "direct" ? "Ask Mycelium" : "Ask @mycelium, or use /mycelium";
  if (root) byId("draft").focus();
}

function openTab(tab) {
  document.body.dataset.tab = chosen.tab = tab;
  byId("home").hidden = tab !== "home";
  byId("messages").hidden = byId("composer").hidden = tab === "home" || tab === "panel";
  for (const each of TABS) byId(`${each}-tab`).ariaPressed = each === tab;
  replyTo(null);
  if (latest) draw(latest);
  if (tab === "home") act("home");
  if (tab === "direct") act("pane");
}

function suggest(text) {
  if (isNarrow()) byId("more").open = false;
  openTab("channel");
  byId("draft").value = text;
  byId("draft").focus();
}

async function say(text) {
  const direct = chosen.tab === "direct";
  choose({ asset: "" });
  if (await act("say", { text, ts: chosen.thread, direct })) byId("draft").value = text;
  else if (!direct && !chosen.thread && !/[@/]mycelium|^https?:/i.test(text)) byId("notice").textContent = UNHEARD;
}

function showAsset(asset) {
  choose({ asset });
  if (isNarrow()) openTab("panel");
}

/** A few at a time: one that has been asked makes room for the next. */
function drawSuggested({ prompts, suggested, messages }) {
  const all = { direct: prompts.map((prompt) => prompt.message), channel: suggested }[chosen.tab] ?? [];
  const isAsked = (text) => messages.some((message) => message.text.endsWith(text.replace("@mycelium ", "")));
  const open = all.filter((text) => !isAsked(text)).slice(0, isNarrow() ? 2 : 4);
  byId("suggested").hidden = !open.length;
  redraw(byId("suggested").lastElementChild, open, () =>
    open.map((text) => h("button", { type: "button", onclick: () => (replyTo(null), say(text)) }, text.replace("@mycelium ", ""))));
}

function drawPerson(id, state) {
  const onclick = () => {
    choose({ user: id });
    openTab(chosen.tab);
  };
  return h("button", { "aria-pressed": String(id === state.user), onclick },
    avatar(id, state.users[id]), h("span", h("b", state.users[id].name), h("small", state.roles[id])));
}

function drawStep(step, number, { played }) {
  const status = number < played ? "done" : number === played ? "next" : "later";
  return h(`li.${status}`,
    h("button", { disabled: playing || status !== "next", onclick: () => play(step, number) },
      h("b", step.title), h("small", step.about)));
}

function drawModal({ modal, users }) {
  const problem = h("p.problem", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    const inputs = [...event.target.querySelectorAll("textarea")].map((input) => input.value);
    problem.textContent = await act("submit", { inputs });
  };
  return h("form", { onsubmit },
    h("h2", modal.title.text),
    blocks(modal.blocks, { users }),
    problem,
    h("div.actions",
      h("button", { type: "button", onclick: () => act("close") }, modal.close?.text ?? "Cancel"),
      modal.submit && h("button.primary", modal.submit.text)));
}

function draw(state) {
  const { users, home, modal } = state;
  const press = (button) => act("click", { button });
  redraw(byId("people"), state.user, () => Object.keys(state.roles).map((id) => drawPerson(id, state)));
  redraw(byId("steps"), [state.played, playing], () => state.steps.map((s, n) => drawStep(s, n, state)));
  redraw(byId("questions"), state.questions, () =>
    state.questions.map((text) => h("button", { onclick: () => suggest(text) }, text)));
  drawChannel(state, chosen.tab === "direct", act, replyTo);
  drawSuggested(state);
  byId("direct-tab").dataset.count = state.messages.filter((m) => m.direct && users[m.user].bot).length || "";
  redraw(byId("home"), home, () => home && blocks(home.blocks, { users, press }));
  drawPanel(state, showAsset);
  if (redraw(byId("modal"), modal, () => modal && drawModal(state))) {
    byId("modal").close();
    if (modal) byId("modal").showModal();
  }
  if (state.played === state.steps.length && !isNarrow()) byId("more").open = true;
}

byId("composer").onsubmit = (event) => {
  event.preventDefault();
  const text = byId("draft").value;
  if (!text.trim()) return;
  byId("draft").value = "";
  say(text);
};
byId("draft").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  byId("composer").requestSubmit();
};
byId("leave-thread").onclick = () => replyTo(null);
for (const tab of TABS) byId(`${tab}-tab`).onclick = () => openTab(tab);
byId("modal").oncancel = () => act("close");

// Links to DataHub open in the side panel, and permalinks lead to their message.
document.onclick = (event) => {
  const link = event.target.closest("a");
  const asset = link?.port === location.port && urnIn(link.pathname);
  const anchor = link?.pathname.match(/^\/archives\/\w+\/(p\d+)/)?.[1];
  const message = anchor && latest.messages.find((each) => anchorOf(each) === anchor);
  if (asset || anchor) event.preventDefault();
  if (asset) showAsset(asset);
  if (message) {
    openTab(message.direct ? "direct" : "channel");
    byId(anchor).scrollIntoView({ behavior: "smooth" });
  }
};

openTab("channel");
watch();
