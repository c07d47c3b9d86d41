"""How to ask the kit to run an operation: fetch a challenge, then answer it with the instance's token."""

import hmac
import re
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from gridwire.errors import GridwireError

CHALLENGE_PATH = "/challenge"
TOKEN_KEY = "token"
"""Where the instance's Secret holds the token."""
SNAPSHOT_KEY = "snapshot-key"
"""Where the ConfigMap of an instance that has no token holds the key with which a snapshot begins."""
MAX_RESULT_BYTES = 131_072


class OperationResult(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore", defer_build=True)

    exit_code: int
    timed_out: bool
    output: Annotated[str, Field(max_length=MAX_RESULT_BYTES)]
    """The end of what the script printed, with secret values masked."""


def operation_path(name: str) -> str:
    return f"/operations/{name}"


def operation_request(token: str, name: str, challenge: str) -> tuple[str, dict[str, str]]:
    """The path and headers of a POST that the guest accepts once, within a minute of the challenge."""
    challenge = challenge.strip()
    if not re.fullmatch(r"[0-9a-f.-]{1,100}", challenge):
        raise GridwireError("the guest's challenge is malformed")
    proof = hmac.new(token.encode(), f"{challenge} {name}".encode(), "sha256").hexdigest()
    return operation_path(name), {"Authorization": f"Gridwire {challenge} {proof}"}
