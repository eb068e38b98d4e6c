"""The shapes of liftgate's data: options, predictions and results."""
