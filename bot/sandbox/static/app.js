// Keeps the page in step with the workspace, and sends what the person does.

import { blocks } from "./blocks.js";
import { avatar, drawChannel, markRead } from "./channel.js";
import { byId, h, redraw } from "./dom.js";
import { drawEntry, drawForaging } from "./panel.js";

const STOPPED = "The demo has stopped. Start it again, then reload this page.";
const UNHEARD = "As in Slack, the bot answers in a channel only when you mention @mycelium.";
const urnIn = (path) => decodeURIComponent(path.match(/^\/\w+\/(urn.+)/)?.[1] ?? "");

const chosen = { user: "", asset: urnIn(location.pathname), thread: "" };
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
  openTab(false);
  replyTo(null);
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
  byId("draft").placeholder = root ? "Reply…" : "Ask @mycelium, or use /mycelium";
  if (root) byId("draft").focus();
}

function openTab(home) {
  byId("home").hidden = !home;
  byId("messages").hidden = byId("composer").hidden = home;
  byId("home-tab").ariaPressed = home;
  byId("channel-tab").ariaPressed = !home;
  if (home) act("home");
}

function suggest(text) {
  openTab(false);
  replyTo(null);
  byId("draft").value = text;
  byId("draft").focus();
}

function drawPerson(id, state) {
  const onclick = () => {
    choose({ user: id });
    openTab(!byId("home").hidden);
  };
  return h("button", { "aria-pressed": String(id === state.user), onclick },
    avatar(id, state.users[id]), h("span", h("b", state.users[id].name), h("small", state.roles[id])));
}

function drawStep(step, number, { played }) {
  const status = number < played ? "done" : number === played ? "next" : "later";
  return h(`li.${status}`,
    h("button", { disabled: playing || status === "later", onclick: () => play(step, number) },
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
  drawChannel(state, act, replyTo);
  redraw(byId("home"), home, () => home && blocks(home.blocks, { users, press }));
  redraw(byId("entry"), state.entry, () => drawEntry(state.entry));
  redraw(byId("foraging"), state.foraging, () => drawForaging(state.foraging, (asset) => choose({ asset })));
  if (redraw(byId("modal"), modal, () => modal && drawModal(state))) {
    byId("modal").close();
    if (modal) byId("modal").showModal();
  }
  if (state.played === state.steps.length) byId("more").open = true;
}

byId("composer").onsubmit = async (event) => {
  event.preventDefault();
  const text = byId("draft").value;
  if (!text.trim()) return;
  byId("draft").value = "";
  choose({ asset: "" });
  if (await act("say", { text, ts: chosen.thread })) byId("draft").value = text;
  else if (!chosen.thread && !/[@/]mycelium/i.test(text)) byId("notice").textContent = UNHEARD;
};
byId("draft").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  byId("composer").requestSubmit();
};
byId("leave-thread").onclick = () => replyTo(null);
byId("channel-tab").onclick = () => openTab(false);
byId("home-tab").onclick = () => openTab(true);
byId("modal").oncancel = () => act("close");

// Links to DataHub open in the side panel, and permalinks lead to their message.
document.onclick = (event) => {
  const link = event.target.closest("a");
  const asset = link?.port === location.port && urnIn(link.pathname);
  const message = byId(link?.pathname.match(/^\/archives\/\w+\/(p\d+)/)?.[1]);
  if (asset || message) event.preventDefault();
  if (asset) choose({ asset });
  if (message) {
    openTab(false);
    message.scrollIntoView({ behavior: "smooth" });
  }
};

replyTo(null);
watch();
