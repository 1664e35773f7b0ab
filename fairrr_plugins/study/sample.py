"""From settings to rows: the table, its labels and groups, and the held-out split."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from platform import python_version
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from fairrr_plugins.data.names import find_column
from fairrr_plugins.data.prepare.choosing import resolve_choice
from fairrr_plugins.data.prepare.dataset import Dataset, prepare
from fairrr_plugins.data.table import Table
from fairrr_plugins.estimator.groups import encode_groups
from fairrr_plugins.estimator.privacy import noise_rate, noisy_labels
from fairrr_plugins.study.cache import Cache
from fairrr_plugins.study.figures import Truth
from fairrr_plugins.study.results import Source
from fairrr_plugins.study.settings import Settings
from fairrr_plugins.study.tables import load_table

_PACKAGES = ("fairrr-plugins", "scikit-learn", "fairlearn", "aif360", "numpy", "pandas")

# With no secret given, every study in this process still shares one draw of noise.
_PROCESS_SECRET = secrets.token_hex(32)


@dataclass(frozen=True, eq=False)
class Rows:
    """A table's rows as a study sees them.

    Under label privacy `dataset` and `truth` hold the noisy labels. `given`, the true ones, goes
    only to FairRR, which draws the same noise from the same secret and `keys`.
    """

    table: Table = field(repr=False)
    dataset: Dataset = field(repr=False)
    truth: Truth = field(repr=False)
    given: pd.Series = field(repr=False)
    key_column: str | None
    keys: np.ndarray | None = field(repr=False)
    seed: int
    test_size: float

    @property
    def X(self) -> pd.DataFrame:
        return self.dataset.X

    @property
    def groups(self) -> pd.Series:
        return self.dataset.sensitive_features

    @property
    def labels(self) -> np.ndarray:
        """True where the label is favourable."""
        return self.truth.labels

    @property
    def train(self) -> np.ndarray:
        return self._split[0]

    @property
    def test(self) -> np.ndarray:
        return self._split[1]

    @cached_property
    def _split(self) -> list[np.ndarray]:
        # The exported Python repeats these lines: change both together.
        cells = 2 * (self.groups.factorize()[0] + 1) + self.labels
        sizes = np.bincount(cells)
        strata = np.where(sizes[cells] > 1, cells, sizes.argmax())
        try:
            return train_test_split(
                np.arange(len(cells)),
                test_size=self.test_size,
                stratify=strata,
                random_state=self.seed,
            )
        except ValueError as error:
            raise ValueError(
                f"{len(cells):,} rows are too few to hold out {self.test_size * 100:g}% of them "
                f"with every group and label on both sides ({np.count_nonzero(sizes)} kinds). "
                "Use more rows, fewer groups or another --test-size."
            ) from error

    def truth_of(self, rows: np.ndarray) -> Truth:
        """The labels and groups of some rows."""
        return replace(self.truth, labels=self.labels[rows], codes=self.truth.codes[rows])

    def fit_arguments(self, rows: np.ndarray) -> dict[str, Any]:
        """What FairRR's `fit` takes for some rows."""
        return {
            "X": self.X.iloc[rows],
            "y": self.given.iloc[rows],
            "sensitive_features": self.groups.iloc[rows],
            "key": None if self.keys is None else self.keys[rows],
        }

    def source(self, *, learner: bool = True) -> Source:
        """What any figure from these rows holds for. With no `learner`, none is spoken of."""
        description = self.dataset.description
        return Source(
            name=self.dataset.name,
            sha256=None if self.truth.noise else self.dataset.sha256,
            description=description if learner else description.partition(" The learner sees")[0],
            rows=len(self.labels),
            features=tuple((self.X if learner else self._own_columns).columns),
            versions=versions(),
            label=self.dataset.coding.label,
            favorable=self.dataset.coding.favorable,
            sensitive=self.dataset.coding.sensitive,
        )

    def describe_flips(self, rows: Sequence[int]) -> pd.DataFrame:
        """Some rows with their number, group, and label before and after a flip."""
        at = list(rows)
        values = np.array([self.dataset.unfavorable_label, self.dataset.favorable_label], object)
        front = pd.DataFrame(
            {
                "Row": self.dataset.rows[at] + 1,
                "Group": self.groups.iloc[at].to_numpy(),
                "Old label": values[self.labels[at].astype(int)],
                "New label": values[1 - self.labels[at]],
            }
        )
        return pd.concat([front, self._own_columns.iloc[at].reset_index(drop=True)], axis=1)

    @property
    def _own_columns(self) -> pd.DataFrame:
        """The features that the user's table has, without the added group."""
        return self.X.loc[:, self.X.columns.isin(self.table.frame.columns)]


