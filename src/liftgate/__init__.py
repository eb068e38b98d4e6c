"""Does a classifier or outlier detector really beat guessing?"""

from liftgate.errors import InputError, LiftgateError, RunError

# Lazy, so that the command starts, and replaces an old verdict, before pandas is imported.
lazy from liftgate.api import evaluate
lazy from liftgate.estimators.judge import evaluate_estimator
lazy from liftgate.estimators.scorers import scorer
lazy from liftgate.result import GateError, Result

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


def __dir__() -> list[str]:
    return __all__
