"""Rules for the source that no linter has."""

import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
NODES = [
    (path.relative_to(ROOT).as_posix(), node)
    for folder in ("adaicl_core", "backend", "benchmarks")
    for path in (ROOT / folder).rglob("*.py")
    for node in ast.walk(ast.parse(path.read_bytes()))
    if isinstance(node, ast.ClassDef | ast.ImportFrom)
]


def test_no_two_classes_share_a_name():
    files = defaultdict(list)
    for file, node in NODES:
        if isinstance(node, ast.ClassDef) and not file.startswith("benchmarks"):
            files[node.name].append(file)
    assert {name: own for name, own in files.items() if len(own) > 1} == {}


def test_no_module_imports_a_private_name():
    imports = ((file, node) for file, node in NODES if isinstance(node, ast.ImportFrom))
    names = ((file, one.name) for file, node in imports for one in node.names)
    assert [(file, name) for file, name in names if name[0] == "_" and name[1] != "_"] == []
