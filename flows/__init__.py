"""liftgate's Prefect flows."""

from liftgate.flows.gate import quality_gate
from liftgate.flows.server import prefect_api

__all__ = ["prefect_api", "quality_gate"]
