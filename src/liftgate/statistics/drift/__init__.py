"""How rows differ from a reference that is known only by its histograms, and what to expect of them."""
