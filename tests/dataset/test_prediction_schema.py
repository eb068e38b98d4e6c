"""The public Pandera schema accepts the tables that the gate accepts, before it is saved and after."""

import inspect
import json
import pickle
import re
import subprocess
import sys
import warnings
from collections import Counter
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import liftgate
from liftgate import InputError
from liftgate.schemas import prediction_schema
from liftgate.schemas.options import Expectations, TableOptions

TABLE = pd.DataFrame({"label": [1, 1, 0, 0], "score": [0.9, 0.6, 0.4, 0.1]})
WORDS = ["churn", "churn", "stay", "stay"]
FRESH = {"time": "at", "max_age": "2d", "date": "2027-03-05"}


def gate_accepts(table, options):
    try:
        liftgate.evaluate(table, **options)
    except InputError as error:
        is_open = error.option == "positive" and "positive" not in options
        # The error lists the labels, and any of them answers it.
        return is_open and gate_accepts(
            table, options | {"positive": re.search('holds "(.*?)"', str(error))[1]}
        )
    return True


def schema_accepts(schema, table):
    before = table.copy(deep=True)
    try:
        pd.testing.assert_frame_equal(schema.validate(table, lazy=True), before)
    except pa.errors.SchemaErrors:
        return False
    return True


def saved_and_loaded(schema, form="json"):
    with warnings.catch_warnings(action="error"):
        return getattr(pa.DataFrameSchema, f"from_{form}")(getattr(schema, f"to_{form}")())


def with_third(column, value):
    cells = TABLE[column].tolist()
    return TABLE.assign(**{column: [*cells[:2], value, *cells[3:]]})


