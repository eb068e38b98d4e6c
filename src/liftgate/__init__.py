"""Does a classifier or outlier detector really beat guessing?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from liftgate.errors import InputError, LiftgateError, RunError

if TYPE_CHECKING:
    from liftgate.api import evaluate
    from liftgate.estimators.judge import evaluate_estimator
    from liftgate.estimators.scorers import scorer
    from liftgate.result import GateError, Result

__all__ = [
    "GateError",
    "InputError",
    "LiftgateError",
    "Result",
    "RunError",
    "evaluate",
    "evaluate_estimator",
    "scorer",
]

# Loaded on first use, so that the command starts, and replaces an old verdict, before pandas is imported.
_LAZY = {
    "evaluate": "liftgate.api",
    "GateError": "liftgate.result",
    "Result": "liftgate.result",
    "evaluate_estimator": "liftgate.estimators.judge",
    "scorer": "liftgate.estimators.scorers",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'liftgate' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return __all__
