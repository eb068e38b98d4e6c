"""Imports point the way that data moves."""

import ast
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from samples import ROOT, scored, write_csv

from liftgate.analyses import ANALYSES
from liftgate.statistics.metrics import METRICS

PACKAGE = ROOT / "src/liftgate"
# Each may import its own modules, and those of earlier lines.
LAYERS = [
    "addresses text templates",
    "errors",
    "files schemas execution.partitions",
    "statistics",
    "config",
    "sources reporting history",
    "dataset delivery",
    "analyses result",
    "gate execution",
    "pipeline",
    "approved",
    "api",
    "estimators",
    "runs",
    "tasks",
    "flows",
    "cli __init__",
    "__main__",
]
RANKS = {name: rank for rank, line in enumerate(LAYERS) for name in line.split()}
ONLY_IN = {
    "prefect": {"flows", "tasks"},
    "distributed": {"execution"},
    "mlflow": {"delivery"},
    "sklearn": {"estimators", "cli"},
    "matplotlib": {"reporting", "result"},
    "jinja2": {"reporting"},
    "click": {"cli"},
}
EXTRAS = ("dask", "distributed", "mlflow", "skops", "python_calamine", "psycopg", "s3fs", "aiohttp", "pyod")


def imports():
    """Each module of the package with each name that it imports, wherever in the file it does."""
    for folder, _, names in os.walk(PACKAGE, followlinks=True):
        for path in (Path(folder, name) for name in names if name.endswith(".py")):
            module = path.relative_to(PACKAGE).with_suffix("").parts
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.Import):
                    yield from ((module, alias.name) for alias in node.names)
                elif isinstance(node, ast.ImportFrom):
                    yield from ((module, f"{node.module}.{alias.name}") for alias in node.names)


def part_of(module):
    return ".".join(module[:2]) if ".".join(module[:2]) in RANKS else module[0]


# The public names of `schemas` are loaded on first use, from wherever they are defined.
BY_MODULE = {
    (module, tuple(name.split("."))) for module, name in imports() if module != ("schemas", "__init__")
}
OWN = {(module, name[1:]) for module, name in BY_MODULE if name[0] == "liftgate"}
IMPORTS = {(module[0], name) for module, name in BY_MODULE}


def test_no_part_imports_a_later_one():
    pairs = {(part_of(module), part_of(name)) for module, name in OWN if part_of(module) != part_of(name)}
    assert len(pairs) > 50
    assert sorted(pair for pair in pairs if RANKS[pair[1]] >= RANKS[pair[0]]) == []


def test_no_analysis_is_imported_but_by_the_list_of_them():
    analyses = {("analyses", analysis.name) for analysis in ANALYSES}
    assert {module for module, name in OWN if name[:2] in analyses} == {("analyses", "__init__")}


def test_the_statistics_see_no_option():
    schemas = {name[1] for module, name in OWN if module[0] == "statistics" and name[0] == "schemas"}
    assert schemas == {"result", "formulas"}


def test_only_its_own_record_and_the_reports_spell_a_metrics_name():
    spelled = set()
    for path in PACKAGE.rglob("*.py"):
        texts = {
            node.value
            for node in ast.walk(ast.parse(path.read_text("utf-8")))
            if isinstance(node, ast.Constant)
        }
        if texts & METRICS.keys():
            spelled.add(path.parent.name if path.parent.name in ("metrics", "reporting") else path.name)
    # The rest are other tools' names for them, a table of runs, and the default of `scorer`.
    assert spelled == {"metrics", "reporting", "parsing.py", "history.py", "scorers.py"}


@pytest.mark.parametrize("library", ONLY_IN)
def test_a_library_stays_in_its_own_parts(library):
    assert {part for part, module in IMPORTS if module[0] == library} == ONLY_IN[library]


def test_the_statistics_are_numpy_and_scipy_and_touch_no_file():
    used = {module[0] for part, module in IMPORTS if part == "statistics"}
    assert used - sys.stdlib_module_names == {"liftgate", "numpy", "scipy"}
    assert not used & {"io", "pathlib", "shutil", "socket", "tempfile", "logging"}


@pytest.mark.integration
def test_the_base_install_needs_no_extra_and_says_how_to_get_one():
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert not {re.split("[>=<]", line)[0].replace("-", "_") for line in required} & set(EXTRAS)

    def without_extras(*line):
        code = (
            f"import sys; sys.modules.update(dict.fromkeys({EXTRAS})); from liftgate.cli import main; main()"
        )
        return subprocess.run(
            [sys.executable, "-c", code, *line], capture_output=True, text=True, timeout=300
        )

    source = write_csv(scored())
    assert without_extras("run", source).returncode == 0
    for options, extra in ((["--dask", "local"], "dask"), (["--model", "models:/churn/1"], "mlflow")):
        done = without_extras("check", source, *options)
        assert (done.returncode, f'pip install ".[{extra}]"' in done.stderr) == (2, True)
