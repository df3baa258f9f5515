"""Draw the "documents" job of `rivals` as an SVG bar chart, for light and dark pages alike."""

import json
import math
from html import escape

WIDTH, HEIGHT = 760, 330
LEFT, RIGHT, TOP, BOTTOM = 44, 752, 76, 300
# A picture cannot know the page behind it, so every colour is a middle tone.
INK = "#757d88"
COLOURS = {
    "bpetok": "#f0641e",
    "gigatoken": "#3f7cc4",
    "fastokens": "#3aa597",
    "tokenizers": "#9580cc",
    "toktok": "#b3a05a",
    "tiktoken": "#8b939d",
}


def label(x, y, text, anchor="middle", size=13, fill=INK, weight="normal"):
    style = f'text-anchor="{anchor}" font-size="{size}" font-weight="{weight}" fill="{fill}"'
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(text)}</text>'


def box(x, y, width, height, fill):
    place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f'<rect {place} rx="1.5" fill="{fill}"/>'


def legend(names, versions):
    x = 0
    for name in names:
        text = name if name == "bpetok" else f"{name} {'.'.join(versions[name].split('.')[:2])}"
        yield box(x, 34, 11, 11, COLOURS[name])
        yield label(x + 16, 44, text, "start")
        x += 32 + 7 * len(text)


def grid(top, height_of):
    unit = 10 ** math.floor(math.log10(top / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 5 >= top)
    for speed in (step * count for count in range(int(top / step) + 1)):
        y = BOTTOM - height_of(speed)
        yield f'<path d="M{LEFT} {y:.1f}H{RIGHT}" stroke="{INK}" stroke-opacity="0.25"/>'
        yield label(LEFT - 8, y + 4, f"{speed:g}", "end", 11)


def bars(cells, names, height_of):
    room = (RIGHT - LEFT) / len(cells)
    width = min(0.86 * room / len(names), 44)
    for group, cell in enumerate(cells):
        middle = LEFT + room * (group + 0.5)
        yield label(middle, BOTTOM + 20, cell["text"])
        for place, name in enumerate(names):
            if name not in cell["speeds"] or name in cell["wrong"]:
                continue
            speed, x = cell["speeds"][name], middle + width * (place - len(names) / 2)
            y = BOTTOM - height_of(speed)
            style = (12, COLOURS[name], "bold") if name == "bpetok" else (10,)
            yield box(x + 1, y, width - 2, BOTTOM - y, COLOURS[name])
            yield label(x + width / 2, y - 4, f"{speed:.0f}", "middle", *style)


def run(figures, output, encoding, threads):
    try:
        kept = json.loads(figures.read_bytes())
        tables = [t for t in kept["tables"] if (t["job"], t["threads"]) == ("documents", threads)]
        cells = [cell for t in tables for cell in t["cells"] if cell["encoding"] == encoding]
    except (KeyError, TypeError, ValueError):
        raise ValueError(f"{figures} is not a file that `rivals --json` wrote.") from None
    setting = f"{encoding} on {threads} thread{'s' * (threads > 1)}"
    if not cells:
        raise ValueError(f"{figures} has no figures for {setting}. Set --encoding or --threads.")
    names = [name for name in COLOURS if any(name in cell["speeds"] for cell in cells)]
    top = max(speed for cell in cells for speed in cell["speeds"].values())

    def height_of(speed):
        return (BOTTOM - TOP) * speed / top

    title = f"Encoding speed in MB/s, {setting}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" role="img" '
        f'viewBox="0 0 {WIDTH} {HEIGHT}" font-family="Helvetica, Arial, sans-serif">',
        f"<title>{escape(title)}</title>",
        label(0, 17, title, "start", 15, weight="bold"),
        *legend(names, kept["versions"]),
        *grid(top, height_of),
        *bars(cells, names, height_of),
        "</svg>\n",
    ]
    output.write_text("\n".join(parts), encoding="utf-8", newline="\n")
