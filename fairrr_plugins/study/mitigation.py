"""FairRR, set up from a study's settings and fitted on some of its rows."""

from typing import Any

import numpy as np

from fairrr_plugins.fairlearn import FairRRClassifier
from fairrr_plugins.study.models import estimator_options
from fairrr_plugins.study.sample import Rows, secret_of
from fairrr_plugins.study.settings import Settings
from fairrr_plugins.study.watch import Callback, learner_errors


def make_mitigator(learner: Any, settings: Settings, callback: Callback | None) -> FairRRClassifier:
    """Return the unfitted classifier."""
    return FairRRClassifier(
        learner,
        **estimator_options(settings),
        confidence=settings.confidence,
        privacy_random_state=secret_of(settings),
        callback=callback,
    )


def fit_mitigator(
    learner: Any, sample: Rows, rows: np.ndarray, settings: Settings, callback: Callback | None
) -> FairRRClassifier:
    """Return the classifier, fitted on `rows`."""
    model = make_mitigator(learner, settings, callback)
    with learner_errors(settings.model):
        return model.fit(**sample.fit_arguments(rows))
