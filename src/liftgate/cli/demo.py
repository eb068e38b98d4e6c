"""The demo's cases: one fails, one passes, one has rare outliers, and one breaks in a segment after it is deployed."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from liftgate.errors import InputError
from liftgate.files import write_atomically

_ENGINE_HEALTH = """\
name = "Engine health"

[card]
details = "A classifier of engine condition whose 66% accuracy looks respectable until it stands beside a dummy's."
evaluation_data = "5,861 predictions, rebuilt from the classifier's confusion matrix."
"""

_TUMOUR_SCREEN = """\
name = "Tumour screen"
positive = "malignant"

[card]
details = "Logistic regression on 30 standardised measurements of cell nuclei, trained as the demo runs."
intended_use = "To show what a passing model looks like."
out_of_scope = "Any medical decision."
training_data = "Half of the Wisconsin diagnostic breast cancer data, by Wolberg, Street and Mangasarian."
evaluation_data = "The other half, which the model never saw."
caveats = "The samples come from one study, and say nothing of other clinics or instruments."
"""

_SENSOR_FAULTS = """\
name = "Sensor faults"
predicted_positive = -1   # scikit-learn's detectors predict -1 for an outlier
lower_is_positive = true  # and give outliers the lowest scores

[card]
details = "An IsolationForest on six sensor channels, set to flag 2% of readings and trained without labels."
intended_use = "To show how rare events are judged: never flagging is 99% accurate here, and useless."
training_data = "5,000 simulated readings."
evaluation_data = "20,000 new simulated readings, of which 1% come from a faulty sensor."
"""


_PAYMENT_FRAUD = """\
name = "Payment fraud"
cutoff = 0.2
time = "day"
every = "day"      # the monitor watches each day
slice = ["device"] # and each device
explain = ["*"]    # the other columns say what went wrong

[card]
details = "Logistic regression on three signals. On the 46th day, the web checkout stops sending the strongest one."
intended_use = "To show an alarm: the model still passes its gate, and has stopped working for one device."
training_data = "20,000 simulated payments."
evaluation_data = "60 days of 2,000 simulated payments, of which 5% are fraud."
"""


def _engine_health() -> pd.DataFrame:
    cells = [3239, 456, 1546, 620]
    return pd.DataFrame(
        {"label": np.repeat([1, 1, 0, 0], cells), "prediction": np.repeat([1, 0, 1, 0], cells)}
    )


def _tumour_screen() -> pd.DataFrame:
    data = load_breast_cancer()
    labels = data.target_names[data.target]
    train, test, known, truth = train_test_split(
        data.data, labels, test_size=0.5, stratify=labels, random_state=0
    )
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(train, known)
    scores = model.predict_proba(test)[:, list(model.classes_).index("malignant")]
    return pd.DataFrame({"label": truth, "score": scores, "prediction": model.predict(test)})


def _sensor_faults() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    is_fault = np.arange(25_000) % 100 == 0
    readings = rng.normal(size=(len(is_fault), 6)) * np.where(is_fault, 2.5, 1)[:, None]
    model = IsolationForest(contamination=0.02, random_state=0).fit(readings[:5000])
    new = readings[5000:]
    columns = {"score": model.decision_function(new), "prediction": model.predict(new)}
    return pd.DataFrame({"label": is_fault[5000:].astype(int), **columns})


def payment_fraud() -> pd.DataFrame:
    rng, training, day = np.random.default_rng(0), 20_000, np.repeat(np.arange(60), 2000)
    is_fraud = rng.random(training + len(day)) < 0.05
    signals = rng.normal(size=(len(is_fraud), 3)) + np.outer(is_fraud, [2.0, 0.5, 0.4])
    model = LogisticRegression().fit(signals[:training], is_fraud[:training])
    device, live = rng.choice(["android", "ios", "web"], len(day), p=[0.4, 0.4, 0.2]), signals[training:]
    # The web's feed loses the strongest input, and the model is given 0 in its place.
    is_lost = (device == "web") & (day >= 45)
    live[is_lost, 0] = 0
    columns = {
        "day": np.datetime64("2026-09-01") + day.astype("timedelta64[D]"),
        "device": device,
        "country": rng.choice(["DE", "ES", "FR", "IT"], len(day)),
        "velocity": np.where(is_lost, np.nan, 10 + 2 * live[:, 0]).round(1),
        "amount": np.exp(3.5 + live[:, 1]).round(2),
        "label": is_fraud[training:].astype(int),
    }
    return pd.DataFrame({**columns, "score": model.predict_proba(live)[:, 1].round(6)})


def write_cases(out: Path) -> list[Path]:
    """Write each case's predictions and configuration to its own folder, and return the configurations."""
    cases = {
        "engine-health": (_ENGINE_HEALTH, _engine_health()),
        "tumour-screen": (_TUMOUR_SCREEN, _tumour_screen()),
        "sensor-faults": (_SENSOR_FAULTS, _sensor_faults()),
        "payment-fraud": (_PAYMENT_FRAUD, payment_fraud()),
    }
    for name, (config, predictions) in cases.items():
        source, path = out / name / "predictions.csv", out / name / "liftgate.toml"
        text = f'source = "predictions.csv"\nout = "."\n{config}'
        if path.read_bytes() != text.encode() if path.exists() else source.exists():
            raise InputError(
                f"{out / name} holds files that are not the demo's. Name another folder with --out."
            )
        write_atomically({source: predictions.to_csv(index=False), path: text})
    return [out / name / "liftgate.toml" for name in cases]
