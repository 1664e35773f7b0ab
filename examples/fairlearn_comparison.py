"""FairRR beside Fairlearn's two mitigators in a MetricFrame comparison, on Adult's numeric columns.

python examples/fairlearn_comparison.py [PLOT.png]
"""

import sys

import pandas as pd
from fairlearn.metrics import (
    MetricFrame,
    demographic_parity_difference,
    plot_model_comparison,
    selection_rate,
)
from fairlearn.postprocessing import ThresholdOptimizer
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale

from fairrr_plugins.data import load_dataset
from fairrr_plugins.fairlearn import FairRRClassifier


def main(plot: str | None = None) -> pd.DataFrame:
    data = load_dataset("adult")
    features = scale(data.X.select_dtypes("number").assign(male=data.X["sex"] == "Male"))
    X, X_test, y, y_test, sex, sex_test = train_test_split(
        features, data.y, data.sensitive_features, test_size=0.2, random_state=0
    )
    fairrr = FairRRClassifier(LogisticRegression(), delta=0.02, random_state=0)
    thresholds = ThresholdOptimizer(estimator=LogisticRegression(), tol=0.02)
    # A Moment bounds each group against the overall rate, which allows up to twice the gap.
    reduction = ExponentiatedGradient(
        LogisticRegression(), DemographicParity(difference_bound=0.01)
    )
    for mitigator in (fairrr, thresholds, reduction):
        mitigator.fit(X, y, sensitive_features=sex)
    decisions = {
        "unmitigated": LogisticRegression().fit(X, y).predict(X_test),
        "FairRR": fairrr.predict(X_test),
        "ThresholdOptimizer": thresholds.predict(
            X_test, sensitive_features=sex_test, random_state=0
        ),
        "ExponentiatedGradient": reduction.predict(X_test, random_state=0),
    }

    if plot:
        figure = Figure(layout="constrained")
        plot_model_comparison(
            y_preds=decisions,
            y_true=y_test,
            sensitive_features=sex_test,
            x_axis_metric=demographic_parity_difference,
            y_axis_metric=accuracy_score,
            point_labels=True,
            ax=figure.subplots(),
        )
        figure.savefig(plot)

    rows = {}
    for name, decided in decisions.items():
        frame = MetricFrame(
            metrics={"accuracy": accuracy_score, "selected": selection_rate},
            y_true=y_test,
            y_pred=decided,
            sensitive_features=sex_test,
        )
        rows[name] = {
            "accuracy": frame.overall["accuracy"],
            "gap": frame.difference()["selected"],
            **frame.by_group["selected"],
        }
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    print(main(*sys.argv[1:]).round(3))
