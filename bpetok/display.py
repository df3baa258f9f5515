"""Coloured tokens with their codes, for a terminal, a notebook or a page."""

import functools
import html
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, groupby
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from bpetok.lazy import Memo

if TYPE_CHECKING:
    import numpy.typing as npt
    from rich.console import Console, ConsoleOptions, RenderResult
    from rich.segment import Segment

# Pale enough for black text on any terminal, and told apart by those who confuse red and green.
TERMINAL_COLOURS = ("#afd7ff", "#ffd7af", "#afffd7", "#d7afff", "#ffffaf")
# A page tints its own background with these, so that it suits light and dark themes alike.
PAGE_COLOURS = ("#3d8bfd55", "#fd8c2a55", "#20c98a55", "#a660f555", "#e6c80055")
WHITESPACE_MARKS = {" ": "·", "\t": "→", "\n": "↵"}
LEFT_TO_RIGHT_MARK = "\u200e"

_STYLE = """
.bpetok { font: 15px/1.5 ui-monospace, Menlo, Consolas, monospace; direction: ltr; }
.bpetok > div { display: flex; flex-wrap: wrap; gap: 6px 3px; margin-bottom: 8px; }
.bpetok .cell { display: flex; flex-direction: column; max-width: 100%; text-align: center; }
.bpetok bdi { padding: 1px 4px; border-radius: 4px; overflow-wrap: anywhere; }
.bpetok small { padding: 0 3px; font-size: 11px; opacity: .75; }
.bpetok i { font-style: normal; opacity: .55; }
.bpetok .added bdi { outline: 1px dashed; outline-offset: -1px; }
.bpetok p { margin: 12px 0 0; font-size: 12px; opacity: .75; }
""" + "".join(f".bpetok .c{i} bdi {{ background: {c}; }}\n" for i, c in enumerate(PAGE_COLOURS))

_PAGE = """<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Tokens</title>
</head>
<body style="margin: 24px">
{}
</body>
</html>
"""


