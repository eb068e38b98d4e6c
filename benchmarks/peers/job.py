"""What every peer's job shares. Each reads the CSV, gates on it, writes a report and prints its figures."""

import json
import sys
from pathlib import Path

SOURCE, OUT = sys.argv[1], Path(sys.argv[2])
CUTOFF = 0.2


def finish(passed, **figures):
    print(json.dumps({"passed": bool(passed), **{name: float(value) for name, value in figures.items()}}))
