// Block Kit and mrkdwn as DOM nodes. `view` gives `users`, and `press` for a button.

import { h } from "./dom.js";

// Plain glyphs, coloured by CSS, so that no emoji font is needed.
export const EMOJI = { white_check_mark: "✓", x: "✕", leftwards_arrow_with_hook: "↩\ufe0e" };
const MARKUP = /<([^<>|]+)(?:\|([^<>]*))?>|`([^`\n]+)`|(?<!\w)\*([^*\n]+)\*(?!\w)|:(\w+):/g;

const decoded = (text) =>
  text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

export const emoji = (name) =>
  Object.hasOwn(EMOJI, name) ? h(`span.emoji.${name}`, EMOJI[name]) : `:${name}:`;

const mention = (id, view) => h("span.mention", `@${view.users[id]?.name ?? id}`);

export function link(url, label) {
  if (!/^(https?:\/\/|mailto:)/i.test(url)) return label || url;
  return h("a", { href: url, target: "_blank", rel: "noreferrer" }, label || url);
}

export function mrkdwn(text, view) {
  const nodes = [];
  let end = 0;
  for (const found of text.matchAll(MARKUP)) {
    const [whole, target, label = "", code, bold, name] = found;
    nodes.push(decoded(text.slice(end, found.index)));
    end = found.index + whole.length;
    if (target?.startsWith("@")) nodes.push(mention(target.slice(1), view));
    else if (target) nodes.push(link(decoded(target), decoded(label)));
    else if (code) nodes.push(h("code", decoded(code)));
    else if (bold) nodes.push(h("b", mrkdwn(bold, view)));
    else nodes.push(emoji(name));
  }
  return [...nodes, decoded(text.slice(end))];
}

function styled(node, style = {}) {
  const tags = { code: "code", bold: "b", italic: "i", strike: "s" };
  return Object.keys(tags).reduce((inner, name) => (style[name] ? h(tags[name], inner) : inner), node);
}

function draw(item, view, block) {
  const all = (items = []) => items.map((inner) => draw(inner, view, block));
  const one = (inner) => inner && draw(inner, view, block);
  switch (item.type) {
    case "plain_text": return item.text;
    case "mrkdwn": return mrkdwn(item.text, view);
    case "text": return styled(item.text, item.style);
    case "link": return styled(link(item.url, item.text), item.style);
    case "user": return mention(item.user_id, view);
    case "usergroup": return mention(item.usergroup_id, view);
    case "emoji": return emoji(item.name);
    case "header": return h("h3", one(item.text));
    case "divider": return h("hr");
    case "section": return h("div.block", one(item.text), all(item.fields).map((field) => h("p", field)), one(item.accessory));
    case "context": return h("div.block.context", all(item.elements));
    case "actions": return h("div.block.actions", all(item.elements));
    case "rich_text": return h("div.block", all(item.elements));
    case "rich_text_section": return h("p", all(item.elements));
    case "rich_text_quote": return h("blockquote", all(item.elements));
    case "rich_text_preformatted": return h("pre", all(item.elements));
    case "rich_text_list":
      return h(item.style === "ordered" ? "ol" : "ul", all(item.elements).map((p) => h("li", p)));
    case "button": {
      const onclick = () => view.press({ ...item, block_id: block.block_id });
      return h(`button.${item.style ?? ""}`, { type: "button", onclick }, item.text.text);
    }
    case "input":
      return h("label.block", h("b", one(item.label)), one(item.element), one(item.hint));
    case "plain_text_input":
      return h("textarea", { rows: item.multiline ? 6 : 1, maxlength: item.max_length }, item.initial_value);
    default: return h("div.block.context", `[The demo does not draw "${item.type}".]`);
  }
}

export const blocks = (list, view) => list.map((block) => draw(block, view, block));
