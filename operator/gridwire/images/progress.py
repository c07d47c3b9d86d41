"""Shows how builds are getting on, on standard error."""

import contextlib
from collections.abc import Iterator

from rich import progress
from rich.console import Console

from gridwire.images.build import Progress

_LAST_STEPS = ("built", "cached", "pushed", "unchanged", "kept")


@contextlib.contextmanager
def shown() -> Iterator[Progress]:
    """A live line for each image on a terminal, and a line for each step elsewhere."""
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    if not console.is_terminal:
        yield lambda url, step: console.print(f"{url}: {step}")
        return
    columns = (
        progress.SpinnerColumn(finished_text="✓"),
        progress.TextColumn("{task.description}", markup=False),
        progress.TimeElapsedColumn(),
    )
    tasks: dict[str, progress.TaskID] = {}
    with progress.Progress(*columns, console=console) as display:

        def show(url: str, step: str) -> None:
            if url not in tasks:
                tasks[url] = display.add_task("", total=1)
            description = f"{url.rpartition('/')[2]}: {step}"
            display.update(tasks[url], description=description, completed=int(step in _LAST_STEPS))

        yield show
