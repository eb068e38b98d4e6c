"""The liftgate command."""

from liftgate.cli.process import main

__all__ = ["main"]
