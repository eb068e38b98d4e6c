"""What the flow adds to `liftgate check` on 5,000 rows, as whole processes. Exits 1 if a target is missed."""

import sys
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

import pandas as pd
from environments import QUIET, ROOT, python_of
from services import prefect_server
from timing import make_predictions, median_runs, missed, print_header, print_row, run_process


def main():
    python = python_of("liftgate")
    pd.DataFrame(dict(zip(("label", "score"), make_predictions(5000), strict=True))).to_csv(
        "p.csv", index=False
    )

    def command(name, environment):
        return partial(run_process, python.with_name("liftgate"), name, "p.csv", env=environment)

    with prefect_server(python, Path("server").resolve()) as reporting:
        alone = QUIET | {"PREFECT_HOME": str(Path("home").resolve())}
        empty = partial(run_process, python, ROOT / "benchmarks/peers/empty_flow.py")
        jobs = {
            "`liftgate check`": command("check", alone),
            "`liftgate run`, on a running server": command("run", reporting),
            "An empty flow of five tasks, on a running server": partial(empty, env=reporting),
            "`liftgate run`, on the embedded server": command("run", alone),
            "An empty flow of five tasks, on Prefect's temporary server": partial(empty, env=alone),
        }
        runs = median_runs(jobs, 7)
    print_header("Process", "Time")
    for name, run in runs.items():
        print_row(name, f"{run.seconds:.2f} s")
    check, served, _, embedded, temporary = (run.seconds for run in runs.values())
    return {"2 s more than check": served - check <= 2, "no longer than an empty flow": embedded <= temporary}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        code = missed(main())
    sys.exit(code)
