"""Saying plainly what changed, and whether the target held."""

from collections.abc import Iterable
from dataclasses import replace

from fairrr_plugins.core.certificate import Certificate
from fairrr_plugins.core.metrics import Target
from fairrr_plugins.report.formats import UNDEFINED, decimal, percent, points
from fairrr_plugins.study import caveats
from fairrr_plugins.study.counts import Counts
from fairrr_plugins.study.measures import Figure, Figures, Measured, Status, Tone, Verdict
from fairrr_plugins.study.settings import Settings
from fairrr_plugins.study.steps import FEW_ROWS

#: An interval this wide says little, so neither a miss nor a pass inside it is any comfort.
WIDE = 0.3
#: A miss this large is not landing on the target, even where noise could explain it.
FAR_GAP, FAR_RATIO = 0.1, 0.15

_HEADLINES: dict[Status, tuple[str, Tone]] = {
    "holds": ("Target met", "good"),
    "within noise": ("Within noise of the target", "expected"),
    "too few rows": ("Too few rows to tell", "caution"),
    "misses": ("Target missed", "bad"),
    "no target": ("No target set", "neutral"),
}
_WITH_CAVEAT = {"holds": "Met, with a caveat", "within noise": "Within noise, with a caveat"}


def target_of(settings: Settings, *, tuned: bool) -> Target | None:
    """The bounds to judge by. With none set, a run aims at a gap of 0, and a check at nothing."""
    if settings.min_ratio is not None:
        return Target(settings.metric, ratio=settings.min_ratio)
    delta = settings.target_delta if tuned else settings.delta
    return None if delta is None else Target(settings.metric, delta)


def judge(
    counts: Counts,
    figures: Figures,
    settings: Settings,
    rows: Measured,
    *,
    before: Figures | None = None,
    doubts: Iterable[str] = (),
) -> Verdict:
    """The verdict on some decisions. A run gives `before`, and `doubts` about its own fit."""
    tuned, by_ratio = before is not None, settings.min_ratio is not None
    target, where = target_of(settings, tuned=tuned), caveats.those(rows)
    figure = figures.ratio if by_ratio else figures.disparity
    status = _status(counts, figures, target, by_ratio)
    found = [*caveats.of_decisions(counts, settings, target, rows), *doubts]
    if status == "holds" and figure and figure.high - figure.low > WIDE:
        found += [] if _inside(figure, target, by_ratio) else ["So few rows leave much doubt."]
    certainty = _certainty(status, figures, target, by_ratio, where, tuned)
    headline, tone = _HEADLINES[status]
    if found and status in _WITH_CAVEAT:
        headline, tone = _WITH_CAVEAT[status], "caution"
    elif status == "within noise" and not tuned:
        headline, tone = "Missed, within noise", "caution"
    change = "" if before is None else _change(before, figures, by_ratio)
    return Verdict(
        status=status,
        text=" ".join(filter(None, (change, certainty, *found))),
        headline=headline,
        tone=tone,
        change=change,
        certainty=certainty,
        caveats=tuple(map(str, found)),
        objections=tuple(str(each) for each in found if isinstance(each, caveats.Objection)),
        assumes=tuple(caveats.assumptions(counts, settings, rows, tuned)),
    )


def certified(verdict: Verdict, certificate: Certificate | None) -> Verdict:
    """The verdict, with a word on a certificate that was given. One that was not is a caveat."""
    if certificate is None or not certificate.certified:
        return verdict
    certainty = f"{verdict.certainty} The bound is certified."
    text = " ".join((verdict.change, certainty, *verdict.caveats))
    return replace(verdict, certainty=certainty, text=text)


def _status(counts: Counts, figures: Figures, target: Target | None, by_ratio: bool) -> Status:
    figure, large = _deciding(figures, by_ratio)
    if target is None:
        return "no target"
    if figure is None:
        return "misses"
    if target.holds(counts.rates(target.metric)):
        return "holds"
    # All groups are at least as far apart as the large ones, whose interval is narrower.
    if any(_outside(each, target, by_ratio) for each in (figure, large) if each):
        return "misses"
    miss = target.ratio - figure.value if by_ratio else figure.value - target.delta
    far = miss > (FAR_RATIO if by_ratio else FAR_GAP)
    return "too few rows" if far or figure.high - figure.low > WIDE else "within noise"


def _deciding(figures: Figures, by_ratio: bool) -> tuple[Figure | None, Figure | None]:
    if by_ratio:
        return figures.ratio, figures.large_group_ratio
    return figures.disparity, figures.large_group_disparity


