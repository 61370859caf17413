"""The manual's examples and the notebook run, and their assertions hold."""

import re
from pathlib import Path

import nbclient
import nbformat
import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("page", "printed"), [("README.md", "[4. 3. 2. 1.]"), ("docs/python.md", "0.05 1")]
)
def test_the_manual(script, page, printed):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert script("\n".join(examples)).startswith(printed)


def test_the_notebook():
    notebook = nbclient.execute(nbformat.read(ROOT / "python/tour.ipynb", as_version=4))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 4
