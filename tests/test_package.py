import subprocess
import sys

import fairrr_plugins

QUIET_IMPORT = """
import logging, pickle, random, numpy
def state():
    root = logging.getLogger()
    return root.handlers[:], root.level, random.getstate(), pickle.dumps(numpy.random.get_state())
before = state()
import fairrr_plugins.aif360, fairrr_plugins.fairlearn
from fairrr_plugins import Cancelled, Design, FairRR, FairRRWarning
assert state() == before
import fairlearn.preprocessing
assert not hasattr(fairlearn.preprocessing, "FairRR")
"""


def test_importing_prints_nothing_and_changes_nothing():
    done = subprocess.run([sys.executable, "-c", QUIET_IMPORT], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_settings_and_flags_load_no_numpy():
    code = "import sys, fairrr_plugins.cli.flags; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_register_is_safe_to_repeat():
    fairrr_plugins.register()
    fairrr_plugins.register()
    from aif360.algorithms.preprocessing import FairRR as preprocessor
    from fairlearn.preprocessing import FairRR as classifier

    assert preprocessor is fairrr_plugins.aif360.FairRRPreprocessor
    assert classifier is fairrr_plugins.fairlearn.FairRRClassifier
