"""What both providers share: how long a reply may be, and how a failure is worded."""

from collections.abc import Iterator
from contextlib import contextmanager

from core.llm.protocol import ModelError

MAX_REPLY_TOKENS = 4000  # thinking counts against it too

_BY_STATUS = {
    401: "The model's provider refused the API key.",
    403: "The model's provider does not allow this key to use the model.",
    404: "The model's provider does not know the model. Check MYCELIUM_LLM_MODEL.",
    429: "The model's provider is rate-limiting this key.",
}
REFUSED = "The model declined to answer."
TOO_SLOW = "The model did not answer in time."
CUT_OFF = "The model's reply was cut off."
UNREADABLE = "The model's reply could not be read."


@contextmanager
def worded(sdk_error: type[Exception], timeout: type[Exception]) -> Iterator[None]:
    """Turns an SDK's error into a `ModelError`, less its text, which can quote key or prompt."""
    try:
        yield
    except timeout as error:
        raise ModelError(TOO_SLOW) from error
    except sdk_error as error:
        if not (status := getattr(error, "status_code", None)):
            raise ModelError("The model's provider could not be reached.") from error
        other = f"The model's provider failed with HTTP {status}."
        raise ModelError(_BY_STATUS.get(status, other)) from error
    except (ValueError, TypeError, AttributeError, IndexError) as error:
        # Neither SDK validates what a compatible server sends back.
        raise ModelError(UNREADABLE) from error
