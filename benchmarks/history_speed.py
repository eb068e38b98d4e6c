"""What 1,000 earlier runs add to comparing and rendering a run. Exits 1 if it is a second or more."""

import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import make_predictions, medians

import liftgate
from liftgate.history.figures import pieces_of_result
from liftgate.history.model import ModelHistory
from liftgate.history.past import NewPeriods, read_past
from liftgate.schemas.options import Settings
from liftgate.tasks import outputs


def finish(result, settings, keep=False):
    history = ModelHistory(settings)
    past = read_past(history)
    result = outputs.compare.fn(result, history)
    files = outputs.render.fn(result, settings)
    if keep:
        outputs.record.fn(result, files, settings, NewPeriods(pieces_of_result(result), past.unrecorded))
    return files


def main(folder):
    result = liftgate.evaluate(*make_predictions(100_000))
    first, later = (Settings(out=folder / name, max_drop=0.2) for name in ("first", "later"))
    for _ in range(60):
        files = finish(result, later, keep=True)
    for _ in range(940):
        outputs.record.fn(result, files, later)
    finish(result, later, keep=True)
    cases = {"No earlier run": first, "1,000 earlier runs": later}
    took = medians({name: partial(finish, result, settings) for name, settings in cases.items()})
    print("| History | Time to the card |\n|---|--:|")
    for name, seconds in took.items():
        print(f"| {name} | {seconds:.2f} s |")
    return max(took.values()) - min(took.values()) >= 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
