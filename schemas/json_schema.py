"""JSON Schemas for liftgate.toml and result.json, made from their declarations."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from liftgate.schemas.options import Settings
from liftgate.schemas.result import Report

_NUMBER_OR_PERCENTAGE = {"type": ["number", "string"], "pattern": r"^\s*[-+]?[\d.]+([eE][-+]?\d+)?\s*%?$"}


def _cleaned(schema: Any) -> Any:
    """Without what only the command's help needs, and without null, which TOML cannot write."""
    if isinstance(schema, list):
        return [_cleaned(inner) for inner in schema if inner != {"type": "null"}]
    if not isinstance(schema, dict):
        return schema
    schema = schema | _NUMBER_OR_PERCENTAGE if schema.get("type") == "number" else schema
    spare = {"value", "repeats"} if "repeats" in schema else set()
    return {key: _cleaned(inner) for key, inner in schema.items() if key not in spare and inner is not None}


def config_schema() -> dict[str, Any]:
    schema = _cleaned(Settings.model_json_schema())
    keys = schema["properties"]
    keys |= {name.replace("_", "-"): {"$ref": f"#/properties/{name}"} for name in keys if "_" in name}
    about = {"title": "liftgate.toml", "description": "The configuration of one model's quality gate."}
    return {"$schema": GenerateJsonSchema.schema_dialect, **schema, **about}


def result_schema() -> dict[str, Any]:
    schema = Report.model_json_schema(mode="serialization")
    return {"$schema": GenerateJsonSchema.schema_dialect, **schema, "title": "result.json"}
