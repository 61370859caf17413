import json
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import flymem

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def cli(tmp_path_factory):
    """Runs the command line, and returns its JSON Lines."""
    folder = tmp_path_factory.mktemp("bin")
    subprocess.run(["go", "build", "-o", folder, "./cmd/flymem"], cwd=ROOT, check=True)

    def run(*args):
        command = [folder / "flymem", *map(str, args), "--json"]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        return [json.loads(line) for line in output.splitlines()]

    return run


@pytest.fixture
def script(tmp_path):
    """Runs Python in a process of its own, which must end well, and returns what it printed."""

    def run(source):
        command = [sys.executable, "-c", "import flymem, numpy as np\n" + textwrap.dedent(source)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=240)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def rows(random):
    return random.normal(size=(300, 24)).astype(np.float32)


@pytest.fixture
def memory(rows):
    with flymem.Memory() as memory:
        memory.put(rows)
        yield memory
