"""A progress bar for long work."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .._work import reporting

_PATIENCE = 2.0  # Tuned by judgement: seconds of work before a bar appears unasked


class _Bar:
    """Shows one stage of the work at a time."""

    def __init__(self, delay: float) -> None:
        self.delay = delay
        self.stage: Any = None

    def __call__(self, label: str, done: int, total: int) -> None:
        if done == 1:
            self.close()
        if self.stage is None and (total > 1 or not self.delay):
            from tqdm import tqdm

            self.stage = tqdm(desc=label, total=total, delay=self.delay, leave=False)
        if self.stage is not None:
            self.stage.update(done - self.stage.n)

    def close(self) -> None:
        if self.stage is not None:
            self.stage.close()
            self.stage = None


@contextmanager
def progress_bar(progress: bool | None) -> Iterator[None]:
    """Show a bar always, never, or (None) when a user is watching and the work proves long."""
    if progress is False or (progress is None and not _is_watched()):
        yield
        return
    bar = _Bar(0.0 if progress else _PATIENCE)
    try:
        with reporting(bar):
            yield
    finally:
        bar.close()


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
