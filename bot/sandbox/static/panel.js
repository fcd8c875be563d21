// The side panel: the catalogue's entry, and the lineage that the last investigation walked.

import { link } from "./blocks.js";
import { byId, h, redraw, svg } from "./dom.js";

const WIDTH = 320, ROW = 56, HEIGHT = 38, GAP = 8, PER_ROW = 3, CHARACTER = 6.6;

const ADDRESS = /(https?:\/\/\S*[^\s.,)])/;
let shown;

/** Whatever has just been written is marked, and scrolled to. */
export function drawPanel({ entry, foraging }, show) {
  const facts = () => [...document.querySelectorAll("aside .fact")];
  const before = new Set(facts().map((fact) => fact.textContent));
  const isSame = shown === entry?.urn;
  shown = entry?.urn;
  const isNewEntry = redraw(byId("entry"), entry, () => drawEntry(entry));
  redraw(byId("columns"), entry, () => drawColumns(entry));
  const isNewReport = redraw(byId("foraging"), foraging, () => drawForaging(foraging, show));
  const written = isSame ? facts().filter((fact) => !before.has(fact.textContent)) : [];
  for (const fact of written) fact.classList.add("written");
  if (isNewEntry && !isSame) document.querySelector("aside").scrollTop = 0;
  (written[0] ?? (isNewReport && foraging ? byId("foraging") : null))?.scrollIntoView({ block: "nearest" });
}

const markdown = (nodes) =>
  nodes.map((node) => {
    if (typeof node === "string") return node.split(ADDRESS).map((part, n) => (n % 2 ? link(part, "link") : part));
    const [tag, url, children] = node;
    return tag === "a" ? link(url, markdown(children)) : h(tag, markdown(children));
  });

function drawEntry(entry) {
  if (!entry) return h("p.quiet", "The catalogue has no such entry.");
  const part = (title, items) => items.length > 0 && [h("h4", title), items];
  const drawIncident = ([title, isActive, about]) =>
    h("div.fact", h(`span.label.${isActive ? "P1" : ""}`, isActive ? "active" : "resolved"), title, h("div.prose.quiet", markdown(about)));
  return [
    h("h3", entry.name),
    h("p.quiet", `${entry.sort} · ${entry.id}`),
    entry.deprecation !== null && h("p.fact", h("span.label.P1", "deprecated"), entry.deprecation),
    h("div.description.prose.fact", entry.description.length ? markdown(entry.description) : h("i", "No description.")),
    h("p", entry.labels.map((label) => h("span.label.fact", label))),
    part("Owners", [h("p.fact", entry.owners.join(", ") || h("i", "None recorded."))]),
    part("Incidents", entry.incidents.map(drawIncident)),
    part("Documents", entry.documents.map(([title, text]) =>
      h("details.fact", h("summary", title), h("div.prose", markdown(text))))),
  ];
}

function drawColumns(entry) {
  if (!entry?.columns.length) return h("p.quiet", "None recorded.");
  return entry.columns.map(([name, type, about]) =>
    h("div.fact", h("p.column", h("span", name), h("span.quiet", type)), h("div.prose.quiet", markdown(about))));
}

/** A row for each hop, the farthest on top. A crowded row keeps its most telling nodes. */
function place(nodes) {
  const deepest = Math.max(...nodes.map((node) => node.depth));
  const placed = new Map();
  const readerOf = (node) => [...placed.values()].find((below) => below.upstreams.includes(node.urn));
  for (let depth = 0; depth <= deepest; depth++) {
    const row = nodes
      .filter((node) => node.depth === depth)
      .sort((a, b) => b.lit - a.lit || !readerOf(a) - !readerOf(b) || b.visited - a.visited)
      .slice(0, PER_ROW)
      .sort((a, b) => (readerOf(a)?.x ?? 0) - (readerOf(b)?.x ?? 0));
    const width = Math.min(230, (WIDTH - GAP * (row.length - 1)) / row.length);
    const left = (WIDTH - row.length * (width + GAP) + GAP) / 2;
    row.forEach((node, index) =>
      placed.set(node.urn, { ...node, width, x: left + index * (width + GAP), y: (deepest - depth) * ROW }));
  }
  return [placed, deepest * ROW + HEIGHT];
}

function drawEdge(from, to) {
  const [x1, y1, x2, y2] = [from.x + from.width / 2, from.y + HEIGHT, to.x + to.width / 2, to.y];
  const d = `M${x1} ${y1}C${x1} ${y1 + 12} ${x2} ${y2 - 12} ${x2} ${y2}`;
  return svg("path", { d, class: from.lit && to.lit ? "lit" : "" });
}

function drawNode(node, show) {
  const room = Math.floor((node.width - 8) / CHARACTER);
  const line = (text, y, style, most) =>
    svg("text", { x: node.x + node.width / 2, y: node.y + y, class: style },
      text.length > most ? `${text.slice(0, most - 1)}…` : text);
  return svg(
    "g",
    { class: `${node.health} ${node.visited ? "" : "unvisited"}`, onclick: () => show(node.urn) },
    svg("title", `${node.name} (${node.sort}) ${node.note}`),
    svg("rect", { x: node.x, y: node.y, width: node.width, height: HEIGHT, rx: 7 }),
    line(node.name, 16, "name", room),
    line(node.note || node.sort, 30, "note", Math.floor(room * 1.08)),
  );
}

function drawForaging(foraging, show) {
  if (!foraging) return h("p.quiet", "None yet. Its path through the lineage will light up here.");
  const [placed, height] = place(foraging.nodes);
  const nodes = [...placed.values()];
  const edges = nodes.flatMap((to) =>
    to.upstreams.filter((urn) => placed.has(urn)).map((urn) => drawEdge(placed.get(urn), to)));
  const hidden = foraging.total + 1 - nodes.length;
  return [
    h("h3", foraging.subject, " ", h(`span.label.${foraging.severity}`, foraging.severity)),
    h("p.quiet", `Checked ${foraging.visited} of ${foraging.total} upstream`, hidden > 0 && `; ${hidden} not drawn`),
    h("p.quiet.cost", foraging.cost),
    svg("svg", { viewBox: `-2 -2 ${WIDTH + 4} ${height + 4}`, role: "img", "aria-label": "Lineage" },
      edges, nodes.map((node) => drawNode(node, show))),
    h("p.legend", ["origin", "faulty", "healthy", "unknown"].map((health) => h(`span.${health}`, health))),
  ];
}
