import subprocess
import sys

import numpy as np
import pytest

from fairrr_plugins.core.notices import Cancelled
from fairrr_plugins.methods.gan import TabFairGAN
from fairrr_plugins.methods.optimized import OptimizedPreprocessing
from fairrr_plugins.methods.registry import METHODS, resolve_methods


@pytest.mark.parametrize(
    ("method", "module", "extra"),
    [(TabFairGAN, "tabfairgan.main", "tabfairgan"), (OptimizedPreprocessing, "cvxpy", "optim")],
)
def test_a_missing_extra_gives_an_install_hint(monkeypatch, people, method, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf'pip install "\.\[{extra}\]"'):
        method(prot_attr="sex").fit(*people()[:2])


def test_optimized_preprocessing_evens_the_labels_in_silence(people, capsys):
    pytest.importorskip("cvxpy")
    X, y, _ = people(4000)
    method = OptimizedPreprocessing(epsilon=0.05, prot_attr="sex", random_state=0)
    X_new, y_new = method.fit_resample(X, y)
    assert np.ptp(y_new.groupby(X_new.sex).mean()) == pytest.approx(0.05, abs=0.03)
    changed = X_new.astype(str).fillna("").to_numpy() != X.astype(str).fillna("").to_numpy()
    assert set(np.flatnonzero(changed.any(axis=0))) <= set(method.columns_)
    assert (changed.any(axis=1) | (y_new.to_numpy() != y)).mean() < method.change_limit_ + 0.02
    new = people(200, seed=1)[0]
    mapped = method.map_rows(new)
    assert mapped.dtypes.equals(X_new.dtypes) and mapped.sex.equals(new.sex)
    assert capsys.readouterr() == ("", "")


def test_tabfairgan_gives_seeded_rows_of_the_same_table_in_silence(people, capsys):
    pytest.importorskip("tabfairgan")
    X, y, _ = people(200)
    gan = TabFairGAN(epochs=2, prot_attr="sex", random_state=0)
    state = np.random.get_state()  # noqa: NPY002
    X_new, y_new = gan.fit_resample(X, y)
    np.testing.assert_equal(np.random.get_state(), state)  # noqa: NPY002
    assert X_new.equals(gan.fit_resample(X, y)[0])
    assert (X_new.dtypes.equals(X.dtypes), len(X_new), set(y_new)) == (True, 200, {0, 1})
    assert X_new.skill.isin(X.skill).all()
    assert capsys.readouterr() == ("", "")


def test_tabfairgan_can_be_cancelled_and_refuses_three_groups(people):
    pytest.importorskip("tabfairgan")
    X, y, _ = people(200)

    def cancel(step):
        raise Cancelled

    with pytest.raises(Cancelled):
        TabFairGAN(callback=cancel, prot_attr="sex").fit(X, y)
    with pytest.raises(ValueError, match="two groups; got 4"):
        TabFairGAN(prot_attr=["sex", "job"]).fit(X, y)


def test_names_are_forgiving_and_checked():
    assert resolve_methods(["Fair-Sampling", "fawos", "FAWOS"]) == ("fair_sampling", "fawos")
    assert resolve_methods("all") == tuple(METHODS)
    with pytest.raises(ValueError, match=r"reweighing.*got 'smote'"):
        resolve_methods("smote")


def test_the_list_of_names_is_light():
    code = "import sys, fairrr_plugins.methods.registry; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_generated_rows_vary_in_the_column_that_the_group_was_cut_from(people, monkeypatch):
    monkeypatch.setitem(sys.modules, "tabfairgan.main", object())
    monkeypatch.setattr(TabFairGAN, "_generate", lambda self, package, table, training: table)
    X, y, _ = people()
    X_new, _ = TabFairGAN(random_state=0).fit_resample(X, y, sensitive_features=X.hours > 35)
    assert (X_new.hours > 35).tolist() == (X.hours > 35).tolist()
    assert X_new.hours.std() == pytest.approx(X.hours.std(), rel=0.2)
