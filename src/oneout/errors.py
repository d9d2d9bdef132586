"""The failures that a user sees as one message, with no traceback."""


class OneoutError(Exception):
    """A failure whose message names the cause and the way out."""

    heading = "Error"
    exit_status = 1


class InputError(OneoutError, ValueError):
    """A setting, file or folder that cannot be used. Raised before any training."""

    exit_status = 2


class FitError(OneoutError, RuntimeError):
    """A member that failed to train, or whose scores are not finite."""


class GateError(OneoutError):
    """An audit that ended well, but is over a limit of its gate."""

    heading = "Gate failed"
    exit_status = 3


class UndecidedError(OneoutError):
    """An audit that ended well, but neither passes nor fails its gate."""

    heading = "Gate undecided"
    exit_status = 4


class TrackingError(OneoutError):
    """Results that are written, but not all logged."""

    heading = "Logging to MLflow failed"


def no_such_key(key: str) -> InputError:
    return InputError(f"There is no key {key}. The command's --help lists the keys.")


class NoShortcutError(OneoutError):
    """A model whose removals have to be refitted. The message completes "…, as", or is empty."""
