"""Which stored runs belong to the model that is being judged."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from liftgate.config.naming import model_name
from liftgate.history.store import StoredRun, model_folder, runs_in, unnamed_models
from liftgate.schemas.options import Settings


@dataclass(frozen=True, repr=False)
class ModelHistory:
    settings: Settings

    @property
    def ledger(self) -> Path:
        """The file that holds the model's periods."""
        out, name = self.settings.out, self.settings.name
        return out / "monitor" / f"{model_folder(out, name).name if name else 'unnamed'}.sqlite"

    @cached_property
    def runs(self) -> list[StoredRun]:
        """From the latest time judged back."""
        out = self.settings.out
        folders = {model_folder(out, model_name(self.settings))}
        return runs_in(folders if self.settings.name else {*folders, *unnamed_models(out)})

    @cached_property
    def earlier_runs(self) -> list[StoredRun]:
        """Those that judge a time no later than this run does."""
        return self._earlier(self.runs)

    @cached_property
    def passes(self) -> list[StoredRun]:
        """The earlier runs that passed."""
        passes = [run for run in self.earlier_runs if run.verdict == "pass"]
        others = set(self.settings.out.glob("runs/*/")) - {run.folder.parent for run in self.earlier_runs}
        # A run that gives no name does not say that it is another model than the folder's only one.
        if not (passes or self.settings.name) and len(others) == 1:
            passes = [run for run in self._earlier(runs_in(others)) if run.verdict == "pass"]
        return passes

    def _earlier(self, runs: list[StoredRun]) -> list[StoredRun]:
        judged_at = self.settings.judged_at(datetime.now(UTC))
        return [run for run in runs if run.judged_at <= judged_at]
