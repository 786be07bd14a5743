"""What the benchmarks share: a clock, the first release, and a command line of named parts."""

import argparse
import importlib
import io
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType, SimpleNamespace

from threadpoolctl import threadpool_limits

ROOT = Path(__file__).parents[1]
FIRST_RELEASE = "f50359d"


def first_release() -> ModuleType:
    """Version 0.1.0 from git, under another name, so that it can run beside the current code."""
    folder = ROOT / "build" / "releases"
    if not (folder / "pycondens_first").exists():
        command = ["git", "archive", "--prefix=pycondens_first/", f"{FIRST_RELEASE}:pycondens"]
        with tarfile.open(fileobj=io.BytesIO(subprocess.check_output(command, cwd=ROOT))) as tar:
            tar.extractall(folder, filter="data")
    sys.path.append(str(folder))
    return importlib.import_module("pycondens_first")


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
