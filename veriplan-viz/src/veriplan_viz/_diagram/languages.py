"""Writing a picture, with its legend, as a Mermaid flowchart or in Graphviz's DOT."""

from __future__ import annotations

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator

from veriplan_viz._diagram.picture import (
    COLOURS,
    FILLS,
    INK,
    MARKS,
    TICK,
    Box,
    Edge,
    Node,
    Picture,
    Shape,
)

# Mermaid 13 defaults to a `maxTextSize` of 50,000 and a `maxEdges` of 5,000. Older versions, which
# many sites embed, stop at 500 edges.
_MOST_TEXT = 50_000
_MOST_EDGES = 500

# Quotes alone do not keep out HTML, Markdown, `$$` maths, `fa:` icons, `%%` directives, the
# marks that Mermaid puts in place of entities, or a `direction` statement.
_MERMAID_SPECIAL = re.compile(r"""["#$%&*;<>\[\\\]_`{|}~°¶ßﬂ]|:(?! )|(?<=direction) |^[-+]""")
_MERMAID_SHAPES: dict[Shape, str] = {
    "task": '["{}"]',
    "ticked": '["{}"]',
    "group": '[["{}"]]',
    "handler": '{{{{"{}"}}}}',
    "join": '(("{}"))',
    "claim": '("{}")',
    "note": '["{}"]',
}
_MERMAID_ARROWS = {
    "order": "-->",
    "failure": "==>",
    "recovery": "-->",
    "cycle": "==>",
    "claim": "-.->",
}
_DOT_WIDTH = 36
# Graphviz reads HTML entities even in a quoted label.
_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_DOT_SHAPES: dict[Shape, str] = {
    "group": ", peripheries=2",
    "handler": ", shape=octagon, style=filled",
    "join": ", shape=point, width=0.15",
    "claim": ', style="rounded,filled,dashed"',
    "note": ", shape=note, style=filled",
}
_MOST_NOTES = 12
_MEANINGS = {
    "order": "Solid arrow: comes before",
    "join": "Dot: all above come before all below",
    "failure": "Thick purple arrow: runs on failure",
    "handler": "Purple, with cut corners: runs only after a failure",
    "recovery": "Thin purple arrow: comes before, on a failure path",
    "cycle": "Thick red arrow: closes a cycle",
    "group": "Double border: a group of subtasks",
    "claim": "Dashed line: a claim",
    "holds": f"{MARKS['holds']} (green)",
    "violated": f"{MARKS['violated']} (red)",
    "unchecked": f"{MARKS['unchecked']} (orange)",
    "needs-test": f"{MARKS['needs-test']} (orange)",
    "stale": f"{MARKS['stale']} (grey)",
    "missing": f"{MARKS['missing']} (grey)",
}


def to_mermaid(picture: Picture) -> str:
    lines = ["flowchart TB", '  %%{init: {"flowchart": {"wrappingWidth": 280}}}%%']
    items = (*picture.box.items, _legend(picture))
    for item in items:
        lines += _mermaid_item(item, "  ")
    lines += (f"  {_mermaid_edge(edge)}" for edge in picture.edges)
    lines += (f"  {line}" for line in _mermaid_styles(Box("", "", items), picture.edges))
    return "\n".join(lines) + "\n"


def fits(picture: Picture) -> bool:
    """Whether Mermaid draws it. JavaScript measures text in UTF-16 units."""
    if len(picture.edges) >= _MOST_EDGES:
        return False
    return len(to_mermaid(picture).encode("utf-16-le", "replace")) // 2 < _MOST_TEXT


def _mermaid_text(text: str) -> str:
    return _MERMAID_SPECIAL.sub(lambda match: f"#{ord(match[0])};", text)


def _mermaid_item(item: Node | Box, indent: str) -> Iterator[str]:
    if isinstance(item, Node):
        label = "<br>".join(map(_mermaid_text, item.lines)) or " "
        yield f"{indent}{item.id}{_MERMAID_SHAPES[item.shape].format(label)}:::{item.shape}"
        return
    yield f'{indent}subgraph {item.id}["{_mermaid_text(item.title)}"]'
    yield f"{indent}  direction TB"  # Else a box that no edge enters is turned on its side.
    for each in item.items:
        yield from _mermaid_item(each, indent + "  ")
    yield f"{indent}end"
    yield f"{indent}class {item.id} box"


