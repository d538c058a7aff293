"""The package's layout: imports point one way, and every module has a name of its own."""

import ast
import graphlib
from collections import Counter

from omicsworth.workflow.code_hash import PACKAGE, imported_by

LAYERS = """
    errors core study outcomes readers normalization learners selection integration statistics cohort evaluation model
    results report workflow pipeline simulation estimators task_frames study_results api cli __init__
""".split()  # noqa: SIM905 (a list would take a line for each)
FILES = sorted(path for path in PACKAGE.rglob("*.py") if "bundled" not in path.parts)


def layer(path):
    return LAYERS.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))


def test_no_layer_imports_a_later_one():
    upward = [(path, other) for path in FILES for other in imported_by(path) if layer(other) > layer(path)]
    assert upward == []


def test_no_module_imports_itself_through_others():
    # A package that gathers its own modules is no cycle: they do not need it to have finished.
    graph = {path: {other for other in imported_by(path) if other != path.with_name("__init__.py")} for path in FILES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(FILES)


def test_no_two_modules_share_a_name():
    names = Counter(path.parent.name if path.stem == "__init__" else path.stem for path in FILES)
    assert [name for name, count in names.items() if count > 1] == []


def test_the_code_hash_sees_every_import_that_python_s_parser_does():
    for path in FILES:
        seen = {".".join(other.relative_to(PACKAGE.parent).with_suffix("").parts) for other in imported_by(path)}
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                assert not any(alias.name.startswith("omicsworth") for alias in node.names), path
            elif isinstance(node, ast.ImportFrom) and (node.level or node.module.startswith("omicsworth")):
                assert {node.module, f"{node.module}.__init__"} & seen, (path, node.module)
