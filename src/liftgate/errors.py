"""The errors that liftgate raises on purpose."""


class LiftgateError(Exception):
    """An error whose message names the cause and the remedy.

    The message is safe to store. Cells quoted from the user's rows go in `sample`, which only
    the terminal shows, so that they never reach a card or Prefect's records.
    """

    def __init__(self, message: str, sample: str = "") -> None:
        super().__init__(message)
        self.sample = sample


class InputError(LiftgateError, ValueError):
    """The predictions or the configuration are wrong."""


class RunError(LiftgateError, RuntimeError):
    """Something around the evaluation broke: storage, Prefect, or liftgate itself."""
