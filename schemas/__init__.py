"""The shapes of liftgate's data: options, predictions and results."""

# Lazy, since options and results are needed before Pandera's slow import, and since the schema reads a table with
# the gate's own parsers, which import this package.
lazy from liftgate.dataset.validation.schema import prediction_schema

__all__ = ["prediction_schema"]
