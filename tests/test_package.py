import ast
import subprocess
import sys
from pathlib import Path

import pytest

import fairrr_plugins

PACKAGE = Path(fairrr_plugins.__file__).parent
LAYERS = {
    "options": -1,
    "core": 0,
    "estimator": 1,
    **dict.fromkeys(["aif360", "fairlearn", "dask", "audit", "data"], 2),
    "methods": 3,
    "study": 4,
    "report": 4,
    "cli": 5,
}
QUIET_IMPORT = """
import logging, pickle, random, numpy
def state():
    root = logging.getLogger()
    return root.handlers[:], root.level, random.getstate(), pickle.dumps(numpy.random.get_state())
before = state()
import fairrr_plugins.aif360, fairrr_plugins.fairlearn
from fairrr_plugins import Design, FairRR
assert state() == before
import fairlearn.preprocessing
assert not hasattr(fairlearn.preprocessing, "FairRR")
"""


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("part", LAYERS)
def test_imports_point_one_way(part):
    files = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    names = [name for path in files for name in imports(path)]
    ours = {name[1] for name in names if name[0] == "fairrr_plugins"}
    others = {name[0] for name in names} - {"fairrr_plugins", *sys.stdlib_module_names}
    # The names at the top level live in `estimator`.
    assert max(LAYERS.get(name, 1) for name in ours) <= LAYERS[part]
    assert not others & {"textual", "fairrr_tui"}
    assert part != "core" or others == {"numpy", "scipy"}


def test_importing_prints_nothing_and_changes_nothing():
    done = subprocess.run([sys.executable, "-c", QUIET_IMPORT], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_register_is_safe_to_repeat():
    fairrr_plugins.register()
    fairrr_plugins.register()
    from aif360.algorithms.preprocessing import FairRR as preprocessor
    from fairlearn.preprocessing import FairRR as classifier

    assert preprocessor is fairrr_plugins.aif360.FairRRPreprocessor
    assert classifier is fairrr_plugins.fairlearn.FairRRClassifier
