import pickle

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import flymem


@pytest.fixture
def circuit():
    return flymem.FlyHash(24, 400, fan_in=5, winners=40, seed=3)


def centred(rows):
    return rows - rows.mean(axis=1, keepdims=True)


def test_tags_are_the_largest_sums(circuit, rows):
    sums = circuit.expand(rows)
    assert_allclose(sums, centred(rows) @ circuit.matrix().T, atol=1e-5)
    tags = circuit.hash(rows, values=True)
    assert_array_equal(tags.cells, np.sort(np.argsort(-sums, kind="stable")[:, :40]))
    assert_array_equal(tags.values, np.take_along_axis(sums, tags.cells, 1))
    assert_array_equal(circuit.hash(rows[7]).cells, tags.cells[7])
    kept = tags.tocsr().toarray()
    assert_array_equal(kept, np.where(kept != 0, sums, 0))
    assert_array_equal(circuit.hash(rows).tocsr().toarray(), kept != 0)


def test_sparse_rows_hash_as_dense_ones(circuit, rows):
    rows[rows < 1] = 0
    for sparse in scipy.sparse.coo_matrix(rows), scipy.sparse.csr_array(rows, dtype=float):
        assert_array_equal(circuit.hash(sparse).cells, circuit.hash(rows).cells)
        assert_array_equal(*(circuit.hash(form, values=True).values for form in (sparse, rows)))
    nothing = circuit.hash(scipy.sparse.csr_matrix((2, 24)))
    assert_array_equal(nothing.cells, circuit.hash(np.zeros((2, 24))).cells)


def test_the_inverse_restores_rows(circuit, rows):
    rows = centred(rows[:20])
    assert circuit.rank() == 24
    assert_allclose(circuit.solve(circuit.expand(rows)), rows, atol=1e-4)
    for values in True, False:
        tags = circuit.hash(rows, values=values)
        guess = circuit.invert(tags)
        assert np.corrcoef(guess.ravel(), rows.ravel())[0, 1] > 0.9
        assert_array_equal(circuit.invert(tags.tocsr()), guess)
        assert_array_equal(circuit.invert(circuit.hash(rows[1], values=values)), guess[1])


def test_circuits_of_every_kind_pickle_and_save(circuit, rows, tmp_path):
    learned = flymem.FlyHash.learn(rows, 50, winners=4, passes=3)
    assert_allclose(learned.centre, rows.mean(axis=0), atol=1e-6)
    for each in circuit, learned, flymem.FlyHash.from_matrix(rows, 7):
        each.rank()
        each.save(tmp_path / "circuit")
        for copy in pickle.loads(pickle.dumps(each)), flymem.FlyHash.load(tmp_path / "circuit"):
            assert_array_equal(copy.hash(rows).cells, each.hash(rows).cells)


def test_bad_input_is_named(circuit, rows, tmp_path):
    rows[290, 2] = np.nan
    with pytest.raises(ValueError, match="row 290: input 2"):
        circuit.hash(rows)
    with pytest.raises(ValueError, match="want 24"):
        circuit.hash(scipy.sparse.eye(5))
    with pytest.raises(ValueError, match="has 400"):
        circuit.invert(scipy.sparse.eye(5))
    with pytest.raises(ValueError, match="cells is 0"):
        flymem.FlyHash(24, 0)
    with pytest.raises(FileNotFoundError, match="nowhere"):
        flymem.FlyHash.load(tmp_path / "nowhere")


@pytest.mark.parametrize("seen", [0, 1, 2, 64, 100])
def test_a_novelty_filter_goes_on_from_a_pickle(rows, seen):
    first = flymem.NoveltyFilter(500)
    first.observe(rows[:seen])
    second = pickle.loads(pickle.dumps(first))
    foreseen = second.novelty(rows[seen])
    scores = first.observe(rows[seen:140])
    assert_array_equal(second.observe(rows[seen:140]), scores)
    assert scores[0] == foreseen


def test_a_row_is_novel_until_it_is_observed(rows):
    novelty = flymem.NoveltyFilter()
    novelty.observe(rows[:100])
    with pytest.raises(ValueError, match="row 40"):
        novelty.observe([*[rows[0] + 5] * 40, rows[0] * np.nan])
    assert novelty.novelty(rows[0] + 5) == novelty.observe(rows[0] + 5) > 0.5
    assert novelty.novelty(rows[0] + 5) == 0
