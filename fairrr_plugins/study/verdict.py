"""Saying plainly whether the target held, and what else a reviewer would object to."""

from collections.abc import Iterator

from fairrr_plugins.data.names import listed
from fairrr_plugins.study.results import Figure, Figures, Verdict
from fairrr_plugins.study.settings import SECRET_VARIABLE, Settings

NEAR_CONSTANT = 0.02
WIDE = 0.3  # An interval this wide says little, so a miss inside it is no comfort.
SHORT_SECRET = 16


def judge(figures: Figures, delta: float | None, min_ratio: float | None, rows: str) -> Verdict:
    """Compare the gap with `delta`, or the ratio with `min_ratio`. `rows` says which they are."""
    verdict = _judge(figures, delta, min_ratio, rows)
    if verdict.status == "holds" or not (rest := figures.large_group_disparity):
        return verdict
    text = f"{verdict.text} Without the groups that have few rows, the gap is {_against(rest)}."
    # The gap over all groups is at least that of the large ones, whose interval is narrower.
    return Verdict("misses" if delta is not None and rest.low > delta else verdict.status, text)


def _judge(figures: Figures, delta: float | None, min_ratio: float | None, rows: str) -> Verdict:
    figure = figures.disparity if min_ratio is None else figures.ratio
    if figure is None:
        what = "gap" if min_ratio is None else "ratio"
        status = "no target" if delta is None and min_ratio is None else "misses"
        text = f"The {what} is undefined on {rows}, so no target can be shown to hold."
        return Verdict(status, text)  # type: ignore[arg-type]
    if min_ratio is not None:
        found = f"the ratio is {_against(figure, min_ratio)}"
        shortfalls = (min_ratio - each for each in (figure.value, figure.high, figure.low))
        return _verdict(f"A ratio of {min_ratio:g}", found, rows, *shortfalls)
    if delta is not None:
        found = f"the gap is {_against(figure, delta)}"
        excesses = (each - delta for each in (figure.value, figure.low, figure.high))
        return _verdict(f"δ = {delta:g}", found, rows, *excesses)
    return Verdict("no target", f"No target was set. On {rows} the gap is {_against(figure)}.")


def _against(figure: Figure, target: float | None = None) -> str:
    # More digits where three would make a miss look like the target itself.
    digits = 5 if figure.value != target and round(figure.value, 3) == target else 3
    return f"{figure.value:.{digits}f} (95% interval {figure.low:.3f} to {figure.high:.3f})"


def _verdict(target: str, found: str, rows: str, miss: float, best: float, worst: float) -> Verdict:
    rounding = 1e-12
    if miss <= rounding:
        rest = "So does the whole interval." if worst <= rounding else "Other rows may miss it."
        return Verdict("holds", f"{target} holds on {rows}: {found}. {rest}")
    opening = f"{target} does not hold on {rows}: {found}."
    if best <= rounding and worst - best > WIDE:
        return Verdict("too few rows", f"{opening} There are too few rows to say by how much.")
    if best <= rounding:
        return Verdict("within noise", f"{opening} The miss is within sampling noise.")
    return Verdict("misses", f"{opening} The miss is larger than sampling noise.")


def unmeasured(figures: Figures, metric: str, kind: str) -> Iterator[str]:
    """Yield a warning for groups that the gap leaves out, having no rows to give a rate."""
    needed = {
        "demographic_parity": ("selection_rate",),
        "equal_opportunity": ("false_negative_rate",),
        "predictive_equality": ("false_positive_rate",),
    }.get(metric, ("false_negative_rate", "false_positive_rate"))
    if names := [g.name for g in figures.groups if any(getattr(g, n) is None for n in needed)]:
        yield f"The {kind} give no rate for {listed(names)}, so the gap does not cover them."


def tiny_groups(figures: Figures) -> Iterator[str]:
    """Yield a warning that names the groups with too few rows."""
    if names := [group.name for group in figures.groups if group.tiny]:
        yield f"Too few rows to pin the rate down: {listed(names, 12)}. Go by their intervals."


def near_constant(figures: Figures, constant: Figures, kind: str) -> Iterator[str]:
    """Yield a warning if deciding alike for everyone would do about as well."""
    share = figures.selection_rate.value
    if min(share, 1 - share) < NEAR_CONSTANT:
        yield (
            f"{share:.1%} of the {kind} get the favourable decision. "
            "That is close to a constant decision, which meets every δ."
        )
    elif _no_better(figures, constant):
        yield (
            f"Accuracy ({figures.accuracy.value:.3f}) is not clearly above that of a constant "
            f"decision ({constant.accuracy.value:.3f}), which meets every δ."
        )


def _no_better(figures: Figures, constant: Figures) -> bool:
    # A class-weighted learner, or a low cut-off, gives up plain accuracy on purpose.
    balanced = figures.balanced_accuracy
    informative = balanced is not None and balanced.low > 0.6
    return figures.accuracy.low <= constant.accuracy.value and not informative


def levelling_down(before: Figures, after: Figures) -> Iterator[str]:
    """Yield a warning if the groups were brought together with none of them better off."""
    shifts = [
        new.selection_rate.value - old.selection_rate.value
        for old, new in zip(before.groups, after.groups, strict=True)
        if old.selection_rate and new.selection_rate
    ]
    if max(shifts) <= 0 and min(shifts) < -0.01:
        yield (
            "This is levelling down: no group is selected more often than before. "
            "To keep the number of favourable decisions, set the selection rate to 'original'."
        )


def privacy_notes(settings: Settings) -> Iterator[str]:
    """Yield what label privacy changes about the figures."""
    if not settings.private:
        return
    yield (
        f"Labels are private at ε = {settings.label_epsilon:g}: each was noised once, before "
        "anything else read it. Accuracy, error rates, AUC and calibration are estimated from the "
        "noisy labels with the known noise removed. Flips, the gap in the labels and the audit "
        "are against the noisy labels. The features are not private."
    )
    if settings.privacy_random_state is None:
        yield (
            f"No privacy secret was given ({SECRET_VARIABLE}), so the noise cannot be drawn again: "
            "another run on this table gives other figures and spends ε a second time."
        )
    elif len(str(settings.privacy_random_state)) < SHORT_SECRET:
        yield (
            f"The privacy secret has under {SHORT_SECRET} characters. "
            "Anyone who guesses it can undo the noise."
        )
    if settings.privacy_random_state is not None and not settings.key:
        yield "Without --key the noise goes by position: use this secret for this table only."