# Each table is refused with the first options and accepted with the second.
SETTLED = {
    "min_rows": (TABLE, {"min_rows": 5}, {"min_rows": 4}),
    "allowed_labels": (TABLE, {"allowed_labels": [1, 2]}, {"allowed_labels": ["1.0", 0]}),
    "min_score": (TABLE, {"min_score": 0.11}, {"min_score": 0.1}),
    "max_score": (with_third("score", "95%"), {"max_score": 0.9}, {"max_score": 0.95}),
    "max_age": (TABLE.assign(at="2027-03-02"), FRESH, FRESH | {"max_age": timedelta(3, 1.5)}),
    "date": (TABLE.assign(at="2027-03-02"), FRESH, FRESH | {"date": date(2027, 3, 4)}),
    "timezone": (TABLE.assign(at="2027-03-02T20:00Z"), FRESH, FRESH | {"timezone": "Asia/Tokyo"}),
    "time_format": (TABLE.assign(at="04/03/2027"), FRESH, FRESH | {"time_format": "%d/%m/%Y"}),
    "decimal": (TABLE.assign(score=["1,234", "1,100", "2", "1"]), {}, {"decimal": ","}),
    "positive": (TABLE.assign(label=WORDS), {"positive": "left"}, {"positive": "churn"}),
    "predicted_positive": (TABLE.assign(prediction=[-1, -1, 1, 1]), {}, {"predicted_positive": -1}),
    "score_is_confidence": (
        TABLE.assign(score=[0.9, 0.6, 0.7, 0.8], prediction=[1, 1, 0, 0]),
        {},
        {"score_is_confidence": False},
    ),
    "lower_is_positive": (
        TABLE.set_axis(["label", "prediction"], axis=1).round(),
        {"lower_is_positive": True},
        {},
    ),
    "missing": (with_third("label", -100), {"missing": [-100], "positive": 1}, {"positive": 1}),
    "na_is_class": (with_third("label", "NA"), {"positive": 1}, {"positive": 1, "na_is_class": True}),
    "exact_labels": (
        TABLE.assign(label=list("aAbc")),
        {"positive": "b"},
        {"positive": "b", "exact_labels": False},
    ),
    "drop_missing": (TABLE.assign(id=[1, None, None, 2]), {"id": "id"}, {"id": "id", "drop_missing": True}),
    "allow_unlabelled": (with_third("label", ""), {}, {"allow_unlabelled": True}),
    "label": (TABLE.rename(columns={"label": "Is Bad"}), {}, {"label": "is_bad"}),
    "score": (TABLE.rename(columns={"score": "prediction"}), {}, {"score": "prediction"}),
    "prediction": (TABLE.assign(prediction=None), {}, {"prediction": ""}),
    "id": (TABLE.assign(a=[7, "7.0", 8, 9], b=[7, "007", 8, 9]), {"id": "a"}, {"id": "b"}),
    "time": (TABLE.assign(a=["2027-03-04"] * 3 + ["soon"], b=1804118400), {"time": "a"}, {"time": "b"}),
}
REFUSED = {
    "no rows": TABLE[:0],
    "no columns": pd.DataFrame(),
    "no label": TABLE[["score"]],
    "no score": TABLE[["label"]],
    "two usual names": TABLE.assign(target=TABLE.label),
    "a repeated name": pd.concat([TABLE, TABLE[["score"]]], axis=1),
    "a word for no label": with_third("label", "NA"),
    "a null among bools": TABLE.assign(label=pd.array([True, True, None, False])),
    "a word for a score": with_third("score", "high"),
    "an infinite score": with_third("score", -np.inf),
    "fractions as labels": TABLE.assign(label=[0.9, 0.7, 0.2, 0], prediction=1).drop(columns="score"),
    "ids as labels": pd.DataFrame({"label": range(60), "prediction": range(60)}),
    "too many classes": pd.DataFrame({"label": [*range(1001)] * 2, "prediction": [*range(1001)] * 2}),
    "a fault under a loose name": with_third("score", None).set_axis(["Y True", "PROBA"], axis=1),
}
ACCEPTED = {
    "words, with no class to find": TABLE.assign(label=WORDS),
    "scores as text": TABLE.assign(score=["0.9", "60%", " 4e-1", "0"]),
    "decimals": TABLE.assign(score=[Decimal(text) for text in ("0.9", "0.6", "0.4", "0")]),
    "narrow floats": TABLE.astype({"score": "float32"}),
    "nullable types": TABLE.convert_dtypes(),
    "an unused category": TABLE.assign(label=pd.Categorical(["1", "1", "0", "0"], ["0", "1", "NA"])),
    "loose names": TABLE.set_axis(["Y True", "PROBA"], axis=1),
    "labels in the index": TABLE.set_index("label"),
    "a repeating index": TABLE.set_axis(list("aabb")),
    "a score for each class": pd.DataFrame(np.eye(3), columns=["p_a", "p_b", "p_c"]).assign(
        label=list("abc")
    ),
}
CASES = {
    **{f"{name} refuses": (table, first, False) for name, (table, first, _) in SETTLED.items()},
    **{f"{name} accepts": (table, second, True) for name, (table, _, second) in SETTLED.items()},
    **{name: (table, {}, False) for name, table in REFUSED.items()},
    **{name: (table, {}, True) for name, table in ACCEPTED.items()},
}


@pytest.mark.integration
@pytest.mark.parametrize("case", CASES)
def test_the_gate_the_schema_and_its_saved_copies_agree(case):
    table, options, is_good = CASES[case]
    schema = prediction_schema(**options)
    assert gate_accepts(table, options) == is_good
    for copy in (schema, saved_and_loaded(schema), saved_and_loaded(schema, "yaml")):
        assert schema_accepts(copy, table) == is_good


@pytest.mark.integration
def test_saved_schemas_agree_in_a_fresh_process():
    saved = [(prediction_schema(**options).to_json(), table) for table, options, _ in CASES.values()]
    Path("cases.pickle").write_bytes(pickle.dumps(saved))
    code = """if True:
        import json, pandas as pd, pandera.pandas as pa
        from liftgate.schemas import prediction_schema

        def accepts(text, table):
            try:
                return pa.DataFrameSchema.from_json(text).validate(table, lazy=True) is not None
            except pa.errors.SchemaErrors:
                return False

        print(json.dumps([accepts(*case) for case in pd.read_pickle("cases.pickle")]))
    """
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=300, check=True
    )
    assert json.loads(done.stdout) == [is_good for _, _, is_good in CASES.values()]


