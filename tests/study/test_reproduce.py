import re
import runpy
import shlex
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import typer

from fairrr_plugins.cli.flags import takes_settings
from fairrr_plugins.options import Choice, ReadOptions
from fairrr_plugins.report.reproduce import TOOLKITS, command
from fairrr_plugins.study import Settings, run
from fairrr_plugins.study.exports import write_python

SECRET = "a long and private phrase"
CASES = {
    "plain": {},
    "blind": {
        "choice": Choice("outcome", ("approved",), ("<script>",), drop=("<script>",)),
        "metric": "equalized_odds",
        "delta": 0.01,
    },
    "many groups, some missing": {
        "choice": Choice("outcome", ("approved",), ("=1+1",), cuts=(("=1+1", -0.5), ("=1+1", 0.5))),
        "missing_group": "ignore",
        "metric": "predictive_equality",
        "strategy": "weights",
        "threshold": 0.4,
        "cv": 2,
    },
    "missing as a group": {
        "choice": Choice("outcome", ("approved",), ("=1+1",), ("id",), (("=1+1", 0.0),)),
        "missing_group": "group",
        "key": None,
        "model": "svm",
        "seed": 3,
    },
    "crossed, with the key also dropped": {
        "choice": Choice("outcome", ("approved",), ("<script>", "it's $HOME"), drop=("ID",)),
        "read": ReadOptions(sep=","),
    },
    "certified": {"confidence": 0.9, "delta": 0.2, "test_size": 0.3},
    "private": {
        "label_epsilon": 3.0,
        "privacy_random_state": SECRET,
        "metric": "equal_opportunity",
    },
}


@pytest.mark.filterwarnings("ignore::fairrr_plugins.core.notices.FairRRWarning")
@pytest.mark.parametrize("changes", CASES.values(), ids=CASES)
def test_both_scripts_print_the_figures_of_the_run(
    settings, changes, tmp_path, capsys, monkeypatch
):
    monkeypatch.setenv("FAIRRR_PRIVACY_KEY", SECRET)
    result = run(settings, audit=False, **changes)
    expected = [[f.disparity.value, f.accuracy.value] for f in (result.before, result.after)]
    for toolkit in TOOLKITS:
        script = write_python(result, tmp_path / "repeat.py", toolkit)
        runpy.run_path(str(script))
        printed = re.findall(r"gap (\S+), accuracy (\S+)", capsys.readouterr().out)
        np.testing.assert_allclose(np.array(printed, float), expected, atol=1e-6, err_msg=toolkit)


def parse(arguments):
    found, app = [], typer.Typer()
    app.command()(takes_settings()(lambda settings: found.append(settings)))
    app(arguments, standalone_mode=False)
    return found[0]


AWKWARD = Settings(
    "it's a [file].csv",
    ReadOptions(sep="\t", header=None, sheet="--help", encoding="cp1252", decimal=","),
    Choice("a[/b]", ("-1", ">50K"), ("<script>", "=1+1"), ("$(date)",), (("=1+1", 0.1),), "`x`"),
    metric="equalized_odds",
    min_ratio=0.8,
    cv="in_sample",
    selection_rate="original",
    threshold=1e-05,
    label_epsilon=1.0,
)


@pytest.mark.parametrize("changes", [vars(AWKWARD), {"t": -0.1, "delta": None, "cv": 3}])
def test_the_command_parses_back_to_the_settings(result, changes):
    settings = replace(result.settings, **changes)
    assert parse(shlex.split(command(replace(result, settings=settings)))[2:]) == settings


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_a_shell_leaves_names_in_the_command_as_text(result):
    line = command(replace(result, settings=AWKWARD))
    words = subprocess.run(["sh", "-c", f"printf '%s\\n' {line}"], capture_output=True, text=True)
    assert parse(words.stdout.splitlines()[2:]) == AWKWARD


def test_a_leading_equals_sign_is_quoted_for_zsh(result):
    assert " '=1+1' " in command(replace(result, settings=AWKWARD))
