"""How an option is declared."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


def option(default: Any, description: str, value: str = "", repeats: bool = False, **limits: Any) -> Any:
    """Declare an option. `value` is what the command's help calls its value."""
    return Field(
        default, description=description, json_schema_extra={"value": value, "repeats": repeats}, **limits
    )


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
