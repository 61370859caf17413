import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import flymem


@pytest.fixture
def patterns(random):
    return random.choice([-1, 1], (5, 100))


@pytest.mark.parametrize(
    "rule", ["auto", "Hebb", "storkey", "projection", "mpf", "dense", "modern"]
)
def test_a_pickled_network_restores_patterns(rule, patterns):
    network = flymem.Hopfield(100, rule)
    network.store(patterns, list("abcde"))
    network = pickle.loads(pickle.dumps(network))
    recalled = network.recall(np.ma.array(patterns, mask=np.tile(np.arange(100) < 10, (5, 1))))
    assert recalled.id.tolist() == network.ids.tolist() == list("abcde")
    assert_array_equal(recalled.state.round(), patterns)


def test_hebb_follows_its_formulas(patterns):
    network = flymem.Hopfield(100, "hebb")
    network.store(patterns)
    network.remove(4)
    assert_array_equal(network.patterns(), patterns[:4])
    weights = patterns[:4].T @ patterns[:4] - 4 * np.eye(100)
    assert_array_equal(network.weights()[0], weights)
    cue = np.where(np.arange(100) < 12, -patterns[2], patterns[2])
    assert network.energy(cue) == -cue @ weights @ cue / 2
    one, (states, energies) = network.recall(cue, seed=5), network.trace(cue, seed=5)
    assert (one.status, one.id, one.steps, one.overlap) == ("stored", "2", 12, 1)
    assert_array_equal(states[[0, -1]], [cue, patterns[2]])
    assert (np.diff(energies) < 0).all() and energies[-1] == one.energy
    assert network.trials(cue, 20) == [("stored", "2", 20)]
    assert [(each.id, each.unstable) for each in network.inspect()] == [(n, 0) for n in "0123"]


def test_dynamics_are_passed_on():
    network = flymem.Hopfield.from_weights([[0, -1], [-1, 0]])
    assert network.recall([-1, -1], order="synchronous").status == "cycle"
    assert network.recall([-1, -1], order="in-turn", sequence=[1, 0]).state.tolist() == [-1, 1]
    assert network.recall([-1, -1], hold=True).steps == 0
    assert network.recall([-1, -1], temperature=1, max_steps=3).status == "limit"
    loose = flymem.Hopfield.from_weights(np.zeros((2, 2)))
    assert loose.recall([-1, 1], tie="on").state.tolist() == [1, 1]
    assert loose.recall([-1, 1], tie="off").state.tolist() == [-1, -1]
    with pytest.raises(TypeError, match="heat"):
        network.recall([1, 1], heat=1)
    with pytest.raises(ValueError, match="in-turn"):
        network.recall([1, 1], order="sideways")
    with pytest.raises(ValueError, match="0 and 1"):
        network.store([3, 4])


def test_capacity_shows_where_hebb_fails():
    rules = ["hebb", {"rule": "dense", "degree": 4}]
    points = flymem.capacity(100, rules=rules, loads=[0.03, 0.5], noises=0, networks=2)
    assert [(point.rule, point.patterns, point.exact.mean) for point in points] == [
        ("hebb", 3, 1),
        ("hebb", 50, 0),
        ("dense", 3, 1),
        ("dense", 50, 1),
    ]
