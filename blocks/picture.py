"""A report's lineage as a PNG: the path from origin to subject, coloured by health."""

import io
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from PIL import Image, ImageDraw, ImageFont

from core.domain.phrases import counted
from core.domain.report import Health, Node, Report
from core.domain.urns import Urn

# Slack shows a picture about 400 px wide, so it runs downwards, three or four boxes across.
_PATHS = 3  # as many suspects as the report shows
_ACROSS = 3
_LONGEST_PATH = 14
_BOX_WIDTH, _BOX_HEIGHT, _GAP, _ROW, _MARGIN, _HEADER, _FOOTER = 250, 72, 26, 108, 24, 58, 62
_SCALE = 2  # pixels to a point, for dense screens
_INK, _FAINT, _LINE = "#1d1c1d", "#55585e", "#b4b8bf"
_STYLES = {  # legend, fill, outline, text; origin and fault also differ in lightness
    Health.ORIGIN: ("suspect", "#c62828", "#8e1b1b", "#ffffff"),
    Health.FAULTY: ("shows a fault", "#ffe3b3", "#c77700", _INK),
    Health.HEALTHY: ("healthy", "#dcf3e3", "#2e7d4f", _INK),
    Health.UNKNOWN: ("not known", "#f1f2f4", "#9aa0a8", _INK),
}
_Point = tuple[float, float]


@dataclass(frozen=True, slots=True)
class _Box:
    title: str
    lines: tuple[str, str]
    health: Health


def draw(report: Report) -> bytes | None:
    """None where there is no lineage to show."""
    nodes = {node.asset.urn: node for node in report.graph}
    if len(nodes) < 2:
        return None
    boxes = {urn: _Box(n.asset.name, (n.sort, n.note), n.health) for urn, n in nodes.items()}
    paths = [_shortened([r.urn for r in s.path], boxes) for s in report.suspects[:_PATHS]]
    trail = {edge for path in paths for edge in pairwise(path)}
    rows, edges = _arrange(report.subject.urn, nodes, trail)
    canvas = _Canvas(max(map(len, rows)), len(rows))
    places = _place(rows, trail, edges, canvas.width)
    canvas.text((_MARGIN, 18), f"{report.severity} · lineage of {report.subject.name}", 20, _INK)
    for edge in sorted(edges, key=lambda edge: (edge in trail, edge)):
        canvas.arrow(places[edge[0]], places[edge[1]], edge in trail)
    for urn, place in places.items():
        canvas.box(place, boxes[urn], urn == report.subject.urn)
    canvas.legend(_left_out(report, [nodes[urn] for urn in places if urn in nodes]))
    return canvas.png()


def _shortened(path: list[Urn], boxes: dict[Urn, _Box]) -> list[Urn]:
    """A very long path keeps both ends, and one box stands for its middle."""
    if len(path) <= _LONGEST_PATH:
        return path
    kept = (_LONGEST_PATH - 2) // 2
    middle = f"between {path[kept - 1]} and {path[-kept]}"
    boxes[middle] = _Box(f"{len(path) - 2 * kept} more hops", ("", ""), Health.UNKNOWN)
    return [*path[:kept], middle, *path[-kept:]]


def _arrange(
    subject: Urn, nodes: Mapping[Urn, Node], trail: set[tuple[Urn, Urn]]
) -> tuple[list[list[Urn]], set[tuple[Urn, Urn]]]:
    """Rows from the subject upwards: the paths, then whichever neighbours fit, faults first."""
    rows, seen = [[subject]], {subject}
    edges: set[tuple[Urn, Urn]] = set()
    on_trail = {upstream for upstream, _ in trail}
    while True:
        below = rows[-1]
        row = list(dict.fromkeys(up for up, down in sorted(trail) if down in below))
        row = [urn for urn in row if urn not in seen]
        feeds = {(up, down) for down in below if down in nodes for up in nodes[down].upstreams}
        # Beside a path, show what feeds it; with no path, the nearest few hops.
        near = {up for up, down in feeds if not trail or down in on_trail or down == subject}
        others = sorted(
            near - seen - on_trail, key=lambda urn: (list(Health).index(nodes[urn].health), urn)
        )
        row += others[: max(0, _ACROSS - len(row))]
        if not row or (not trail and len(rows) > 3):
            return rows, edges
        edges |= {(up, down) for up, down in feeds | trail if up in row and down in below}
        seen.update(row)
        rows.append(row)


def _place(
    rows: Sequence[Sequence[Urn]],
    trail: set[tuple[Urn, Urn]],
    edges: set[tuple[Urn, Urn]],
    width: int,
) -> dict[Urn, _Point]:
    """The top centre of each box: in the free slot nearest to what it feeds, paths first."""
    across = max(map(len, rows))
    places: dict[Urn, _Point] = {}
    for depth, row in enumerate(rows):
        step = _BOX_WIDTH + _GAP
        slots = [width / 2 + step * (slot - (across - 1) / 2) for slot in range(across)]
        for urn in row:
            fed = [d for u, d in trail if u == urn] or [d for u, d in edges if u == urn]
            wanted = sum(places[d][0] for d in fed) / len(fed) if fed else width / 2
            x = wanted if len(row) == 1 else min(slots, key=lambda slot: abs(slot - wanted))
            slots = [slot for slot in slots if slot != x]
            places[urn] = (x, _HEADER + _ROW * (len(rows) - 1 - depth))
    return places


