"""Results and errors as HTTP responses."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from voxtrace.core.errors import AudioError, Coded, FormatError, UsageError, VoxtraceError

_STATUS_BY_CODE = {
    **dict.fromkeys(("no_such", "no_such_voice", "not_recognised", "no_archive", "no_gallery"), 404),
    "busy": 429,
}


class Json(JSONResponse):
    """As the command line prints it. Its escapes can carry a file name that is not valid Unicode."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()


def problem(error: Exception) -> dict[str, Any]:
    return {"error": str(error), "code": error.code if isinstance(error, Coded) else None}


def refusal(status: int, cause: str, code: str | None, headers: Mapping[str, str] | None = None) -> Json:
    again = {"Retry-After": "2"} if status == 429 else {}
    return Json({"error": cause, "code": code}, status, {**again, **(headers or {})})


async def explain(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        causes = (f"{each['loc'][-1]}: {each['msg'].lower()}" for each in error.errors())
        return refusal(422, "; ".join(causes), "bad_request")
    if isinstance(error, HTTPException):
        return refusal(
            error.status_code, error.detail, "too_large" if error.status_code == 413 else None, error.headers
        )
    assert isinstance(error, VoxtraceError)
    usual = 422 if isinstance(error, AudioError | FormatError) else 400 if isinstance(error, UsageError) else 503
    return refusal(_STATUS_BY_CODE.get(error.code or "", usual), str(error), error.code)


EXPLAINED = (RequestValidationError, HTTPException, VoxtraceError)