def _mermaid_edge(edge: Edge) -> str:
    arrow = _MERMAID_ARROWS[edge.line] if edge.directed else "-.-"
    label = f'|"{_mermaid_text(edge.label)}"|' if edge.label else ""
    return f"{edge.source} {arrow}{label} {edge.target}"


def _mermaid_styles(box: Box, edges: tuple[Edge, ...]) -> Iterator[str]:
    nodes = list(box.nodes())
    yield "classDef box fill:#8881,stroke:#8888"
    for shape in dict.fromkeys(node.shape for node in nodes):
        yield f"classDef {shape} fill:{FILLS[shape]},stroke:{COLOURS['order']},color:{INK}"
    yield from (f"style {node.id} stroke-width:4px" for node in nodes if node.focused)
    styled = defaultdict(list)
    for number, edge in enumerate(edges):
        if edge.line != "order":
            thin = edge.line == "recovery" or (edge.line == "claim" and edge.mark != "violated")
            width = 2 if thin else 3
            styled[f"stroke:{edge.colour},stroke-width:{width}px"].append(str(number))
    yield from (f"linkStyle {','.join(numbers)} {style}" for style, numbers in styled.items())


def to_dot(picture: Picture) -> str:
    font = f'fontname="Helvetica", fontcolor="{INK}"'
    stroke = f'color="{COLOURS["order"]}"'
    title = _dot_label(picture.box.title)
    lines = [
        f"graph [label={title}, labelloc=t, rankdir=TB, newrank=true, {font}]",
        f'node [shape=box, style="rounded,filled", margin="0.2,0.1", {stroke}, {font}]',
        "node [fontsize=12]",
        f"edge [fontsize=11, {stroke}, {font}]",
    ]
    for item in (*picture.box.items, _legend(picture)):
        lines += _dot_item(item)
    lines += map(_dot_edge, picture.edges)
    return "digraph plan {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _dot_label(*lines: str, end: str = "\\n") -> str:
    return '"' + end.join(line.translate(_DOT_ESCAPES) for line in lines) + '"'


def _dot_item(item: Node | Box) -> Iterator[str]:
    if isinstance(item, Box):
        yield f"subgraph cluster_{item.id} {{"
        look = 'labeljust=l, style="rounded,filled", color="#d0d7de", fillcolor="#f6f8fa"'
        yield f"  graph [label={_dot_label(item.title)}, {look}]"
        yield from (f"  {line}" for each in item.items for line in _dot_item(each))
        yield "}"
        return
    rows = [
        row
        for line in item.lines
        for row in textwrap.wrap(line, _DOT_WIDTH, break_on_hyphens=False)
    ]
    label = _dot_label(*rows, "", end="\\l") if item.shape == "note" else _dot_label(*rows)
    look = _DOT_SHAPES.get(item.shape, "") + (", penwidth=3" if item.focused else "")
    yield f'{item.id} [label={label}, fillcolor="{FILLS[item.shape]}"{look}]'


def _dot_edge(edge: Edge) -> str:
    link = f"{edge.source} -> {edge.target}"
    if edge.line == "order":
        return link
    if edge.line == "recovery":
        return f'{link} [color="{edge.colour}"]'
    look = [
        f"label={_dot_label(f' {edge.label} ')}",
        f'color="{edge.colour}"',
        f'fontcolor="{edge.colour}"',
    ]
    if edge.line == "claim":
        look += "style=dashed", f"penwidth={2.5 if edge.mark == 'violated' else 1.5}"
    else:
        look.append("penwidth=3")
    if edge.line != "failure" and not edge.free:
        look.append("constraint=false")  # Only the plan decides what is drawn above what.
    if not edge.directed:
        look.append("dir=none")
    return f"{link} [{', '.join(look)}]"


def _legend(picture: Picture) -> Box:
    """Explain only the marks that a picture uses, and add its notes."""
    used = {node.shape for node in picture.box.nodes()}.union(
        *((edge.line, edge.mark) for edge in picture.edges)
    )
    lines = (f"{TICK} ticked", *(text for key, text in _MEANINGS.items() if key in used))
    nodes = [Node("legend_key", lines, "note")]
    if notes := picture.notes:
        more = (f"… and {len(notes) - _MOST_NOTES:,} more.",) if notes[_MOST_NOTES:] else ()
        nodes.append(Node("legend_notes", (*notes[:_MOST_NOTES], *more), "note"))
    return Box("legend", "Legend", tuple(nodes))
