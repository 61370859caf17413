"""Estimators for scikit-learn, which the extra `sklearn` installs.

Their n_jobs is the most cores to use, where None and -1 mean all. Their random_state is 0 unless
set, so that results repeat, and an int picks the same wiring as that seed does elsewhere.
"""

from ._classifier import FlyNNClassifier
from ._hash import FlyHashTransformer
from ._imputer import HopfieldImputer
from ._neighbors import FlyNeighborsTransformer

__all__ = ["FlyHashTransformer", "FlyNNClassifier", "FlyNeighborsTransformer", "HopfieldImputer"]