GAPS = [None, np.nan, pd.NA, "", " ", "NA", "null", "None"]
CLASSES = [
    [0, 1],
    [0.0, 1.0],
    [False, True],
    ["no", " Yes", "yes"],
    ["0", "1.0"],
    ["stay", "churn"],
    [0, 1, 2],
]
# For each role: the names that its column may have, the ways to write a good one, and cells that may spoil it.
ROLES = {
    "label": (["label", "label", "y_true", "Y True", "outcome"], CLASSES, [0.9, 2, -100, "a", "A", np.inf]),
    "score": (
        ["score", "score", "PROBA", "prediction"],
        [
            [0.1, 0.5, 0.9],
            [0, 1],
            [False, True],
            ["0.5", "70%", "1e-1"],
            ["0,25", "0,5"],
            [Decimal("0.5"), 1],
        ],
        [np.inf, -np.inf, "inf", "high", "1,234", -0.5, 70, "170%"],
    ),
    "prediction": (["prediction", "y_pred"], [*CLASSES[:4], [-1, 1]], ["unsure", 0.4]),
    "id": (["id", "ID"], None, [7, 7.0, "7", "7.0", " 7", "007", 2.0**60]),
    "time": (
        ["at", "At"],
        [
            ["2027-03-04", "2027-03-01 12:00"],
            ["2027-03-04T10:00:00+02:00", "2020-01-01T00:00:00Z"],
            ["04/03/2027", "25/02/2027"],
            [1804118400, 1704118400],
            [datetime(2027, 3, 4), datetime(2099, 1, 1)],
        ],
        ["soon", "NaT", "2027-13-45", "9999-01-01", 3],
    ),
}
OPTIONS = {
    "min_rows": [3, 6],
    "allowed_labels": [[0, 1], ["yes", "no", True, False], ["churn", "stay", 0, 1, 2]],
    "min_score": [0, 0.1],
    "max_score": [0.9, 1],
    "timezone": ["Asia/Tokyo"],
    "decimal": [".", ","],
    "positive": [1, "churn"],
    "predicted_positive": [-1, 1],
    "lower_is_positive": [True],
    "score_is_confidence": [True, False],
    "missing": [[-100], [2]],
    "na_is_class": [True],
    "exact_labels": [True, False],
    "drop_missing": [True],
    "allow_unlabelled": [True],
}


def messy_column(random, role, rows):
    _, styles, spoilers = ROLES[role]
    if styles:
        cells = random.choices(random.choice(styles), k=rows)
    else:
        cells = list(map(random.choice([int, float, str, "c{}".format]), range(5, 5 + rows)))
    while rows and random.random() < 0.15:
        cells[random.randrange(rows)] = random.choice(random.choice([GAPS, spoilers]))
    stored = random.choice(["inferred", "inferred", "nullable", "object", "category", "string"])
    if stored == "inferred":
        return pd.Series(cells)
    if stored == "nullable":
        # pandas tries an infinity as an integer.
        with np.errstate(invalid="ignore"):
            return pd.Series(cells, dtype=object).convert_dtypes()
    return pd.Series(cells, dtype=object).astype(stored)


def messy_case(random):
    """Mostly sound, so that one fault at a time decides the answer."""
    rows, columns = random.choice([0, 1, 4, 5, 6, 6, 8, 8, 8, 12]), {}
    options = {name: random.choice(values) for name, values in OPTIONS.items() if random.random() < 0.08}
    if options.get("score_is_confidence"):
        options.pop("lower_is_positive", None)
    for role, share in {"label": 1, "score": 0.9, "prediction": 0.25, "id": 0.4, "time": 0.3}.items():
        if random.random() < share:
            name = random.choice(ROLES[role][0])
            if random.random() < 0.98:
                columns[name] = messy_column(random, role, rows)
            if role == "label" and name in columns and rows and random.random() < 0.5:
                options["positive"] = str(columns[name].iloc[0])
            if role in ("id", "time") or name == "outcome" or random.random() < 0.5:
                options[role] = random.choice([name, name.lower()])
    if "time" in options and random.random() < 0.5:
        options |= {"max_age": "2d", "date": "2027-03-05"}
    table = pd.DataFrame(columns)
    if random.random() < 0.2:
        table.index = random.choices("abcdef", k=len(table))
    return table, options


@pytest.mark.simulation
def test_the_schema_accepts_a_messy_table_if_and_only_if_the_gate_does():
    answers = Counter()

    @settings(max_examples=400, suppress_health_check=[HealthCheck.too_slow])
    @given(st.randoms(use_true_random=True).map(messy_case))
    def agree(case):
        table, options = case
        is_good = gate_accepts(table, options)
        answers[is_good] += 1
        schema = prediction_schema(**options)
        assert schema_accepts(schema, table) == is_good
        assert schema_accepts(saved_and_loaded(schema), table) == is_good

    agree()
    assert min(answers[True], answers[False]) > 60


