"""Active learning with few labels, and a fast stand-in for scikit-learn's ``SVC``.

``ActiveLearner`` chooses the rows to label, and ``label`` asks a person about them on a web page.
``simulate`` compares strategies on labelled data. ``SVC``, ``AutoClassifier`` and ``FuzzyCMeans`` are
scikit-learn estimators, and ``image_features`` makes a table of images.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import VERSION

__version__ = VERSION
__all__ = [
    "SVC",
    "ActiveLearner",
    "AutoClassifier",
    "Candidates",
    "FuzzyCMeans",
    "Page",
    "Simulation",
    "image_features",
    "label",
    "simulate",
]

if TYPE_CHECKING:
    from ._auto import AutoClassifier
    from ._callbacks import Candidates
    from ._clusters import FuzzyCMeans
    from ._images import image_features
    from ._learner import ActiveLearner
    from ._page import Page, label
    from ._simulate import Simulation, simulate
    from ._svc import SVC
else:
    _MODULES = ("_svc", "_auto", "_callbacks", "_clusters", "_images", "_learner", "_page", "_simulate")

    # Importing scikit-learn takes a second, which the `al` command should not wait for.
    def __getattr__(name):
        if name in __all__:
            for module in _MODULES:
                if found := getattr(import_module(f".{module}", __name__), name, None):
                    globals()[name] = found
                    return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return [*__all__, "__version__"]
