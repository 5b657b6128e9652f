"""A folder imports only from the rows below its own, and no modules import each other."""

import ast
from graphlib import TopologicalSorter

from support import ROOT

ROWS = [
    "__main__",
    "cli demo",
    "report",
    "commissioning plans",
    "nodes offline plots",
    "pipeline",
    "stages recordings",
    "tool",
    "config",
    "robot sensor rod",
    "frames",
    "cdr",
    "spatial",
    "files problems messages",
    "errors",
]
ROW_OF = {name: row for row, names in enumerate(ROWS) for name in names.split()}
PACKAGE = ROOT / "wrench_tools"
MODULES = {
    ".".join(file.relative_to(PACKAGE).with_suffix("").parts): file
    for file in PACKAGE.rglob("*.py")
    if file.name != "__init__.py"
}


def imports(module):
    """Return the package's modules that one imports, also inside functions and for types only."""
    nodes = [
        n for n in ast.walk(ast.parse(MODULES[module].read_text())) if isinstance(n, ast.ImportFrom)
    ]
    names = {name for n in nodes for a in n.names for name in (n.module, f"{n.module}.{a.name}")}
    return {
        name.removeprefix("wrench_tools.") for name in names if name.startswith("wrench_tools")
    } & MODULES.keys()


def test_a_folder_imports_only_from_the_rows_below_it():
    folders = {(m.split(".")[0], other.split(".")[0]) for m in MODULES for other in imports(m)}
    upward = {(a, b) for a, b in folders if a != b and ROW_OF[a] >= ROW_OF[b]}
    assert upward == {("cli", "demo")}


def test_there_is_no_circle_of_imports():
    order = TopologicalSorter({module: imports(module) for module in MODULES}).static_order()
    assert set(order) == MODULES.keys()
