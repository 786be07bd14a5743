"""What the R package repeats from the Python one."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pycondens

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_r_declares_the_same_version_and_requirements():
    assert f"\nVersion: {pycondens.__version__}\n" in (ROOT / "DESCRIPTION").read_text()
    declared = re.findall(r'"([\w-]+>=[\d.]+)"', (ROOT / "R" / "python.R").read_text())
    unused_by_r = ("matplotlib", "tqdm")
    assert declared == [
        name for name in PROJECT["dependencies"] if not name.startswith(unused_by_r)
    ]


def test_without_rpy2_the_error_says_what_to_install():
    code = (
        "import sys; sys.modules['rpy2'] = None\n"
        "import pycondens.r, pyvinecopulib\n"
        "pycondens.r.to_rvinematrix(pyvinecopulib.Vinecop(d=2))"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "ImportError: This needs R" in result.stderr
    assert "pip install rpy2" in result.stderr
