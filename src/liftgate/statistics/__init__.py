"""From scores to verdicts: tally, metrics, intervals and rules. Nothing here touches a file."""
