"""One thin Prefect task for each step of the gate."""

from liftgate.tasks.steps import evaluate, gate, load, publish, render, validate

__all__ = ["evaluate", "gate", "load", "publish", "render", "validate"]
