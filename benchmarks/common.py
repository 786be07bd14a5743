"""What the benchmarks share: a clock, and a command line that runs parts by name."""

import argparse
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace

from threadpoolctl import threadpool_limits


@contextmanager
def clock() -> Iterator[SimpleNamespace]:
    """Measure the `cpu` and `wall` seconds of a block."""
    elapsed, cpu, wall = SimpleNamespace(), time.process_time(), time.perf_counter()
    yield elapsed
    elapsed.cpu, elapsed.wall = time.process_time() - cpu, time.perf_counter() - wall


def main(*parts: Callable[[], None]) -> None:
    """Run the parts named on the command line, or all, with every library on one thread."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(named)}")
    with threadpool_limits(1):
        for name in parser.parse_args().parts or named:
            print(f"== {name}", flush=True)
            named[name]()
