"""From a source to validated predictions, without losing or misreading a row."""
