"""Models saved by earlier releases must keep opening, and predicting the same.

Each folder of `fixtures` was written by the first release of its format version, and never changes.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from saved_models import answers

import pycondens as pc

FIXTURES = Path(__file__).parent / "fixtures"
FILES = sorted(FIXTURES.glob("*/*.condens"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_old_files_answer_as_they_did(path):
    record = json.loads((path.parent / "expected.json").read_text())
    found, expected = (
        answers(path, record["rows"], record["held out"]),
        record["answers"][path.stem],
    )
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        # Other processors round differently, and single-precision tables magnify that.
        np.testing.assert_allclose(found[name], values, rtol=1e-6, err_msg=name)
    if not path.stem.startswith("joint"):
        fit = pc.load(path)
        assert fit.formula in str(fit.summary())
