"""The part that each column plays in a question."""

from dataclasses import replace

from fairrr_tui.question import Decisions, Question

OUTCOME, GROUP, HIDDEN, DECISIONS, LEFT_OUT, FEATURE = ROLES = (
    ("Outcome", "What happened or was decided. The learner predicts it."),
    ("Group", "Who is compared, such as sex, race or age. There may be several."),
    ("Hidden group", "A group that is measured, but that the learner never sees."),
    ("My decisions", "Decisions or scores that you already have, to check."),
    ("Leave out", "An ID, a leak or a proxy, which the learner must not see."),
    ("Feature", "Any other column: the learner may use it."),
)
Role = tuple[str, str]
# These name groups, and mean nothing once the group columns are others.
_OF_THE_GROUPS = {"privileged": None, "only": (), "merge_below": None, "reference": None}


def role_of(question: Question, column: str) -> Role:
    choice = question.settings.choice
    if column == choice.label:
        return OUTCOME
    if question.decisions and column == question.decisions.prediction:
        return DECISIONS
    if column in choice.sensitive:
        return HIDDEN if column in choice.drop else GROUP
    return LEFT_OUT if column in choice.drop else FEATURE


def reading_of(question: Question, column: str) -> Decisions:
    """Which of a column's values or scores are favourable, as far as the question says."""
    choice = question.settings.choice
    if question.decisions and column == question.decisions.prediction:
        return question.decisions
    return Decisions(column, choice.favorable if column == choice.label else ())


def describe(question: Question, column: str) -> str:
    """A column's role with its details, or nothing for a feature."""
    role, reading = role_of(question, column), reading_of(question, column)
    details = ", ".join(reading.selected)
    if role == DECISIONS and not details:
        side = "below" if reading.lower_is_favorable else "from"
        details = f"{side} {0.5 if reading.threshold is None else reading.threshold:g}"
    elif cuts := cuts_of(question, column):
        details = "split at " + ", ".join(f"{at:g}" for at in cuts)
    return "" if role == FEATURE else role[0] + f": {details}" * bool(details)


def summary(question: Question) -> str:
    """The columns that the question is about, in a line."""
    choice, decisions = question.settings.choice, question.decisions
    named = {
        "Outcome": choice.label and f"{choice.label} = {', '.join(choice.favorable)}",
        "Decisions": decisions and decisions.prediction,
        "Groups": ", ".join(choice.sensitive),
    }
    return " · ".join(f"{role}: {names}" for role, names in named.items() if names)


def cuts_of(question: Question, column: str) -> list[float]:
    return [at for name, at in question.settings.choice.cuts if name == column]


def wanted(question: Question) -> Role | None:
    """The role that has still to be filled, if any."""
    choice = question.settings.choice
    if not (choice.label and choice.favorable) and not question.decisions:
        return OUTCOME
    return None if choice.sensitive else GROUP


def assign(
    question: Question,
    column: str,
    role: Role,
    *,
    favorable: tuple[str, ...] = (),
    cuts: tuple[tuple[str, float], ...] = (),
    decisions: Decisions | None = None,
) -> Question:
    """Return the question with `column` in `role`, and in no other."""
    old, was = question.settings.choice, role_of(question, column)
    is_group = role in (GROUP, HIDDEN)
    changes: dict[str, object] = {
        "sensitive": _with(old.sensitive, column, is_group),
        "drop": _with(old.drop, column, role in (HIDDEN, LEFT_OUT)),
        "cuts": tuple(sorted([*(cut for cut in old.cuts if cut[0] != column), *cuts])),
    }
    if (changes["sensitive"], changes["cuts"]) != (old.sensitive, tuple(sorted(old.cuts))):
        changes |= _OF_THE_GROUPS
    if OUTCOME in (role, was):
        changes |= {"label": column if role == OUTCOME else None, "favorable": favorable}
    if DECISIONS in (role, was):
        question = replace(question, decisions=decisions)
    return question.but(**changes)


def to_fit(question: Question) -> Question:
    """The question of a run, whose learner must not copy the user's own decisions."""
    drop = question.settings.choice.drop
    if question.decisions:
        drop = _with(drop, question.decisions.prediction, True)
    return Question(question.settings).but(drop=drop)


def to_check(question: Question) -> Question:
    """The question of a check. With no column of decisions, the outcome is taken for one."""
    choice = question.settings.choice
    own = Decisions(choice.label or "", choice.favorable)
    return replace(question, decisions=question.decisions or own)


def _with(names: tuple[str, ...], name: str, present: bool) -> tuple[str, ...]:
    if present:
        return names if name in names else (*names, name)
    return tuple(each for each in names if each != name)
