"""From users' tables, labels and learners to the arrays of `core`, and back."""

import random
from importlib import import_module

# scikit-learn imports Rich, which draws from Python's global generator as it loads.
_state = random.getstate()
import_module("rich.style")
random.setstate(_state)