def test_failure_cases_name_the_column_the_row_and_the_cell():
    table = pd.DataFrame({"label": [1, "NA", 0, 2], "score": [None, 0.5, "170%", 0], "id": [7, 8, 9, "7.0"]})
    schema = prediction_schema(id="id", max_score=1, allowed_labels=[0, 1])
    for copy in (schema, saved_and_loaded(schema)):
        with pytest.raises(pa.errors.SchemaErrors) as raised:
            copy.validate(table.set_axis(list("abcd")), lazy=True)
        cases = raised.value.failure_cases.dropna(subset="index").fillna("null")
        assert set(cases[["column", "check", "index", "failure_case"]].itertuples(index=False)) == {
            ("label", "is missing", "b", "NA"),
            ("label", "is not an allowed label", "d", 2),
            ("score", "not_nullable", "a", "null"),
            ("score", "is over 1", "c", "170%"),
            ("id", "is repeated", "a", 7),
            ("id", "is repeated", "d", "7.0"),
        }


def test_an_added_column_is_checked_and_saved():
    schema = saved_and_loaded(prediction_schema().add_columns({"age": pa.Column(int, pa.Check.ge(0))}))
    tables = [TABLE.assign(age=30), TABLE.assign(age=-1), with_third("label", "NA").assign(age=30)]
    assert [schema_accepts(schema, table) for table in tables] == [True, False, False]


def test_none_leaves_the_labels_out():
    schema = saved_and_loaded(
        prediction_schema(None, "score", max_score=1, min_rows=4, allow_unlabelled=True)
    )
    tables = [TABLE[["score"]], TABLE.assign(label=None), TABLE[["score"]] * 2, TABLE[:3], TABLE[["label"]]]
    assert [schema_accepts(schema, table) for table in tables] == [True, True, False, False, False]


def test_freshness_counts_from_each_validation(monkeypatch):
    schema, table = prediction_schema(time="at", max_age="1h"), TABLE.assign(at=pd.Timestamp.now("UTC"))
    assert schema_accepts(schema, table)
    monkeypatch.setattr(Expectations, "now", lambda _: table["at"][0] + timedelta(hours=2))
    assert not schema_accepts(schema, table)


def test_every_parameter_is_an_option_with_its_default_and_is_documented_and_tested():
    parameters = inspect.signature(prediction_schema).parameters
    assert list(parameters)[:5] == ["label", "score", "prediction", "id", "time"]
    assert parameters.keys() >= Expectations.model_fields.keys()
    defaults = {name: parameter.default for name, parameter in parameters.items()}
    declared = {name: TableOptions.model_fields[name].default for name in parameters}
    assert defaults == declared | {"label": ..., "missing": None}
    documented = re.findall(r"^(\w[\w, ]*) : ", inspect.getdoc(prediction_schema), re.MULTILINE)
    assert ", ".join(documented).split(", ") == list(parameters)
    assert SETTLED.keys() == parameters.keys()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"min_rows": 0}, 'min_rows is "0", but it should be greater than or equal to 1.'),
        ({"max_age": "1d"}, "max_age= needs a column of times. Name it with time=."),
        (
            {"score_is_confidence": True, "lower_is_positive": True},
            "score_is_confidence=True and lower_is_positive=True contradict each other. Keep one.",
        ),
    ],
)
def test_a_bad_argument_is_named_as_python_spells_it(arguments, message):
    with pytest.raises(InputError) as raised:
        prediction_schema(**arguments)
    assert str(raised.value) == message


@pytest.mark.parametrize("case", [name for name, (_, _, is_good) in CASES.items() if not is_good])
def test_no_description_or_refusal_names_an_option_of_the_command(case):
    table, options, _ = CASES[case]
    schema = prediction_schema(**options)
    with pytest.raises(pa.errors.SchemaErrors) as raised:
        schema.validate(table, lazy=True)
    assert not re.findall("--[a-z]+", schema.to_json() + str(raised.value))
    assert raised.value.schema_errors[-1].reason_code.name == "DATAFRAME_CHECK"
