// The channel, or one's direct messages. A thread's replies stand under its first message.

import { EMOJI, blocks, emoji, mrkdwn } from "./blocks.js";
import { byId, h, redraw } from "./dom.js";

const threads = new Map();
export const anchorOf = (message) => `p${message.ts.replace(".", "")}`; // as in its permalink

export function avatar(id, { name, bot }) {
  if (bot && name === "Mycelium") return h("img.avatar", { src: "/static/icon.svg", alt: "" });
  return h(`span.avatar.hue${id.at(-1) % 3}`, { "aria-hidden": "true" }, name[0]);
}

function reactions(message, state, act) {
  const chip = (name, users) =>
    h(
      "button.reaction",
      {
        "aria-label": `React with ${name}`,
        "aria-pressed": String(users.includes(state.user)),
        title: users.map((user) => state.users[user].name).join(", "),
        onclick: () => act("react", { ts: message.ts, text: name }),
      },
      emoji(name),
      users.length > 0 && ` ${users.length}`,
    );
  const given = message.reactions ?? [];
  const others = Object.keys(EMOJI).filter((name) => !given.some((r) => r.name === name));
  return [
    h("div.reactions", given.map(({ name, users }) => chip(name, users))),
    !message.private && h("div.picker", others.map((name) => chip(name, [])),
      h("button.reaction", { onclick: () => act("shortcut", { ts: message.ts }), title: "A message shortcut" }, "Investigate…")),
  ];
}

function drawMessage(message, state, act) {
  const author = state.users[message.user];
  const view = { users: state.users, press: (button) => act("click", { ts: message.ts, button }) };
  const time = new Date(message.ts * 1000).toLocaleTimeString([], { timeStyle: "short" });
  const picture = (file) => h("img", { src: `/files/${file.id}`, alt: file.alt_txt || file.title });
  return h(
    `article.${message.private ? "private" : ""}`,
    { id: anchorOf(message) },
    avatar(message.user, author),
    h(
      "div.content",
      h(
        "div.byline",
        h("b", author.name),
        author.bot && h("span.badge", "APP"),
        h("time", time, message.private && " · Only visible to you"),
      ),
      message.blocks ? blocks(message.blocks, view) : h("p", mrkdwn(message.text, view)),
      message.attachments?.map((a) =>
        a.blocks ? h("div.preview", blocks(a.blocks, view)) : h("div.attachment", h("b", a.title), h("p", mrkdwn(a.text, view)))),
      message.files?.map((file) => h("a.file", { href: `/files/${file.id}`, target: "_blank" }, picture(file))),
      reactions(message, state, act),
    ),
  );
}

let newest = "";
let readUpTo = "";

export function markRead(state) {
  readUpTo = state.messages.at(-1)?.ts ?? "";
}

export function drawChannel(state, direct, act, replyTo) {
  const messages = state.messages.filter((message) => message.direct === direct);
  const roots = messages.filter((m) => !m.thread_ts || m.thread_ts === m.ts);
  const list = byId("messages");
  const sections = roots.map((root) => {
    if (!threads.has(root.ts)) threads.set(root.ts, h("section.thread"));
    const status = state.statuses[root.ts];
    const replies = messages.filter((m) => m.thread_ts === root.ts && m !== root);
    redraw(threads.get(root.ts), [root, replies, state.user, status], () => [
      drawMessage(root, state, act),
      h(
        "div.replies",
        replies.map((reply) => drawMessage(reply, state, act)),
        status === "processing" && h("p.status", "Mycelium is working…"),
        !root.private && h("button.reply", { onclick: () => replyTo(root) }, "Reply in thread"),
      ),
    ]);
    return threads.get(root.ts);
  });
  redraw(list, [direct, roots.map((root) => root.ts)], () => [direct ? directWelcome() : welcome(state), sections]);

  // Show what the last action brought, from its beginning: a report is taller than the window.
  const first = messages.find((message) => message.ts > readUpTo);
  const last = messages.at(-1);
  if (!first || newest === last.ts + last.text) return;
  newest = last.ts + last.text;
  const element = byId(anchorOf(first));
  const isShortReply = state.users[first.user].bot && element?.offsetHeight < list.offsetHeight / 2;
  element?.scrollIntoView({ block: isShortReply ? "center" : "start" });
}

const directWelcome = () =>
  h("div.welcome", h("h2", "Mycelium"), h("p", "Only you can see these messages. No mention is needed here."));

const welcome = ({ suggested }) =>
  h(
    "div.welcome",
    h("h2", "# data-incidents"),
    h("p", "Mycelium answers questions from a DataHub catalogue, and traces an incident to where it began."),
    h("p", suggested.length ? "Press a question drawn from your catalogue, or ask " : "Press the first step of the story, or ask ", h("span.mention", "@mycelium"), " anything below."),
  );