def escaped(text: str) -> str:
    r"""Text with whatever could steer a terminal, or cannot be seen, written as in `\x1b`."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def counted(**counts: int) -> str:
    """Counts in words: `counted(token=2, merge=1)` is "2 tokens, 1 merge"."""
    return ", ".join(f"{n:,} {noun}{'' if n == 1 else 's'}" for noun, n in counts.items())


# A stretch of the text: its kind, its characters, and its codes, which are several if tokens share
# a character and none if it was dropped. Each distinct cell is drawn only once.
_Cell: TypeAlias = tuple[Literal["text", "added", "dropped"], str, tuple[int, ...]]


@dataclass(frozen=True, eq=False, repr=False)
class TokenView:
    """A text cut into its tokens, each above its code. Print it, or leave it last in a cell.

    `spans` are the tokens' offsets in `text`, and `labels` their readable spellings.
    """

    text: str
    codes: "npt.NDArray[Any]"
    spans: "npt.NDArray[Any]"
    labels: Sequence[str]

    def __repr__(self) -> str:
        from rich.console import Console

        console = Console(force_jupyter=False)
        with console.capture() as capture:
            console.print(self, crop=False)
        return capture.get().removesuffix("\n")

    def __rich_console__(self, console: "Console", options: "ConsoleOptions") -> "RenderResult":
        from rich.segment import Segment, Segments
        from rich.text import Text

        drawn = Memo(_terminal_cell)
        for line in self._lines():
            for row, width in _wrapped(map(drawn.__getitem__, line), options.max_width):
                top = [segment for cell in row for segment in (*cell.segments, cell.padding)][:-1]
                bottom = "".join(cell.codes for cell in row).rstrip()
                if width <= options.max_width:
                    yield Segments([*top, Segment(f"\n{bottom}\n")])
                else:  # one cell that is wider than the terminal
                    parts = ((segment.text, segment.style or "") for segment in top)
                    yield Text.assemble(*parts, f"\n{bottom}".rstrip(" "), overflow="fold")
        yield Text(self._summary())

    def _repr_html_(self) -> str:
        labels = dict(zip(self.codes.tolist(), self.labels, strict=True))
        insides = Memo(functools.partial(_html_inside, labels))
        openings = [f'<span class="cell c{colour}" ' for colour in range(len(PAGE_COLOURS))]
        parts = []
        for line in self._lines():
            parts.append("<div>")
            for cell, colour in line:
                opening = (
                    openings[colour] if cell[0] == "text" else f'<span class="cell {cell[0]}" '
                )
                parts += opening, insides[cell]
            parts.append("</div>\n")
        # The other two classes keep a notebook from reading "$x$" as mathematics.
        return (
            f'<style>{_STYLE}</style>\n<div class="bpetok tex2jax_ignore mathjax_ignore">\n'
            f"{''.join(parts)}<p>{self._summary()}</p></div>"
        )

    def page(self) -> str:
        """A whole HTML page, to save as UTF-8. It has no script, and loads nothing."""
        return _PAGE.format(self._repr_html_())

    def _summary(self) -> str:
        return counted(token=len(self.codes), character=len(self.text))

    def _cells(self) -> list[_Cell]:
        cells: list[_Cell] = []
        text, covered = self.text, 0
        tokens = zip(self.codes.tolist(), *self.spans.T.tolist(), self.labels, strict=True)
        for code, start, end, label in tokens:
            if start == end:
                cells.append(("added", label, (code,)))
                continue
            if start < covered:
                kind, shared, codes = cells[-1]
                cells[-1] = kind, shared + text[covered:end], (*codes, code)
            else:
                if start > covered:
                    cells.append(("dropped", text[covered:start], ()))
                cells.append(("text", text[start:end], (code,)))
            if end > covered:
                covered = end
        if covered < len(text):
            cells.append(("dropped", text[covered:], ()))
        return cells

    def _lines(self) -> Iterator[list[tuple[_Cell, int]]]:
        """The cells of each line of the text, with the numbers of their colours."""
        line: list[tuple[_Cell, int]] = []
        colours = cycle(range(len(PAGE_COLOURS)))
        for cell in self._cells():
            line.append((cell, next(colours) if cell[0] == "text" else 0))
            if "\n" in cell[1]:
                yield line
                line = []
        if line:
            yield line


def _runs(text: str) -> Iterator[tuple[str, bool]]:
    """Yield what to draw, and whether it stands in for characters that cannot be seen."""
    if text and unicodedata.category(text[0]).startswith("M"):
        yield "◌", True  # or the mark would attach itself to the cell before
    for hidden, run in groupby(text, lambda c: c == " " or not c.isprintable()):
        if hidden:
            yield "".join(WHITESPACE_MARKS.get(c) or escaped(c) for c in run), True
        else:
            yield "".join(run), False


def _html_inside(labels: dict[int, str], cell: _Cell) -> str:
    """A cell's element, from after its class."""
    _, text, codes = cell
    runs = (
        f"<i>{html.escape(run)}</i>" if hidden else html.escape(run) for run, hidden in _runs(text)
    )
    tip = "\n".join(f'{code}: "{escaped(labels[code])}"' for code in codes)
    return (
        f'title="{html.escape(tip or "no token")}">'
        f"<bdi>{''.join(runs)}</bdi><small>{' '.join(map(str, codes))}</small></span>"
    )


class _TerminalCell(NamedTuple):
    segments: list["Segment"]
    padding: "Segment"  # up to the next cell
    codes: str  # padded likewise
    width: int  # without the gap before the next cell


def _terminal_cell(coloured: tuple[_Cell, int]) -> _TerminalCell:
    from rich.segment import Segment
    from rich.style import Style

    (kind, text, codes), colour = coloured
    styles = _terminal_styles(kind, colour)
    segments = [Segment(run, Style.parse(styles[hidden])) for run, hidden in _runs(text)]
    # A terminal that reorders Arabic and Hebrew would otherwise move cells away from their codes.
    if not {"R", "AL"}.isdisjoint(map(unicodedata.bidirectional, text)):
        segments.append(Segment(LEFT_TO_RIGHT_MARK))
    numbers, used = " ".join(map(str, codes)), Segment.get_line_length(segments)
    width = max(used, len(numbers))
    return _TerminalCell(
        segments, Segment(" " * (width + 1 - used)), numbers.ljust(width + 1), width
    )


def _terminal_styles(kind: str, colour: int) -> tuple[str, str]:
    """The styles of a cell's characters, and of the marks for those that cannot be seen."""
    if kind == "text":
        return f"#000000 on {TERMINAL_COLOURS[colour]}", f"#6c6c6c on {TERMINAL_COLOURS[colour]}"
    return ("reverse", "reverse") if kind == "added" else ("dim", "dim")


def _wrapped(
    cells: Iterable[_TerminalCell], room: int
) -> Iterator[tuple[list[_TerminalCell], int]]:
    """Rows of as many cells as fit, each with its width."""
    row: list[_TerminalCell] = []
    width = -1
    for cell in cells:
        if row and width + 1 + cell.width > room:
            yield row, width
            row, width = [], -1
        row.append(cell)
        width += 1 + cell.width
    yield row, width
