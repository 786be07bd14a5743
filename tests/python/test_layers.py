import ast
from pathlib import Path

import pycondens

LAYERS = [
    {"columns", "datasets"},
    {"distribution"},
    {"estimator"},
    {"assess"},
    {"vine", "minimax"},
    {"ensemble"},
    {"formula"},
    {"r"},
]
HEIGHT = {package: height for height, layer in enumerate(LAYERS) for package in layer}


def test_imports_go_downward():
    upward = []
    for path in Path(pycondens.__file__).parent.glob("*/*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == 2:
                targets = (
                    [node.module.split(".")[0]] if node.module else [n.name for n in node.names]
                )
                upward += [
                    (path, t) for t in targets if HEIGHT.get(t, -1) >= HEIGHT[path.parent.name]
                ]
    assert upward == []
