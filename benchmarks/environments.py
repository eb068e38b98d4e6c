"""An environment of its own for each tool, since their dependencies conflict. They are kept in .benchmarks/."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REQUIREMENTS = {
    "liftgate": [str(ROOT)],
    "skore": ["skore==0.28.0"],
    "mlflow": ["mlflow==3.19.0"],
    "evidently": ["evidently==0.7.23", "pandas<3"],
    "deepchecks": [
        "deepchecks==0.19.1",
        "scikit-learn<1.6",
        "numpy<2",
        "pandas<3",
        "setuptools<80",
        "anywidget",
    ],
    "nannyml": ["nannyml==0.13.1", "statsmodels"],
    "pysubgroup": ["pysubgroup==0.9.0", "pyarrow<21"],
    "mapie": ["mapie==1.6.0"],
    "rapidstats": ["rapidstats==0.4.2", "numpy", "pyarrow"],
}
# These need older libraries than the latest Python has builds of.
OLDER_PYTHON = dict.fromkeys(("deepchecks", "evidently", "nannyml", "pysubgroup"), "python3.11")
QUIET = {
    **{name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PREFECT_"))},
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "EVIDENTLY_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DISABLE_LATEST_VERSION_CHECK": "True",
    "DISABLE_DEEPCHECKS_ANONYMOUS_TELEMETRY": "True",
    "MPLBACKEND": "Agg",
    # MLflow's quickest store.
    "MLFLOW_ALLOW_FILE_STORE": "true",
}


@cache
def python_of(name):
    """A peer is installed once. liftgate is installed afresh from this checkout, with no extras."""
    folder = ROOT / ".benchmarks" / name
    python, done, wanted = folder / "bin/python", folder / "installed", " ".join(REQUIREMENTS[name])
    if not done.exists() or done.read_text() != wanted:
        print(f"Installing {name}", file=sys.stderr)
        subprocess.run([OLDER_PYTHON.get(name, sys.executable), "-m", "venv", "--clear", folder], check=True)
    elif name != "liftgate":
        return python
    install = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*install, *REQUIREMENTS[name]], check=True, env=QUIET)
    done.write_text(wanted)
    return python
