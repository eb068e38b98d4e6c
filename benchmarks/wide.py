"""Every feature through the command, Python and the flow, on 10,000, 1M and 10M rows. Needs the test extra."""

import argparse
import os
import shutil
import sys
import tempfile
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path

from features import FEATURES, WRITERS
from services import prefect_server, serving
from timing import median_runs, medians, print_header, print_row, run_process

import liftgate

EARLIER_RUNS = 1000


def save(feature, tables):
    """The options of a run on these tables."""
    options = dict(feature.options)
    for option, table in tables.items():
        WRITERS[feature.ending](table, path := f"{option}.{feature.ending}")
        options[option] = f"sqlite:///{path}" if "query" in options else path
    return options


def by_command(options):
    """A fail or an inconclusive verdict on few rows is as good a run as any."""
    command = "run" if options.keys() & {"email", "max_drop"} else "check"
    flags = [
        word
        for key, value in options.items()
        if key != "source"
        for word in (f"--{key.replace('_', '-')}", value)
    ]
    return run_process(sys.executable, "-m", "liftgate", command, options["source"], *flags, codes=(0, 1, 3))


def by_flow(options):
    from liftgate.flows import quality_gate

    with suppress(liftgate.GateError):
        quality_gate(**options)


def fill_history(options):
    by_flow(options)
    [first] = Path("liftgate-out/runs").glob("*/*")
    for number in range(1, EARLIER_RUNS):
        shutil.copytree(first, first.with_name(f"{2000 - number:04}{first.name[4:]}"))


def time_feature(feature, rows, turns):
    """The cells for the command, Python and the flow."""
    if rows > feature.most_rows:
        return "–", "–", "–"
    tables = feature.tables(rows)
    options = save(feature, tables)
    if "max_drop" in options:
        fill_history(options)
    command = median_runs({"": partial(by_command, options)}, turns)[""]
    jobs = {"flow": partial(by_flow, options)}
    if feature.is_in_memory:
        jobs["python"] = partial(liftgate.evaluate, tables.pop("source"), **tables, **feature.options)
    took = medians(jobs, turns)
    peak = f" ({command.peak / 1e9:.1f} GB)" * (rows == 10**7)
    return (
        f"{command.seconds:.1f}{peak}",
        f"{took['python']:.2g}" if "python" in took else "–",
        f"{took['flow']:.1f}",
    )


def main(sizes, words, turns):
    # Once unmeasured, so that no cell pays for the imports.
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        time_feature(FEATURES["Mail"], 10**4, 1)
    print_header("Seconds", *(f"{way}, {rows:,}" for way in ("Command", "Python", "Flow") for rows in sizes))
    for name, feature in FEATURES.items():
        if not words or any(word.lower() in name.lower() for word in words):
            cells = []
            for rows in sizes:
                with tempfile.TemporaryDirectory() as folder, chdir(folder):
                    cells.append(time_feature(feature, rows, turns))
            print_row(name, *(cell for way in zip(*cells, strict=True) for cell in way))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10**4, 10**6, 10**7])
    parser.add_argument("--only", nargs="+", metavar="WORD", help="the features with one of these words")
    parser.add_argument("--turns", type=int, default=1, help="the runs of which each cell is the median")
    given = parser.parse_args()
    sink = [sys.executable, "-m", "aiosmtpd", "--nosetuid", "--listen", "127.0.0.1:{port}"]
    with (
        tempfile.TemporaryDirectory() as home,
        prefect_server(sys.executable, home) as api,
        serving(sink) as port,
    ):
        os.environ.update(api, PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="CRITICAL")
        mail = {"HOST": "127.0.0.1", "PORT": str(port), "SECURITY": "none", "FROM": "gate@example.test"}
        os.environ.update({f"LIFTGATE_SMTP_{key}": value for key, value in mail.items()})
        main(given.rows, given.only, given.turns)
