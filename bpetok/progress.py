"""Progress bars, on standard error."""

import contextlib
import sys
from collections.abc import Callable, Iterator

from bpetok.errors import check_flag


@contextlib.contextmanager
def progress_bar(
    description: str, total: int | None, *, enabled: bool | None = None, in_bytes: bool = True
) -> Iterator[Callable[[int], None]]:
    """Show a bar while the block runs, and yield the function that advances it by an amount.

    By default there is a bar only if standard error is a terminal. `total` is None if unknown.
    """
    if enabled is None:
        enabled = sys.stderr is not None and sys.stderr.isatty()
    if not check_flag("progress", enabled):
        yield lambda amount: None
        return

    from rich import progress
    from rich.console import Console

    amounts: list[progress.ProgressColumn] = [progress.MofNCompleteColumn()]
    if in_bytes:
        amounts = [progress.DownloadColumn(), progress.TransferSpeedColumn()]
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        *amounts,
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)