def _outside(figure: Figure, target: Target, by_ratio: bool) -> bool:
    return figure.high < target.ratio if by_ratio else figure.low > target.delta


def _inside(figure: Figure, target: Target | None, by_ratio: bool) -> bool:
    assert target is not None
    return figure.low >= target.ratio if by_ratio else figure.high <= target.delta


def _certainty(
    status: Status, figures: Figures, target: Target | None, by_ratio: bool, rows: str, tuned: bool
) -> str:
    figure, large = _deciding(figures, by_ratio)
    what = "ratio" if by_ratio else "gap"
    if figure is None:
        return f"The {what} is undefined on {rows}, so no target can be shown to hold."
    bound = None if target is None else target.ratio if by_ratio else target.delta
    found = f"On {rows} the {_subject(figures, by_ratio)} is {_against(figure, by_ratio, bound)}"
    if target is None or bound is None:
        return f"{found}. No target was set."
    asked = f"the target of {bound:g}" if by_ratio else f"the target of {100 * bound:g} points"
    if status == "holds":
        sure = _inside(figure, target, by_ratio)
        return f"{found}, so {asked} holds" + (
            ", for the whole interval." if sure else ". Other rows may miss it."
        )
    rest = f" Without the small groups it is {_against(large, by_ratio)}." if large else ""
    if status == "within noise":
        expected = " That is expected, since tuning aims at the target itself." * tuned
        side = "under" if by_ratio else "over"
        return f"{found}: {side} {asked}, but within sampling noise of it.{expected}{rest}"
    why = "The miss is larger than sampling noise."
    if status == "too few rows":
        why = "There are too few rows to say by how much."
    return f"{found}, so {asked} does not hold. {why}{rest}"


def _subject(figures: Figures, by_ratio: bool) -> str:
    """The figure's name, with the reference and the attribute that decide it."""
    figure = _deciding(figures, by_ratio)[0]
    own = [(each.ratio if by_ratio else each.disparity, each) for each in figures.attributes]
    worst = next(each for found, each in own if found and figure and found.value == figure.value)
    name = "ratio" if by_ratio else "gap"
    if worst.reference is not None:
        name = f"{'lowest ratio to' if by_ratio else 'widest gap below'} {worst.reference!r}"
    return name + f", in {worst.name!r}," * (len(own) > 1)


def _against(figure: Figure, by_ratio: bool, bound: float | None = None) -> str:
    scale, digits, unit = (1, 3, "") if by_ratio else (100, 1, " points")
    low, high = (f"{scale * end:.{digits}f}" for end in (figure.low, figure.high))
    # More digits where the usual ones would make a miss look like the target itself.
    while (
        digits < 7 and bound is not None and 1e-12 < abs(figure.value - bound) * scale < 0.1**digits
    ):
        digits += 1
    return f"{scale * figure.value:.{digits}f}{unit} (95% interval {low} to {high})"


def _change(before: Figures, after: Figures, by_ratio: bool) -> str:
    if before == after:
        return "No decision changed."
    name, written = ("ratio", decimal) if by_ratio else ("gap", points)
    old, new = (written(_deciding(each, by_ratio)[0], False) for each in (before, after))
    cost = f"Accuracy went {_from_to(before.accuracy, after.accuracy)}"
    if before.auc and after.auc:
        cost += f", and AUC from {decimal(before.auc, False)} to {decimal(after.auc, False)}"
    said = [f"The {name} went from {old.removesuffix(' points')} to {new}"] * (new != UNDEFINED)
    said += [f"Selection went {movers}"] if (movers := _movers(before, after)) else []
    return ". ".join((*said, cost)) + "."


def _movers(before: Figures, after: Figures) -> str:
    """The groups that gained most and least, of those large enough to go by."""
    moves = [
        (new.selection_rate.value - old.selection_rate.value, old, new)
        for old, new in zip(before.groups, after.groups, strict=True)
        if old.selection_rate and new.selection_rate
    ]
    moves.sort(key=lambda move: -move[2].rows)
    shown = moves[:2] + [move for move in moves[2:] if move[2].rows >= FEW_ROWS]
    shown.sort(key=lambda move: -move[0])
    several = len(after.attributes) > 1
    return " and ".join(
        f"{_from_to(old.selection_rate, new.selection_rate)} for {new.name!r}"
        + f" ({new.attribute})" * several
        for _, old, new in shown[:1] + shown[1:][-1:]
    )


def _from_to(before: Figure | None, after: Figure | None) -> str:
    return f"from {percent(before, False)} to {percent(after, False)}"
