"""MLflow's classifier evaluation and thresholds. It has no page of its own, so one links to its plots."""

import mlflow
import pandas as pd
from job import OUT, SOURCE, finish
from mlflow.models import MetricThreshold, Model
from mlflow.pyfunc import PyFuncModel
from mlflow.sklearn import _SklearnModelWrapper
from replay import Replay

mlflow.set_tracking_uri((OUT / "mlruns").as_uri())
# Built in memory, so that MLflow is not charged for saving and loading a model.
about = Model(flavors={"python_function": {"loader_module": "mlflow.sklearn"}})
model = PyFuncModel(about, _SklearnModelWrapper(Replay().fit()))
result = mlflow.models.evaluate(
    model,
    pd.read_csv(SOURCE),
    targets="label",
    model_type="classifier",
    evaluators="classifier",
)
mlflow.validate_evaluation_results({"roc_auc": MetricThreshold(0.7, greater_is_better=True)}, result)
plots = "".join(f'<img src="{artifact.uri}">' for artifact in result.artifacts.values())
(OUT / "report.html").write_text(f"<pre>{result.metrics}</pre>{plots}")
finish(True, roc_auc=result.metrics["roc_auc"], recall=result.metrics["recall_score"])
