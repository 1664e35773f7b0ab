"""The data sets that have a name. Listing them imports neither pandas nor scikit-learn."""

from dataclasses import dataclass

from fairrr_plugins.options import Choice


@dataclass(frozen=True)
class Entry:
    """A data set, with the label and groups that it has unless the user picks others."""

    name: str
    title: str
    choice: Choice
    source: str
    offline: bool = False


def _choice(label: str, favorable: str, group: str, privileged: str | None = None) -> Choice:
    return Choice(label, (favorable,), (group,), privileged=privileged)


_ENTRIES = (
    Entry(
        "adult",
        "Income above $50,000 in the 1994 US census",
        _choice("income", ">50K", "sex", "Male"),
        "UCI Adult (Becker and Kohavi; CC BY 4.0)",
        offline=True,
    ),
    Entry(
        "german",
        "Credit risk at a German bank",
        Choice("credit", ("good",), ("age",), cuts=(("age", 25.0),), privileged="age > 25"),
        "UCI Statlog German Credit (Hofmann; CC BY 4.0)",
        offline=True,
    ),
    Entry(
        "ricci",
        "Promotion exams of New Haven firefighters",
        _choice("passed", "yes", "race", "White"),
        "Ricci v. DeStefano, as distributed with BlackBoxAuditing",
        offline=True,
    ),
    Entry(
        "synthetic",
        "Generated rows with a known optimum",
        _choice("label", "1", "group", "1"),
        "Generated",
        offline=True,
    ),
    Entry(
        "compas",
        "Two-year recidivism in Broward County",
        _choice("two_year_recid", "Survived", "race", "Caucasian"),
        "ProPublica, through AIF360",
    ),
    Entry(
        "bank",
        "Term deposits sold by a Portuguese bank",
        _choice("deposit", "yes", "age_group", "25-60"),
        "UCI Bank Marketing (Moro, Cortez and Rita; CC BY 4.0), through OpenML",
    ),
    Entry(
        "law_school",
        "First-year law grades above the mean",
        _choice("above_mean", "yes", "race", "white"),
        "LSAC (Wightman 1998), through AIF360",
    ),
    Entry(
        "meps",
        "Ten or more medical visits in a year",
        _choice("UTILIZATION", ">= 10 Visits", "RACE", "White"),
        "AHRQ Medical Expenditure Panel Survey, panel 19, through AIF360",
    ),
    Entry(
        "acs_income",
        "Income above $50,000 in the American Community Survey",
        _choice("income", ">50K", "SEX", "Male"),
        "US Census Bureau and folktables, through Fairlearn",
    ),
    Entry(
        "credit_card",
        "Credit card default in Taiwan",
        _choice("default", "no", "SEX"),
        "UCI Default of Credit Card Clients (Yeh; CC BY 4.0), through OpenML",
    ),
    Entry(
        "diabetes_hospital",
        "Readmission within 30 days, which qualifies for extra care",
        _choice("readmit_30_days", "1", "race", "Caucasian"),
        "UCI Diabetes 130-Hospitals (Strack et al. 2014), as prepared by Fairlearn on OpenML",
    ),
)

CATALOGUE = {entry.name: entry for entry in _ENTRIES}