def _left_out(report: Report, drawn: Sequence[Node]) -> str:
    hidden = report.upstream_total + 1 - len(drawn)
    visited = Counter(node.health for node in report.graph if node.visited and node not in drawn)
    parts = [f"{visited[h]:,} {words}" for h, words in _COUNTED.items() if visited[h]]
    if unvisited := hidden - visited.total():
        parts.append(f"{unvisited:,} not visited")
    return f"{counted(hidden, 'asset')} not drawn: {', '.join(parts)}" if hidden else ""


_COUNTED = dict(zip(Health, ("suspected", "faulty", "healthy", "not known"), strict=True))


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size * _SCALE)


def _printable(text: str) -> str:
    """Pillow's own font has little beyond ASCII: accents are dropped, other letters become "?"."""
    plain = unicodedata.normalize("NFKD", " ".join(text.split()))
    return "".join(
        letter if letter.isascii() or letter in "·“”" else "?"
        for letter in plain[:200]
        if not unicodedata.combining(letter)
    )


class _Canvas:
    def __init__(self, across: int, rows: int) -> None:
        self.width = 2 * _MARGIN + max(across, 2) * (_BOX_WIDTH + _GAP) - _GAP
        self.height = _HEADER + _ROW * (rows - 1) + _BOX_HEIGHT + _FOOTER
        self._image = Image.new("RGB", (self.width * _SCALE, self.height * _SCALE), "white")
        self._pen = ImageDraw.Draw(self._image)

    def text(self, at: _Point, text: str, size: int, colour: str, room: float = 0) -> None:
        """Too long a name loses its middle, since names differ most at their ends."""
        whole, font = _printable(text), _font(size)
        room = (room or self.width - _MARGIN - at[0]) * _SCALE
        shown, kept = whole, len(whole)
        while (length := font.getlength(shown)) > room and kept:
            kept = min(kept - 1, int(kept * room / length))
            tail = kept // 2 if size > 13 else 0
            shown = f"{whole[: kept - tail]}...{whole[len(whole) - tail :]}"
        bold = 0.5 if size > 13 else 0
        self._pen.text(self._scaled(at)[0], shown, colour, font, stroke_width=bold)

    def box(self, top: _Point, box: _Box, is_subject: bool) -> None:
        _, fill, outline, ink = _STYLES[box.health]
        left, y = top[0] - _BOX_WIDTH / 2, top[1]
        corners = self._scaled((left, y), (left + _BOX_WIDTH, y + _BOX_HEIGHT))
        edge, thickness = (_INK, 3) if is_subject else (outline, 1)
        self._pen.rounded_rectangle(corners, 8 * _SCALE, fill, edge, thickness * _SCALE)
        self.text((left + 12, y + 8), box.title, 17, ink, _BOX_WIDTH - 24)
        sort = box.lines[0] + (" · asked about" if is_subject else "")
        for number, line in enumerate((sort, box.lines[1])):
            colour = _FAINT if ink == _INK else ink
            self.text((left + 12, y + 31 + 17 * number), line, 13, colour, _BOX_WIDTH - 24)

    def arrow(self, source: _Point, target: _Point, is_trail: bool) -> None:
        colour, thickness = (_STYLES[Health.ORIGIN][1], 3) if is_trail else (_LINE, 1.5)
        # Arrows from either side land apart, so that each keeps its own head.
        x = target[0] + max(-70, min(70, (source[0] - target[0]) / 4))
        top, tip = source[1] + _BOX_HEIGHT, target[1]
        bend = (top + tip - 8) / 2 + (3 if is_trail else -3)
        line = self._scaled((source[0], top), (source[0], bend), (x, bend), (x, tip - 8))
        self._pen.line(line, colour, round(thickness * _SCALE), joint="curve")
        self._pen.polygon(self._scaled((x - 6, tip - 10), (x + 6, tip - 10), (x, tip)), colour)

    def legend(self, caption: str) -> None:
        x, y = float(_MARGIN), self.height - _FOOTER + 16
        for label, fill, outline, _ in _STYLES.values():
            swatch = self._scaled((x, y + 1), (x + 14, y + 15))
            self._pen.rounded_rectangle(swatch, 3 * _SCALE, fill, outline, _SCALE)
            self.text((x + 20, y), label, 13, _FAINT)
            x += 40 + _font(13).getlength(label) / _SCALE
        self.text((_MARGIN, y + 21), caption, 13, _FAINT)

    def png(self) -> bytes:
        file = io.BytesIO()
        self._image.save(file, "PNG")
        return file.getvalue()

    @staticmethod
    def _scaled(*points: _Point) -> list[_Point]:
        return [(x * _SCALE, y * _SCALE) for x, y in points]
