"""Every refusal has one shape: a code for programs and a message for people."""

from collections.abc import Mapping

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from dialin.controller import errors
from dialin.controller.api.schemas import Problem, ProblemCode

_ERRORS: dict[type[Exception], tuple[int, ProblemCode]] = {
    errors.Stale: (409, "stale"),
    errors.Refused: (409, "refused"),
    errors.Invalid: (422, "invalid"),
    errors.NotFound: (404, "not_found"),
    errors.StorageError: (503, "storage"),
    errors.EngineError: (503, "engine"),
}

RESPONSES: dict[int | str, dict[str, object]] = {
    status: {"model": Problem} for status in (400, 401, 403, 404, 409, 413, 422, 429, 503)
}


class Denied(Exception):
    """The caller may not do that."""

    def __init__(self, status: int, code: ProblemCode, message: str) -> None:
        self.response = problem(status, code, message)


def problem(status: int, code: ProblemCode, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    printable = message.encode(errors="replace").decode()  # it may quote a request that held half a surrogate pair
    return JSONResponse({"code": code, "message": printable}, status, headers)


def install(app: FastAPI) -> None:
    async def ours(_: Request, error: Exception) -> JSONResponse:
        kind = next(kind for kind in type(error).__mro__ if kind in _ERRORS)
        return problem(*_ERRORS[kind], str(error))

    for kind in _ERRORS:
        app.add_exception_handler(kind, ours)

    @app.exception_handler(Denied)
    async def denied(_: Request, error: Denied) -> JSONResponse:
        return error.response

    @app.exception_handler(Exception)
    async def unforeseen(_: Request, error: Exception) -> JSONResponse:
        return problem(500, "internal", "dialin met a fault of its own. Its log has the details.")

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return problem(422, "invalid", f"{'.'.join(map(str, first['loc']))}: {first['msg']}")

    @app.exception_handler(HTTPException)
    async def unrouted(_: Request, error: HTTPException) -> JSONResponse:
        code: ProblemCode = "not_found" if error.status_code == 404 else "invalid"
        return problem(error.status_code, code, error.detail, error.headers)
