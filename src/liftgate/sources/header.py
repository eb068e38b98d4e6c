"""Which row is the header, and which column plays which role."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from liftgate.errors import InputError, NoLabelsError, as_given
from liftgate.schemas.roles import base_of, option_of
from liftgate.text import listing, quoted, suggestion, words_of

USUAL_NAMES = {
    "label": ("y_true", "label", "target", "truth", "actual", "true_label", "ground_truth", "y_test"),
    "score": (
        *("y_score", "score", "probability", "proba", "prob", "y_prob", "y_proba", "y_pred_proba"),
        *("predicted_probability", "prediction_score", "anomaly_score", "outlier_score"),
    ),
    "prediction": ("y_pred", "prediction", "predicted", "pred", "predicted_label", "prediction_label"),
}
PREDICTION_WORDS = {
    "pred",
    "preds",
    "predict",
    "predicted",
    "prediction",
    "predictions",
    "yhat",
    "ypred",
    "hat",
}
SCORE_WORDS = {*PREDICTION_WORDS, "score", "scores", "prob", "probs", "proba", "probas", "probability"}
SCORE_WORDS |= {
    "probabilities",
    "logit",
    "logits",
    "confidence",
    "confidences",
    "propensity",
    "p1",
    "decision",
}
SCORE_HINTS = {"p", "conf", "risk", "output"}
"""Words that a feature may have as well."""
TRUTH_WORDS = {
    "gold",
    "true",
    "truth",
    "actual",
    "actuals",
    "observed",
    "obs",
    "real",
    "outcome",
    "target",
    "gt",
}
_OFTEN_JOINED = {*SCORE_WORDS, *TRUTH_WORDS, "y", "label", "labels", "class", "value", "values", "ground"}
_RUN_TOGETHER = re.compile("|".join([*sorted(_OFTEN_JOINED, key=len, reverse=True), r"\d+"]))
HEADER_SEARCH_ROWS = 100
NUMBER = re.compile(r"\s*[+-]?[\d.,]+([eE][+-]?\d+)?%?\s*")
MAX_COLUMNS = 50_000


class Layout(NamedTuple):
    """What the user said of where a file keeps its table."""

    sheet: str | None = None
    has_header: bool | None = None


class IfPresent(str):
    """The name of a column that may be in another table instead."""

    __slots__ = ()


Wanted = dict[str, str | None]
"""Each role to find, with the name that the user gave its column, or None to go by the usual names."""


def same_columns(first: dict[str, str], second: dict[str, str]) -> bool:
    """Whether two parts have the same roles, in columns of the same names."""
    return first.keys() == second.keys() and all(
        name_key(name) == name_key(second[role]) for role, name in first.items()
    )


def name_key(name: str) -> str:
    """A column's name without what does not count: case, spaces, dashes, underscores and quotes."""
    return re.sub(r"""[\s_\-"'\ufeff\u200b]+""", "", name).casefold()


def _keys(role: str, given: str | None) -> set[str]:
    return set(map(name_key, [given] if given else USUAL_NAMES[role.removeprefix("champion_")]))


def same_name(one: str, other: str) -> bool:
    return name_key(one) == name_key(other)


def names_a_role(name: str, wanted: Wanted) -> bool:
    return any(name_key(name) in _keys(role, given) for role, given in wanted.items())


def words_in_name(name: str) -> list[str]:
    """Its words, with those that are often run together set apart: ytrue, predictedvalues, prob1."""
    words: list[str] = []
    for word in words_of(name):
        parts = _RUN_TOGETHER.findall(word)
        words += parts if "".join(parts) == word and word not in SCORE_WORDS else [word]
    return words


def is_named_as_scores(name: str) -> bool:
    return not SCORE_WORDS.isdisjoint(words_in_name(name))


def has_usual_name(name: str, role: str) -> bool:
    return name_key(name) in _keys(role, None)


def best_header(rows: Sequence[Sequence[str]], wanted: Wanted) -> tuple[int, int]:
    """The most roles that one row names, and the first such row. Those above it are titles."""
    refuse_many_columns(max(map(len, rows), default=0))
    roles = [_keys(role, given) for role, given in wanted.items()]
    named = [
        sum(not keys.isdisjoint(cells) for keys in roles) for cells in (set(map(name_key, r)) for r in rows)
    ]
    if any(named):
        # The first that could be a header: a later, wider one must not turn the rows before it into titles.
        return max(named), next(place for place, found in enumerate(named) if found >= min(max(named), 2))
    # With no name to go by, titles are the rows that are narrower than most.
    widths = [sum(1 for cell in row if cell.strip()) for row in rows]
    usual = max(filter(None, widths), key=widths.count, default=0)
    least = max(usual - 1, min(usual, 2))

    def is_title(row: Sequence[str], width: int) -> bool:
        # A row of numbers with some missing is narrow too.
        return width < least and not (len(row) >= usual and any(map(NUMBER.fullmatch, row)))

    return 0, next((place for place, row in enumerate(rows) if not is_title(row, widths[place])), 0)


