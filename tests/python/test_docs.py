"""The examples of the README and the docs run, a page at a time, outside the repository."""

import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLES = {
    (page.name, language): code
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    for language in ("python", "r")
    if (code := "\n".join(re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)))
}


@pytest.mark.parametrize(("page", "language"), EXAMPLES)
def test_examples_run(page, language, tmp_path, monkeypatch):
    code = EXAMPLES[page, language]
    if language == "r" and not shutil.which("Rscript"):
        pytest.skip("needs R")
    if "pycondens.r " in code and not find_spec("rpy2"):
        pytest.skip("needs rpy2")
    monkeypatch.setenv("MPLBACKEND", "Agg")
    (tmp_path / "example").write_text(code, "utf-8")
    command = ["Rscript" if language == "r" else sys.executable, "example"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
