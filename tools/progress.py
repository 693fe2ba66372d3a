"""Shows on a terminal what a long run is doing."""

from __future__ import annotations

import sys
import threading
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.progress import Progress as Display

_PATIENCE_SECONDS = 1.5


class Progress:
    """
    A status line on standard error, with a bar when steps are counted. It appears only
    on a terminal and only once a run has lasted, so short runs do not load the library.
    """

    def __init__(self, patience: float = _PATIENCE_SECONDS) -> None:
        self._state: tuple[str, int, int | None] = "", 0, None
        self._display: Display | None = None
        self._lock = threading.Lock()
        self._timer = threading.Timer(patience, self._appear)
        self._timer.daemon = True
        self._is_over = False

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def step(self, doing: str, done: int = 0, total: int | None = None) -> None:
        with self._lock:
            self._state = doing, done, total
            self._update()

    def close(self) -> None:
        """Clears the line for good. Call it before writing a result to the terminal."""
        with self._lock:
            self._is_over = True
            self._timer.cancel()
            if self._display is not None:
                self._display.stop()

    def _appear(self) -> None:
        from rich import progress
        from rich.console import Console

        with self._lock:
            if self._is_over:
                return
            self._display = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.TimeElapsedColumn(),
                console=Console(stderr=True, soft_wrap=True),
                transient=True,
                redirect_stdout=False,
            )
            self._display.add_task("", total=None)
            self._update()
            self._display.start()

    def _update(self) -> None:
        if self._display is not None:
            doing, done, total = self._state
            task = self._display.task_ids[0]
            self._display.update(task, description=doing, completed=done, total=total)
