"""FairRR in an AIF360 pipeline that was written for Reweighing, on Adult."""

import pandas as pd
from aif360.algorithms.preprocessing import Reweighing
from aif360.datasets import BinaryLabelDataset
from aif360.metrics import BinaryLabelDatasetMetric, ClassificationMetric
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from fairrr_plugins.aif360 import FairRRPreprocessor
from fairrr_plugins.data import load_dataset

GROUPS = {"unprivileged_groups": [{"sex": 0}], "privileged_groups": [{"sex": 1}]}


def learner() -> Pipeline:
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))


def adult() -> BinaryLabelDataset:
    data = load_dataset("adult")
    table = pd.get_dummies(data.X.assign(sex=data.X["sex"] == "Male")).assign(income=data.y)
    return BinaryLabelDataset(df=table, label_names=["income"], protected_attribute_names=["sex"])


def evaluate(train: BinaryLabelDataset, test: BinaryLabelDataset) -> dict[str, float]:
    model = learner().fit(
        train.features,
        train.labels.ravel(),
        logisticregression__sample_weight=train.instance_weights,
    )
    decided = test.copy()
    decided.labels = model.predict(test.features).reshape(-1, 1)
    metric = ClassificationMetric(test, decided, **GROUPS)
    # AIF360's differences are unprivileged minus privileged.
    return {
        "gap in training labels": BinaryLabelDatasetMetric(train, **GROUPS).mean_difference(),
        "gap in decisions": metric.statistical_parity_difference(),
        "accuracy": metric.accuracy(),
    }


def main() -> pd.DataFrame:
    train, test = adult().split([0.8], shuffle=True, seed=0)
    # δ is tuned for one learner, so FairRR gets the one that is trained afterwards.
    fairrr = FairRRPreprocessor(**GROUPS, estimator=learner(), delta=0.02, random_state=0)
    training = {
        "unmitigated": train,
        "Reweighing": Reweighing(**GROUPS).fit_transform(train),
        "FairRR": fairrr.fit_transform(train),
    }
    return pd.DataFrame({name: evaluate(rows, test) for name, rows in training.items()}).T


if __name__ == "__main__":
    print(main().round(3))
