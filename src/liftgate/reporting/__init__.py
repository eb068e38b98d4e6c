"""Reports, each drawn from a result alone."""
