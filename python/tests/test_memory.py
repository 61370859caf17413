import datetime
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import flymem


@pytest.mark.parametrize("metric", ["l2", "cosine", "dot"])
def test_search_agrees_with_brute_force(metric, random):
    rows, queries = np.split(random.normal(size=(3100, 16)).astype(np.float32), [3000])
    if metric == "dot":
        truth = -queries.astype(float) @ rows.T
    else:
        truth = cdist(queries, rows, {"l2": "euclidean"}.get(metric, metric))
    memory = flymem.Memory(metric=metric)
    memory.put(rows)
    ids, distances = memory.search(queries, exact=True)
    assert_array_equal(ids.astype(int), truth.argsort()[:, :10])
    assert_allclose(distances, np.sort(truth)[:, :10], rtol=1e-9)
    assert (memory.search(queries)[1] <= distances[:, -1:]).mean() > 0.95


def test_results_follow_the_shape_of_the_queries(memory, rows):
    assert [part.shape for part in memory.search(rows[0], 3)] == [(3,), (3,)]
    assert [part.shape for part in memory.search(rows[:1], 3)] == [(1, 3), (1, 3)]
    assert memory.search(rows[:2], 10**12)[0].shape == (2, 300)
    assert len(memory.search([])[0]) == 0
    assert memory.recall(rows[:0]).vector.shape == (0, 24)
    assert flymem.Memory().search(rows[:2])[0].shape == (2, 0)


def test_within_gives_each_query_its_own_hits(memory, rows):
    ids, distances = memory.search(rows[:5], within=5.5)
    for found, near, truth in zip(ids, distances, cdist(rows[:5], rows), strict=True):
        assert_array_equal(found.astype(int), truth.argsort()[: (truth <= 5.5).sum()])
        assert len(near) == len(found)


def test_every_query_gets_k_hits_however_hasty_the_search(random):
    rows = random.normal(size=(20_000, 8)) + 50 * random.integers(0, 3, (20_000, 8))
    memory = flymem.Memory()
    memory.put(rows, meta=[{"n": n % 7} for n in range(len(rows))])
    for k in 1, 30, 700:
        for where in None, "n < 3":
            assert memory.search(rows[:200], k, accuracy=0.01, where=where)[0].shape == (200, k)


def test_neighbours_are_the_nearest_others(memory, rows):
    own, ids, distances = memory.neighbours(3)
    truth = cdist(rows[own.astype(int)], rows)
    assert sorted(own.astype(int)) == list(range(300))
    assert_array_equal(ids.astype(int), truth.argsort()[:, 1:4])
    assert_allclose(distances, np.sort(truth)[:, 1:4])


def test_dupes_are_grouped(memory, rows):
    assert memory.dupes() == []
    memory.put([rows[4] + 0.01, rows[4], rows[9]], ["near", "same", "other"])
    assert [(keep, dupes.tolist()) for keep, dupes, _ in memory.dupes()] == [
        ("4", ["same", "near"]),
        ("9", ["other"]),
    ]
    assert [group.distances.tolist() for group in memory.dupes(0)] == [[0], [0]]


def unaligned(rows):
    return np.frombuffer(b"\0" + rows.astype(np.float32).tobytes(), np.float32, offset=1).reshape(
        rows.shape
    )


@pytest.mark.parametrize(
    "form",
    [
        *(lambda x, dtype=dtype: x.astype(dtype) for dtype in ["f2", "f8", ">f4", "u1", "i8", "O"]),
        lambda x: np.asfortranarray(x, np.float32),
        lambda x: np.repeat(x.astype(np.float32), 2, axis=1)[:, ::2],
        lambda x: x.tolist(),
        list,
        np.ma.array,
        pd.DataFrame,
        lambda x: pd.DataFrame(x).convert_dtypes(),
        lambda x: pd.Series(list(x), index=list("abcdefghijklmnopqrst")),
        lambda x: pd.Series(x.tolist()).to_numpy(),
        scipy.sparse.csc_matrix,
        unaligned,
    ],
)
def test_any_form_of_matrix_is_taken(form, random):
    rows = random.integers(0, 200, (20, 6))
    memory = flymem.Memory()
    assert_array_equal(memory.get(memory.put(form(rows))).vector, rows)


def test_data_frames_are_matched_by_the_column_names_of_the_first(rows):
    frame, memory = pd.DataFrame(rows[:, :3], columns=["a", "b", "c"]), flymem.Memory()
    memory.put(frame[:200], standardise=True)
    memory.put(frame[["b", "c", "a"]][200:])
    assert memory.columns == ["a", "b", "c"]
    assert_array_equal(memory.records().vector, frame)
    assert not memory.search(frame[["c", "a", "b"]], 1)[1].any()


def test_a_float32_array_is_not_copied(rows):
    rows.flags.writeable = False
    assert flymem._arrays.as_rows(rows) is rows
    assert len(flymem.Memory().put(rows)) == len(rows)