Sample = Rows


def versions() -> tuple[tuple[str, str], ...]:
    """The versions of Python and of the packages that decide the figures."""
    return (("python", python_version()), *((name, version(name)) for name in _PACKAGES))


def secret_of(settings: Settings) -> str | None:
    """The secret behind the label noise, or None without label privacy."""
    if not settings.private:
        return None
    given = settings.privacy_random_state
    return _PROCESS_SECRET if given is None else given


def load_sample(settings: Settings, cache: Cache | None = None) -> Rows:
    """Read and prepare the rows. With a cache, equal settings give the very same object."""
    cache = cache or Cache()
    table = load_table(settings, cache)
    inputs = (table, settings.choice, settings.key, settings.missing_group)
    privacy = (settings.label_epsilon, secret_of(settings))
    rows = cache.get("rows", (inputs, privacy), lambda: _prepare(table, settings))
    seed, size = settings.seed, settings.test_size
    return cache.get("sample", (rows, seed, size), lambda: replace(rows, seed=seed, test_size=size))


def _prepare(table: Table, settings: Settings) -> Rows:
    choice = settings.choice
    key = settings.key and find_column(settings.key, table.frame.columns, "--key")
    if key and key == resolve_choice(choice, table.frame.columns, table.choice).label:
        raise ValueError(f"--key must be a column that names each row, not the label {key!r}.")
    dataset = prepare(table, replace(choice, drop=(*choice.drop, key)) if key else choice)
    if settings.missing_group == "error":
        refuse_missing_groups(
            dataset,
            "Pass --missing-group ignore to train on them without flipping or measuring them, "
            "or --missing-group group to make them a group of their own.",
        )
    groups = encode_groups(
        dataset.X, dataset.sensitive_features, missing_group=settings.missing_group
    )
    given, keys, noise = dataset.y, row_keys(table, dataset, key), 0.0
    if settings.label_epsilon is not None:
        # Keyed by the row of the whole table, a row keeps its noise in every split and export.
        keys = dataset.rows if keys is None else keys
        noisy = noisy_labels(given, settings.label_epsilon, secret_of(settings), key=keys)
        dataset, noise = with_noise(table, dataset, noisy), noise_rate(settings.label_epsilon)
    truth = Truth(dataset.y.to_numpy(bool), groups.codes, groups.texts, noise)
    return Rows(table, dataset, truth, given, key or None, keys, settings.seed, settings.test_size)


def refuse_missing_groups(dataset: Dataset, remedy: str) -> None:
    """Name any rows without a group as the user's file counts them."""
    if (missing := dataset.sensitive_features.isna().to_numpy()).any():
        raise ValueError(
            f"The group is missing in {missing.sum():,} of {len(missing):,} rows, first in data "
            f"row {dataset.rows[missing][0] + 1}. {remedy}"
        )


def row_keys(table: Table, dataset: Dataset, key: str | None) -> np.ndarray | None:
    """The key of each row of `dataset`. All are checked, not only those that one fit gets."""
    if not key:
        return None
    keys = table.frame[find_column(key, table.frame.columns, "--key")].iloc[dataset.rows]
    for problem, rows in (("is empty", keys.isna()), ("repeats a value", keys.duplicated())):
        if rows.any():
            raise ValueError(
                f"--key must have a value of its own in every row, but {keys.name!r} {problem} "
                f"in data row {rows.idxmax() + 1}."
            )
    return keys.to_numpy()


def with_noise(table: Table, dataset: Dataset, noisy: pd.Series) -> Dataset:
    """`dataset` with noisy labels, and with nothing left in it that the true ones decided."""
    coding = dataset.coding.alphabetical()
    spelt = np.where(noisy, coding.favorable[0], coding.unfavorable[0])
    frame = table.frame.assign(**{coding.label: pd.Series(spelt, index=dataset.rows)})
    choice = replace(dataset.choice, favorable=coding.favorable[:1])
    return replace(prepare(replace(table, frame=frame), choice), coding=coding)
