"""Write what a user of one release would have kept. Run it here, with that release installed."""

import io
import json
import os
import pickle
import runpy
from contextlib import redirect_stdout, suppress
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from aif360.datasets import BinaryLabelDataset

from fairrr_plugins import FairRR, cli
from fairrr_plugins.aif360 import FairRRPreprocessor
from fairrr_plugins.data import load_dataset
from fairrr_plugins.fairlearn import FairRRClassifier
from fairrr_plugins.methods import FAWOS, EarthMoverRepair, FairSampler, RealRowAugmenter
from fairrr_plugins.study import Settings

SECRET = "0123456789abcdef" * 2
COLUMNS = {"label": "hired", "favorable": "yes", "sensitive": "sex"}
RUN = "run table.csv --label hired --favorable yes --sensitive sex --key id --delta 0.1 --no-audit"
RUNS = {
    "plain": "--python plain.py.txt",
    "private": "--label-epsilon 2 --python private.py.txt --toolkit aif360",
}


def printed(call, *arguments):
    with redirect_stdout(io.StringIO()) as out, suppress(SystemExit):
        call(*arguments)
    return out.getvalue()


def fairrr(line):
    return printed(cli.main, line.split())


def applied(name):
    fairrr(f"apply {name}.json table.csv --out out.csv")
    labels = pd.read_csv("out.csv").hired.eq("yes").tolist()
    Path("out.csv").unlink()
    return labels


def as_dataset(table):
    numbers = table[["score"]].assign(male=table.sex.eq("M") * 1, hired=table.hired.eq("yes") * 1)
    return BinaryLabelDataset(df=numbers, label_names=["hired"], protected_attribute_names=["male"])


def uses(made, table):
    X, y, sex = table[["score", "sex"]], table.hired, table.sex
    repaired = made["repair"].transform(X[["score"]], sensitive_features=sex)
    return {
        "classifier": (made["classifier"].predict(X) == "yes").tolist(),
        "bound": round(float(made["classifier"].certificate_.bound), 6),
        "sampler": (made["sampler"].design_.apply(y, sex) == "yes").tolist(),
        "preprocessor": made["preprocessor"].transform(as_dataset(table)).labels.ravel().tolist(),
        "repair": repaired.score.round(6).tolist(),
        "settings": [made["settings"].choice.label, made["settings"].delta],
        "dataset": int(made["dataset"].y.sum()),
    }


def main():
    os.environ["FAIRRR_PRIVACY_KEY"] = SECRET
    rng = np.random.default_rng(0)
    score, male = rng.normal(size=300).round(2), rng.random(300) < 0.5
    hired = rng.logistic(size=300) < 2 * score + 2 * male - 1
    ids = [f"A{row}" if row % 2 else str(row) for row in range(300)]
    table = pd.DataFrame({"id": ids, "score": score, "sex": np.where(male, "M", "F")})
    table.assign(hired=np.where(hired, "yes", "no")).to_csv("table.csv", index=False)
    table, expected = pd.read_csv("table.csv"), {}
    for name, flags in RUNS.items():
        result = json.loads(fairrr(f"{RUN} {flags} --save-design {name}.json --json"))
        script = printed(runpy.run_path, f"{name}.py.txt")
        expected[name] = {"result": result, "labels": applied(name), "printed": script}
    del os.environ["FAIRRR_PRIVACY_KEY"]
    X, options = table[["score", "sex"]], {"delta": 0.2, "random_state": 0}
    rows = {"X": X, "y": table.hired, "sensitive_features": table.sex}
    sides = [{"male": 0}], [{"male": 1}]
    made = {
        "classifier": FairRRClassifier(confidence=0.6, **options).fit(**rows),
        "sampler": FairRR(**options).fit(**rows),
        "preprocessor": FairRRPreprocessor(*sides, **options).fit(as_dataset(table)),
        "repair": EarthMoverRepair(random_state=0).fit(X[["score"]], sensitive_features=table.sex),
        "unfitted": [FAWOS(), FairSampler(), RealRowAugmenter(X[:2], table.hired[:2])],
        "settings": Settings.of("table.csv", delta=0.1, **COLUMNS),
        "dataset": load_dataset("table.csv", drop="id", **COLUMNS),
    }
    Path("made.pickle").write_bytes(pickle.dumps(made))
    expected["uses"] = uses(made, table)
    expected["versions"] = {name: version(name) for name in ("pandas", "scikit-learn")}
    Path("expected.json").write_text(json.dumps(expected) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