@pytest.mark.parametrize("odd", ["😀", "x" * 4096, "nul\0", "\0in", 'q"\\\n'])
def test_ids_come_back_unchanged(odd):
    ids = [9007199254740993, "007", "a/b c", "Zoë", odd]
    memory, names = flymem.Memory(), list(map(str, ids))
    assert memory.put(np.eye(5), ids).tolist() == names
    assert memory.search(np.eye(5), 1)[0].ravel().tolist() == names
    assert memory.recall(np.eye(5)[4]).id == memory.get(odd).id == odd
    assert memory.delete(memory.search(np.ones(5))[0]) == 5


def test_metadata_keep_their_types():
    when = datetime.datetime(
        2024, 6, 1, 12, 0, 0, 5, datetime.timezone(datetime.timedelta(hours=2))
    )
    kept = {"n": 2**62 + 1, "x": 1.0, "ok": True, "tags": ["a"], "when": when, "$time": "text"}
    memory = flymem.Memory()
    memory.put([1, 2], "a", kept | {"none": None, "nan": np.nan, "na": pd.NA, "small": np.int8(3)})
    found = memory.get("a").meta
    assert found == kept | {"small": 3}
    assert [type(found[name]) for name in kept] == [type(value) for value in kept.values()]
    hits = memory.search([[1, 2]], where="when <= $t", params={"t": when}, meta=True)
    assert hits[2] == [[found]]


@pytest.mark.parametrize("standardise", [False, True])
def test_records_are_copies_of_what_was_put(tmp_path, random, standardise):
    rows = random.normal(size=(900, 2000)).astype(np.float32)
    meta = [[{}, {"n": n}, {"a{": "}", "n": n}][n % 3] for n in range(len(rows))]
    with flymem.Memory(tmp_path) as memory:
        memory.put(rows, meta=meta, standardise=standardise)
        memory.delete(0)
        found = memory.records()
    assert_array_equal(found.vector, rows[1:])
    assert (found.id.tolist(), found.meta) == ([str(n) for n in range(1, 900)], meta[1:])


def test_a_damaged_vector_is_not_returned(tmp_path, rows):
    with flymem.Memory(tmp_path) as memory:
        memory.put(rows)
        memory.compact()
    (segment,) = tmp_path.glob("*.seg")
    segment.write_bytes(b"1234" + segment.read_bytes()[4:])
    with flymem.Memory(tmp_path) as memory:
        for read in memory.records, lambda: memory.get(0):
            with pytest.raises(flymem.DamagedError, match='record "0"'):
                read()


def test_a_data_frame_gives_metadata():
    frame = pd.DataFrame({"n": pd.array([1, None]), "when": pd.to_datetime([None, "2024-06-01"])})
    memory = flymem.Memory()
    memory.put(np.eye(2), frame.index, frame)
    june = datetime.datetime(2024, 6, 1, tzinfo=datetime.UTC)
    assert memory.get([0, 1]).meta == [{"n": 1}, {"when": june}]
    assert memory.get(np.array("0")).meta == {"n": 1}


def test_filters_choose_records(rows):
    memory = flymem.Memory()
    memory.put(rows, meta=({"n": n} for n in range(300)))
    chosen = {"where": "n in $wanted", "params": {"wanted": np.array([7, 9])}}
    assert sorted(memory.search(rows[0], **chosen)[0]) == ["7", "9"]
    assert memory.records(**chosen).meta == [{"n": 7}, {"n": 9}]
    assert memory.recall(rows[7], **chosen).meta == {"n": 7}
    assert memory.delete(**chosen) == 2
    assert (len(memory), 7 in memory, 8 in memory) == (298, False, True)


def test_every_spelling_of_unknown_is_recalled(memory, rows):
    hidden = np.arange(24) >= 12
    masked = np.ma.array(np.where(hidden, 99, rows[5]), mask=hidden)
    nones = masked.tolist()
    for cue in masked, masked.filled(np.nan), nones, pd.Series(nones, dtype="Float64"):
        answer = memory.recall(cue)
        assert (answer.status, answer.id, answer.distance, answer.rivals) == ("match", "5", 0, [])
        assert_array_equal(answer.vector, rows[5])
    answers = memory.recall([masked, np.full(24, 1e3)])
    assert answers.status.tolist() == ["match", "unknown"]
    assert answers.id.tolist() == ["5", ""] and np.isnan(answers.vector[1]).all()


def test_a_blend_keeps_what_is_known(memory, rows):
    cue = np.where(np.arange(24) < 20, rows[5] + 0.25, np.nan).astype(np.float32)
    vector = memory.recall(cue, blend=True).vector
    assert_array_equal(vector[:20], cue[:20])
    assert_allclose(vector[20:], rows[5, 20:], atol=0.01)


