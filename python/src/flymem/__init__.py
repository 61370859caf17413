"""An associative memory for vectors: FlyHash search and Hopfield recall.

`Memory` stores, searches and recalls records. `FlyHash`, `NoveltyFilter` and `Hopfield` are the
algorithms on their own, and `flymem.sklearn` has estimators for scikit-learn.
"""

from ._capacity import CapacityPoint, Estimate, capacity
from ._errors import DamagedError, InUseError
from ._flyhash import FlyHash, Tags
from ._hopfield import Dynamics, Hopfield, Outcome, Recalled, Standing, Trace
from ._memory import Answer, Group, Memory, Records
from ._novelty import NoveltyFilter

__all__ = [
    "Answer",
    "CapacityPoint",
    "DamagedError",
    "Dynamics",
    "Estimate",
    "FlyHash",
    "Group",
    "Hopfield",
    "InUseError",
    "Memory",
    "NoveltyFilter",
    "Outcome",
    "Recalled",
    "Records",
    "Standing",
    "Tags",
    "Trace",
    "capacity",
]
