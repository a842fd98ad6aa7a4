"""Every refusal has one shape: a code for programs and a message for people."""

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
    status: {"model": Problem} for status in (400, 403, 404, 409, 422, 503)
}


def problem(status: int, code: ProblemCode, message: str) -> JSONResponse:
    printable = message.encode(errors="replace").decode()  # it may quote a request that held half a surrogate pair
    return JSONResponse(Problem(code=code, message=printable).model_dump(), status)


def install(app: FastAPI) -> None:
    async def ours(_: Request, error: Exception) -> JSONResponse:
        return problem(*_ERRORS[type(error)], str(error))

    for kind in _ERRORS:
        app.add_exception_handler(kind, ours)

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return problem(422, "invalid", f"{'.'.join(map(str, first['loc']))}: {first['msg']}")

    @app.exception_handler(HTTPException)
    async def unrouted(_: Request, error: HTTPException) -> JSONResponse:
        response = problem(error.status_code, "not_found" if error.status_code == 404 else "invalid", error.detail)
        response.headers.update(error.headers or {})
        return response