def test_standardised_columns_count_alike(rows):
    rows[:, 0] *= 1e4
    memory = flymem.Memory()
    memory.put(rows, standardise=True)
    scaled = rows / rows.std(axis=0)
    assert_array_equal(
        memory.search(rows[0])[0].astype(int), cdist(scaled, scaled)[0].argsort()[:10]
    )
    assert_array_equal(memory.get(3).vector, rows[3])


@pytest.mark.parametrize(
    ("use", "error", "message"),
    [
        (lambda m, x: m.put([x[0], x[1] * np.nan]), ValueError, "row 1: column 0 is NaN"),
        (lambda m, x: m.put(np.full(24, 1e300)), ValueError, "column 0 is .Inf"),
        (lambda m, x: m.put(x, ["a"]), ValueError, "1 ids for 300 rows"),
        (lambda m, x: m.put(x[:2], {"a", "b"}), TypeError, "no order"),
        (lambda m, x: m.put(pd.DataFrame(x[:, 1:]).assign(id="007")), TypeError, "'007' at .0, 23"),
        (lambda m, x: m.delete(pd.DataFrame({0: ["5"]})), ValueError, "shape"),
        (lambda m, x: m.put(x[0], ""), ValueError, "empty"),
        (lambda m, x: m.put(x[0], 1.5), TypeError, "1.5"),
        (lambda m, x: m.put(x[0], "\udc80"), ValueError, "surrogate"),
        (lambda m, x: m.put(x[0], meta={"a": {}}), TypeError, "row 0: field 'a'"),
        (lambda m, x: m.put(x[0], meta={"a": 2**70}), ValueError, "int64"),
        (lambda m, x: m.search(np.ma.masked_less(x, 0)), ValueError, "row 0: column . is NaN"),
        (lambda m, x: m.search([1, 2]), ValueError, "2 dimensions"),
        (lambda m, x: m.search(1), ValueError, "shape"),
        (lambda m, x: m.search(x.reshape(-1, 4, 6)), ValueError, "shape"),
        (lambda m, x: m.search(x * 1j), TypeError, "real numbers"),
        (lambda m, x: m.search(x, 0), ValueError, "k is 0"),
        (lambda m, x: m.search(x, accuracy=0), ValueError, "accuracy"),
        (lambda m, x: m.search(x, where="a >"), ValueError, "where"),
        (lambda m, x: m.search(x, where=3), TypeError, "string"),
        (lambda m, x: m.put(x, standardise=True), ValueError, "scale"),
        (lambda m, x: flymem.Memory(""), ValueError, "path is empty"),
        (lambda m, x: flymem.Memory(metric=2), TypeError, "metric: got number, want string"),
        (lambda m, x: [1, 2] in m, TypeError, "an id is"),
        (lambda m, x: m.get("none"), KeyError, "none"),
        (lambda m, x: m.delete(), TypeError, "ids or where"),
        (lambda m, x: pickle.dumps(m), TypeError, "cannot be pickled"),
    ],
)
def test_bad_input_raises_and_changes_nothing(memory, rows, use, error, message):
    with pytest.raises(error, match=message):
        use(memory, rows)
    assert len(memory) == 300


def test_a_store_outlives_its_memory(tmp_path, rows, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with flymem.Memory("störe", metric="cosine") as memory:
        monkeypatch.chdir(tmp_path.parent)
        memory.put(rows)
        memory.compact()
        memory.backup(tmp_path / "copy")
        with pytest.raises(flymem.InUseError):
            flymem.Memory(tmp_path / "störe", lock_wait=0.01)
        with pytest.raises(FileExistsError):
            memory.backup(tmp_path / "copy")
    for name in "störe", "copy":
        with flymem.Memory(tmp_path / name, read_only=True) as memory:
            assert (memory.metric, memory.dim) == ("cosine", 24)
            assert_array_equal(memory.records().vector, rows)
            with pytest.raises(PermissionError):
                memory.delete(0)
    (tmp_path / "copy/manifest").write_bytes(b"flymem\r\n")
    with pytest.raises(flymem.DamagedError, match="manifest"):
        flymem.Memory(tmp_path / "copy")
    with pytest.raises(OSError, match="not a flymem store"):
        flymem.Memory(tmp_path)


def test_a_dropped_memory_releases_its_store(tmp_path):
    flymem.Memory(tmp_path).put([1, 2])
    assert len(flymem.Memory(tmp_path)) == 1


def test_use_after_close_raises(memory, rows):
    ids, _ = memory.search(rows[3], 1)
    memory.close()
    for use in memory.put, memory.search, memory.recall:
        for given in rows, rows[0]:
            with pytest.raises(ValueError, match="closed"):
                use(given)
    for use in memory.records, memory.compact, memory.__len__, lambda: memory.get(0):
        with pytest.raises(ValueError, match="closed"):
            use()
    assert ids.tolist() == ["3"]
