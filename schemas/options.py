"""Every option, declared once for the command line, liftgate.toml and Python."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator


def _class_name(value: object) -> object:
    """Classes are compared as text, whether they were given as 1, True or "churn"."""
    return value if isinstance(value, list | tuple | set | dict) else str(value)


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


def _path_text(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


ClassName = Annotated[str, BeforeValidator(_class_name)]
Location = Annotated[str, BeforeValidator(_path_text)]
Amount = Annotated[float, BeforeValidator(_not_a_switch)]
Prose = Annotated[str, Field(max_length=5000)]


def option(default: Any, description: str, value: str = "", **limits: Any) -> Any:
    """Declare an option. `value` is what the command's help calls its value."""
    return Field(default, description=description, json_schema_extra={"value": value}, **limits)


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class CardSections(Strict):
    """What only the model's owners can say. The card lists the missing ones and invents none."""

    details: Prose = Field("", title="Model details")
    intended_use: Prose = Field("", title="Intended use")
    out_of_scope: Prose = Field("", title="Out-of-scope use")
    factors: Prose = Field("", title="Factors")
    training_data: Prose = Field("", title="Training data")
    evaluation_data: Prose = Field("", title="Evaluation data")
    ethical_considerations: Prose = Field("", title="Ethical considerations")
    caveats: Prose = Field("", title="Caveats")


class Options(Strict):
    """What the values mean and how they are judged."""

    name: str | None = option(None, "The model's name on the card.", "TEXT", max_length=200)
    positive: ClassName | None = option(
        None, "The label of the class to find. Not needed for 0/1, true/false or yes/no.", "CLASS"
    )
    predicted_positive: ClassName | None = option(
        None, "The prediction that flags a row, where it differs from the label: -1 for outliers.", "CLASS"
    )
    lower_is_positive: bool = option(False, "Low scores mean positive, as in scikit-learn's detectors.")
    score_is_confidence: bool | None = option(
        None, "The score is the confidence in the predicted class, as PyCaret writes it."
    )
    drop_missing: bool = option(False, "Leave out rows with a missing value, and count them on the card.")
    na_is_class: bool = option(False, "Labels such as NA or NaN name a class, not a missing value.")
    cutoff: Amount | None = option(None, "Flag the rows whose score reaches this value.", "SCORE")
    flag_rate: Amount | None = option(
        None, "Flag this share of rows, those with the strongest scores.", "SHARE", gt=0, lt=1
    )
    min_lr: Amount = option(2.0, "The least likelihood ratio (LR+) that passes.", "RATIO", ge=0)
    min_lift: Amount | None = option(
        None, "The least PR-AUC lift that passes. By default 2 / (1 + share of positives).", "RATIO", ge=0
    )
    confidence: Amount = option(0.95, "The level of every interval.", "LEVEL", ge=0.5, le=0.999)
    evidence: Literal["interval", "estimate"] = option(
        "interval", "What must clear a threshold. Estimates alone let lucky models pass.", "interval|estimate"
    )
    pr_below: Amount = option(
        0.2, "The PR curve leads when the rarer class is under this share of rows.", "SHARE", ge=0, le=1
    )
    card: CardSections = Field(default_factory=CardSections)

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> "Options":
        if self.cutoff is not None and self.flag_rate is not None:
            raise ValueError("--cutoff and --flag-rate both say where to cut. Keep one of them")
        if self.score_is_confidence and self.lower_is_positive:
            raise ValueError("--score-is-confidence and --lower-is-positive contradict each other. Keep one")
        return self


class Locations(Strict):
    """Where the predictions are, and where the reports go."""

    source: Location | None = option(None, "The predictions.", "FILE")
    label: str | None = option(None, "The column of true labels.", "COLUMN")
    score: str | None = option(None, 'The column of scores, or "" for none.', "COLUMN")
    prediction: str | None = option(None, 'The column of predicted labels, or "" for none.', "COLUMN")
    decimal: Literal[".", ","] | None = option(
        None, "The decimal mark, for numbers such as 1,234 that could be read either way.", ".|,"
    )
    out: Annotated[Path, AfterValidator(Path.expanduser)] = option(
        Path("liftgate-out"), "The folder for the reports. Give each model its own.", "DIR"
    )


class Settings(Options, Locations):
    """All that a run needs."""
