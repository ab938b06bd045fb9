"""Every failure that Recallery reports. Each message names its cause and is safe to show to the caller."""


class RecalleryError(Exception):
    """The base of all Recallery errors. `code` is the name that the REST API sends."""

    code = "error"

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        if code is not None:
            self.code = code


class InvalidValue(RecalleryError, ValueError):
    """A value is blank, out of range or malformed."""

    code = "invalid_value"


class TooLarge(RecalleryError, ValueError):
    """Input is past a stated size limit."""

    code = "too_large"


class Unauthorized(RecalleryError):
    """The credential is missing, wrong, expired or revoked."""

    code = "unauthorized"


class Forbidden(RecalleryError):
    """The credential may not do this, or may not reach this stream."""

    code = "forbidden"


class NotFound(RecalleryError, LookupError):
    """The id is unknown, deleted or someone else's."""

    code = "not_found"


class Conflict(RecalleryError):
    """The request clashes with what is stored."""

    code = "conflict"


class RateLimited(RecalleryError):
    """Too many calls; try again after `retry_after` seconds."""

    code = "rate_limited"

    def __init__(self, message: str, *, retry_after: int = 1) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Unavailable(RecalleryError):
    """The database or a model is down, full, damaged or busy past the wait."""

    code = "unavailable"
