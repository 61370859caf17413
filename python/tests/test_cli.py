"""The package and the command line give the same results, and read each other's files."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import flymem
from flymem.sklearn import FlyNNClassifier


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, rows):
    monkeypatch.chdir(tmp_path)
    np.save("rows.npy", rows)


@pytest.mark.parametrize("writer", ["python", "cli"])
def test_search(cli, random, rows, writer):
    stored = random.normal(size=(5000, 24)).astype(np.float32)
    if writer == "python":
        with flymem.Memory("store") as memory:
            memory.put(stored)
    else:
        np.save("stored.npy", stored)
        cli("add", "store", "stored.npy")
    lines = cli("search", "store", "rows.npy", "--accuracy", 0.8)
    with flymem.Memory("store") as memory:
        ids, distances = memory.search(rows, accuracy=0.8)
    assert ids.tolist() == [[hit["id"] for hit in line["hits"]] for line in lines]
    printed = [[hit["distance"] for hit in line["hits"]] for line in lines]
    assert_array_equal(np.float32(distances), np.float32(printed))


def test_a_data_frame_is_matched_to_a_store_by_its_column_names(cli, rows):
    table = pd.DataFrame(rows[:, :3], columns=["a", "b", "c"])
    table.to_csv("table.csv", index=False)
    cli("add", "store", "table.csv")
    with flymem.Memory("store") as memory:
        assert memory.search(table[["c", "a", "b"]][:3], 1)[0].ravel().tolist() == ["0", "1", "2"]
        assert memory.search(table[["c", "a", "b"]].iloc[2], 1)[0].tolist() == ["2"]
        with pytest.raises(ValueError, match="'b'"):
            memory.search(table.rename(columns={"b": "z"}))


def test_tags(cli, rows):
    lines = cli("hash", "rows.npy", "--seed", 7, "--values", "--save", "circuit")
    for circuit in flymem.FlyHash(24, seed=7), flymem.FlyHash.load("circuit"):
        tags = circuit.hash(rows, values=True)
        assert_array_equal(tags.cells, [line["cells"] for line in lines])
        assert_array_equal(tags.values, np.float32([line["values"] for line in lines]))


def test_novelty(cli, rows):
    scores = [line["novelty"] for line in cli("novelty", "rows.npy")]
    assert_array_equal(np.float32(flymem.NoveltyFilter().observe(rows)), np.float32(scores))


def test_classes(cli, rows):
    labels = np.where(rows[:, 0] > 0, "up", "down")
    pd.DataFrame(rows[:200]).add_prefix("x").assign(y=labels[:200]).to_csv("train.csv", index=False)
    lines = cli("classify", "train.csv", "rows.npy", "--label", "y")
    predicted = FlyNNClassifier().fit(rows[:200], labels[:200]).predict(rows)
    assert predicted.tolist() == [line["label"] for line in lines]
