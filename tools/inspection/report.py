"""An answer in lines and tables, which are coloured on a terminal, or in JSON."""

import json
import sys
from collections.abc import Iterable, Sequence
from io import StringIO

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from xdsl_ge.dialects.diagnostics import printable
from xdsl_ge.tools.command import write_output

_NO_WRAPPING = 10**6
_MAX_CELL_LENGTH = 48
_MAX_LAST_CELL_LENGTH = 120

Cell = str | int | None
"""Numbers are set to the right, and None is a number that is not known."""


def shortened(text: str, length: int) -> str:
    """Cuts the middle out, since long names differ at their ends."""
    half = (length - 3) // 2
    return text if len(text) <= length else f"{text[:half]}...{text[-half:]}"


class Report:
    """All that goes in is shown as the text that it is, whatever it holds."""

    def __init__(self) -> None:
        self._text = StringIO()
        self._is_terminal = sys.stdout.isatty()
        self._console = Console(
            file=self._text,
            force_terminal=self._is_terminal,
            width=None if self._is_terminal else _NO_WRAPPING,
        )

    def line(self, text: str = "", style: str = "") -> None:
        if style and self._is_terminal:
            self._console.print(Text(printable(text), style), soft_wrap=True)
        else:
            self._text.write(f"{printable(text)}\n")

    def table(
        self,
        headings: Sequence[str],
        rows: Iterable[Sequence[Cell]],
        styles: Sequence[str] = (),
    ) -> None:
        """
        With a blank line before it. `styles` are those of the first columns. Put names
        last, where a long one widens no other row.
        """
        if not (listed := list(rows)):
            return
        columns = [
            Column(
                heading,
                justify="left" if is_text else "right",
                style=styles[i] if i < len(styles) else "",
                overflow="fold",
                no_wrap=not is_text,
            )
            for i, heading in enumerate(headings)
            for is_text in [all(isinstance(row[i], str) for row in listed)]
        ]
        table = Table(*columns, box=None, pad_edge=False)
        limits = [_MAX_CELL_LENGTH] * (len(headings) - 1) + [_MAX_LAST_CELL_LENGTH]
        for row in listed:
            texts = map(shortened, map(_cell_text, row), limits)
            table.add_row(*map(Text, texts))
        with self._console.capture() as captured:
            self._console.print(table)
        lines = ["", *captured.get().splitlines()]
        self._text.writelines(f"{line.rstrip()}\n" for line in lines)

    def more(self, total: int, top: int) -> None:
        """Ends a list that `--top` may have cut."""
        if total > top:
            self.line(f"and {total - top} more: --top {total} shows all", "dim")

    def json(self, answer: object) -> None:
        self._text.write(json.dumps(answer, indent=2) + "\n")

    def flush(self) -> None:
        if text := self._text.getvalue():
            write_output(None, [text.encode()])


def _cell_text(cell: Cell) -> str:
    if isinstance(cell, str):
        return printable(cell)
    return "?" if cell is None else f"{cell:,}"
