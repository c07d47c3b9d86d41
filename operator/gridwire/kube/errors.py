"""Why a request failed."""

from http.client import responses

import orjson

from gridwire.errors import GridwireError


class KubeError(GridwireError):
    """Any failure to get what was asked of the cluster."""


class Unreachable(KubeError):
    """No answer came. A write may or may not have happened."""


class ApiError(KubeError):
    """The API server said no. The message is its own."""

    def __init__(self, code: int, message: str, reason: str = "", retry_after: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.reason = reason
        self.retry_after = retry_after


class Unauthorized(ApiError):
    """The credentials were not accepted."""


class Forbidden(ApiError):
    """Refused by RBAC, a quota or an admission policy."""


class NotFound(ApiError):
    """The object, its namespace or its whole kind does not exist."""


class Conflict(ApiError):
    """The name is taken, or a precondition no longer holds."""


class Expired(ApiError):
    """The resourceVersion is too old to continue from."""


class Unavailable(ApiError):
    """The server is overloaded or failing, and may do better later."""


_BY_CODE = {401: Unauthorized, 403: Forbidden, 404: NotFound, 409: Conflict, 410: Expired, 429: Unavailable}


def api_error(code: int, answer: bytes, retry_after: str = "") -> ApiError:
    error = Unavailable if code >= 500 else _BY_CODE.get(code, ApiError)
    try:
        status = orjson.loads(answer)
        return error(code, status["message"], status.get("reason", ""), retry_after)
    except (ValueError, KeyError, TypeError):
        # Proxies and unknown paths answer in plain text.
        text = answer[:200].decode(errors="replace").strip()
        verdict = f'the API server answered "{responses.get(code, "Unknown Status")}"'
        return error(code, f"{verdict}: {text}" if text else verdict, retry_after=retry_after)