def refuse_rows_above(rows: Sequence[Sequence[str]], place: int, wanted: Wanted) -> None:
    """What stands above the header is skipped as titles, so none of it may be a row of the table."""
    header = rows[place]
    found = {
        role: i
        for role, given in wanted.items()
        for i, name in enumerate(header)
        if name_key(name) in _keys(role, given)
    }
    column = found.get("label", found.get("prediction"))
    above, below = (
        [row for row in part if len(row) == len(header)] for part in (rows[:place], rows[place + 1 :])
    )
    if column is not None and below:
        is_data = not ({row[column] for row in below} - {""}).isdisjoint(row[column] for row in above)
    else:
        is_data = any(all(row) and NUMBER.fullmatch(row[i]) for row in above for i in found.values())
    if is_data:
        raise InputError(
            f"there are rows of data above the header, which is row {place + 1}. Move it to the top."
        )


def find_columns(header: list[str], wanted: Wanted) -> dict[str, int]:
    """Each role's place in the header. One that is not named and not found is left out, but for the label."""
    refuse_many_columns(len(header))
    places: dict[str, int] = {}
    # Named columns go first, so that `--score prediction` keeps that column from being found twice.
    for role, given in sorted(wanted.items(), key=lambda item: (item[0] == "champion_label", not item[1])):
        keys = _keys(role, given)
        matches = [i for i, name in enumerate(header) if name_key(name) in keys]
        if given:
            matches = [i for i in matches if header[i] == given] or matches
        else:
            matches = [
                i
                for i in matches
                if not any(i == place and _claims(other) for other, place in places.items())
            ]
        # A champion's own labels only serve to check the join.
        if role == "champion_label" and (len(matches) != 1 or matches[0] in places.values()):
            continue
        if len(matches) > 1:
            raise _ambiguity(role, [header[i] for i in matches])
        clash = [other for other, place in places.items() if place in matches and _clash(role, other)]
        if clash:
            both = f"{option_of(clash[0])} and {option_of(role)}"
            raise InputError(f"{both} both name {quoted(header[matches[0]])}. Change one.")
        if matches:
            places[role] = matches[0]
        elif isinstance(given, IfPresent):
            continue
        elif given:
            hint = suggestion(given, header) or " Check its spelling."
            raise column_not_found(
                f"there is no column {as_given(given)} for {option_of(role)}.{hint}", header, role=role
            )
        elif role == "label":
            other = "other " if places else ""
            raise column_not_found(
                f"no {other}column has a usual name for the labels. Name it with --label.", header, role, role
            )
    return {role: places[role] for role in wanted if role in places}


def _claims(role: str) -> bool:
    """Whether a column in this role is kept from being found for another. A slice may be of anything."""
    return base_of(role) not in ("slice", "where")


def _clash(*roles: str) -> bool:
    """Whether one column in both roles is surely a mistake: a label must not reach any model, and no
    model is its own champion."""
    bases = set(map(base_of, roles))
    twins = ({"score", "prediction"}, {"score", "champion_score"}, {"prediction", "champion_prediction"})
    return bases in twins or ("label" in bases and not bases & {"slice", "cluster", "where"})


def refuse_many_columns(found: int) -> None:
    if found > MAX_COLUMNS:
        raise InputError(
            f"it has more than {MAX_COLUMNS:,} columns. Export one row for each prediction, and fewer columns."
        )


def _ambiguity(role: str, names: list[str]) -> InputError:
    if len(set(names)) < len(names):
        return InputError(f"the column name {quoted(names[0])} is repeated. Give each column its own name.")
    return InputError(
        f"{listing(names)} could each be the {base_of(role)}. Choose one with {option_of(role)}.", option=role
    )


def column_not_found(
    message: str, header: list[str], option: str | None = None, role: str = ""
) -> InputError:
    kind = NoLabelsError if role == "label" else InputError
    # A file with no header has a data row in its place, so the names count as a sample.
    return kind(message, f"The columns are {listing(header, 30)}.", option)
