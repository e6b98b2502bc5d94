"""Every released version of the built-in network's features. A checkpoint names the one it reads.

A version is never changed or removed. To change a feature, add one.
"""

from collections.abc import Callable
from typing import NamedTuple

from agents.neural.options import features
from agents.neural.options.features import Features
from gin_env.jit import Floats, Ints, Records


class FeatureSet(NamedTuple):
    position_size: int
    option_size: int
    empty: Callable[[int], Features]
    describe: Callable[[Records, Ints, tuple[Floats, Floats], Features], Features]


FEATURES = {
    features.VERSION: FeatureSet(
        features.POSITION_FEATURES, features.OPTION_FEATURES, Features.empty, features.describe
    )
}
