"""Which of the user's own columns give the group away."""

from collections.abc import Sequence

import numpy as np

from fairrr_plugins.audit.auditors import Features
from fairrr_plugins.audit.columns import bin_column
from fairrr_plugins.audit.panel import Findings, Panel, pair_errors
from fairrr_plugins.audit.results import Proxy
from fairrr_plugins.core.arrays import Floats, Ints

STAGE = "audit: proxies"
BINS = 32
SHUFFLED_ROWS = 6_000


def find_proxies(
    panel: Panel,
    features: Features,
    classes: Ints,
    names: Sequence[str],
    findings: Findings,
    top: int,
) -> tuple[Proxy, ...]:
    """Remove the column that the best auditor leans on most, refit, and repeat `top` times.

    Refitting is what uncovers a column that stood in the shadow of a near copy. Shuffling,
    unlike scoring columns one by one, also finds columns that only matter together.
    """
    titles = [str(column) for column in features.frame.columns]
    pair = _pair(findings, names)
    left = list(range(len(titles)))
    alone = [_ber_alone(panel, features, column, classes, pair) for column in left]
    ranked: list[Proxy] = []
    while left:
        rises = _rises(panel, features.select(left), classes, names, findings)
        order = sorted(zip(left, rises, strict=True), key=lambda c: (-c[1], alone[c[0]]))
        if len(ranked) == top:
            return (*ranked, *(Proxy(titles[c], rise, alone[c], None) for c, rise in order))
        column, rise = order[0]
        left.remove(column)
        if left:
            findings = panel.examine(features.select(left), classes, names, STAGE)
        ranked.append(
            Proxy(titles[column], rise, alone[column], findings.best.ber if left else 0.5)
        )
    return tuple(ranked)


def _pair(findings: Findings, names: Sequence[str]) -> tuple[int, int]:
    first, second = findings.best.pair
    return names.index(first), names.index(second)


def _ber(scores: Floats, classes: Ints, pair: tuple[int, int]) -> float:
    return float(np.divide(*pair_errors(scores, classes, pair)).mean())


def _rises(
    panel: Panel,
    features: Features,
    classes: Ints,
    names: Sequence[str],
    findings: Findings,
) -> list[float]:
    """Return how much the best auditor's held-out BER rises as each column is shuffled."""
    rng = np.random.default_rng(panel.seed)
    pair, model = _pair(findings, names), findings.models[findings.best.auditor]
    members = (findings.held_out[classes[findings.held_out] == code] for code in pair)
    rows = np.concatenate([rng.permutation(part)[: SHUFFLED_ROWS // 2] for part in members])
    held_out, order = features.take(rows), rng.permutation(len(rows))
    baseline = _ber(model(held_out), classes[rows], pair)
    rises = []
    for column in range(features.frame.shape[1]):
        rises.append(_ber(model(held_out.shuffled(column, order)), classes[rows], pair) - baseline)
        panel.report(STAGE)
    return rises


def _ber_alone(
    panel: Panel, features: Features, column: int, classes: Ints, pair: tuple[int, int]
) -> float:
    """Guess, for each value of one column, the class in which that value is more common."""
    bins = bin_column(features.coded, column, int(np.clip(len(classes) // 50, 4, BINS)))
    scores = np.empty((len(classes), classes.max() + 1))
    for train, test in panel.folds(classes):
        counts = np.zeros((bins.max() + 1, scores.shape[1]))
        np.add.at(counts, (bins[train], classes[train]), 1)
        scores[test] = (counts / counts.sum(axis=0))[bins[test]]
    return _ber(scores, classes, pair)
