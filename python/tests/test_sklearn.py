import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits, load_wine
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import flymem
from flymem.sklearn import (
    FlyHashTransformer,
    FlyNeighborsTransformer,
    FlyNNClassifier,
    HopfieldImputer,
)


@pytest.mark.parametrize(
    "estimator",
    [
        FlyHashTransformer(),
        FlyHashTransformer(learn=True, values=True, winners=1),
        FlyNNClassifier(),
        HopfieldImputer(),
        FlyNeighborsTransformer(),
    ],
    ids=repr,
)
def test_check_estimator(estimator, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check is skipped
    assert {result["status"] for result in check_estimator(estimator)} == {"passed"}


def test_the_transformer_gives_the_tags_of_its_seed(rows):
    transformer = FlyHashTransformer(random_state=4, values=True).fit(rows)
    tags, circuit = transformer.transform(rows[:9]), flymem.FlyHash(24, seed=4)
    assert (tags != circuit.hash(rows[:9], values=True).tocsr()).nnz == 0
    assert_array_equal(transformer.inverse_transform(tags), circuit.invert(tags))


@pytest.mark.parametrize("mode", ["distance", "connectivity"])
@pytest.mark.parametrize(("metric", "offset"), [("euclidean", 0), ("l2", 1e9), ("cosine", 0)])
def test_the_graph_is_scikit_learns(rows, mode, metric, offset):
    rows = rows.astype(float)
    ours = FlyNeighborsTransformer(mode=mode, metric=metric).fit(rows + offset)
    theirs = KNeighborsTransformer(mode=mode, metric=metric).fit(rows)
    graph, truth = ours.transform(rows + offset), theirs.transform(rows)
    assert_array_equal(graph.indices, truth.indices)
    assert_allclose(graph.data, truth.data, atol=1e-5)
    assert graph.data.min() >= 0
    assert_array_equal(ours.kneighbors()[1], theirs.kneighbors()[1])


def test_pipelines_classify_digits():
    X, y = load_digits(return_X_y=True)
    neighbours = FlyNeighborsTransformer(), KNeighborsClassifier(metric="precomputed")
    for model in make_pipeline(*neighbours), FlyNNClassifier():
        model = pickle.loads(pickle.dumps(model.fit(X[:1500], y[:1500])))
        assert model.score(X[1500:], y[1500:]) > 0.9


def test_the_imputer_beats_the_mean_and_keeps_kinds(random):
    table = load_wine(as_frame=True).frame.astype(float)
    gappy = table.mask(random.random(table.shape) < 0.1)
    imputer = HopfieldImputer(integer=["magnesium"], categorical=[13]).set_output(
        transform="pandas"
    )
    filled = imputer.fit_transform(gappy)

    def error(guess):
        return (((guess - table) / table.std()) ** 2).to_numpy().sum()

    assert error(filled) < 0.7 * error(SimpleImputer().fit_transform(gappy))
    pd.testing.assert_frame_equal(filled.mask(gappy.isna()), gappy)
    assert set(filled.target) == {0, 1, 2} and (filled.magnesium % 1 == 0).all()
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(imputer)).transform(gappy), filled)


def test_the_imputer_leaves_gaps_only_when_asked():
    table = np.ma.masked_equal([[n, 2 * n if n != 5 else -1, -2] for n in range(20)], -2)
    assert_allclose(
        HopfieldImputer(missing_values=-1).fit_transform(table)[5], [5, 10, 0], atol=0.2
    )
    assert np.isnan(HopfieldImputer(keep_gaps=True).fit_transform(table)[:, 2]).all()
