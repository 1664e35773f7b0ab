"""The predictability audit of a study's rows. The auditors of the features are fitted once."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from fairrr_plugins.audit import AuditChange, audit_change, audit_predictability
from fairrr_plugins.study.cache import Cache
from fairrr_plugins.study.results import Check, Result
from fairrr_plugins.study.sample import Sample
from fairrr_plugins.study.settings import Settings
from fairrr_plugins.study.watch import Callback, announce, collected_warnings

Evidence = TypeVar("Evidence", Result, Check)


def add_audit(
    result: Result,
    *,
    proxies: bool = False,
    cache: Cache | None = None,
    callback: Callback | None = None,
) -> Result:
    """Return `result` with the audit of its training rows and its held-out decisions."""
    return audited(result, lambda: _audit_run(result, proxies, cache or Cache(), callback))


def audited(result: Evidence, audit: Callable[[], AuditChange]) -> Evidence:
    """Attach the audit, or a note on why there is none: the other figures stand without it."""
    try:
        return replace(result, audit=audit())
    except ValueError as error:
        notes = dict.fromkeys((*result.notes, f"There is no audit. {error}"))
        return replace(result, notes=tuple(notes))


def _audit_run(
    result: Result, proxies: bool, cache: Cache, callback: Callback | None
) -> AuditChange:
    sample, settings = result.sample, result.settings
    train, test = sample.train, sample.test
    X, groups, y = _features(sample).iloc[train], sample.groups.iloc[train], sample.labels[train]
    before, after = (np.frombuffer(decisions, dtype=bool) for decisions in result.decisions)
    options = {"y": y, "proxies": proxies, **_options(settings, callback)}
    announce(callback, "auditing")
    with collected_warnings():  # The auditors' own; what limits the audit is in its notes.
        known = cache.get(
            "proxies" if proxies else "audit",
            (sample, settings.min_ratio),
            lambda: audit_predictability(X, groups, **options),
        )
        return audit_change(
            X,
            groups,
            y_after=y ^ np.isin(train, result.flipped),
            y_pred=before,
            y_pred_after=after,
            pred_groups=sample.groups.iloc[test],
            known=known,
            **options,
        )


def audit_table(
    sample: Sample,
    settings: Settings,
    *,
    decisions: np.ndarray | None = None,
    proxies: bool = False,
    callback: Callback | None = None,
    **options: Any,
) -> AuditChange:
    """Audit every row, with nothing repaired: `before` and `after` are one audit."""
    announce(callback, "auditing")
    with collected_warnings():
        audit = audit_predictability(
            _features(sample),
            sample.groups,
            y=sample.labels,
            y_pred=decisions,
            proxies=proxies,
            **_options(settings, callback),
            **options,
        )
    return AuditChange(audit, audit, "")


def _features(sample: Sample) -> pd.DataFrame:
    return sample.X.drop(columns=list(sample.dataset.group_columns), errors="ignore")


def _options(settings: Settings, callback: Callback | None) -> dict[str, Any]:
    return {
        "min_ratio": settings.min_ratio or 0.8,
        "missing_group": settings.missing_group,
        "random_state": settings.seed,
        "callback": callback,
    }
