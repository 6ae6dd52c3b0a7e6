"""The FastAPI application."""

import logging

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from crowdal import errors
from crowdal.campaigns.service import Service
from crowdal.web import health, pages, task_api
from crowdal.web.guards import Guards
from crowdal.web.metrics import install_metrics
from crowdal.web.turnstile import Turnstile

_STATUS = {
    errors.AccessError: 401,
    errors.DeletedError: 401,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.ExpiredError: 410,
}

logger = logging.getLogger(__name__)


def create_app(service: Service) -> FastAPI:
    # FastAPI's documentation pages load their scripts from a CDN, so only the document is served.
    app = FastAPI(title="crowdal", version="1", docs_url=None, redoc_url=None)
    app.state.service = service
    app.state.turnstile = Turnstile(service)
    app.include_router(task_api.router)
    app.include_router(health.router)
    app.include_router(pages.router)
    app.mount("/static", StaticFiles(directory=pages.STATIC))
    app.add_middleware(Guards)
    install_metrics(app)
    app.exception_handler(errors.CrowdalError)(_refusal)
    app.exception_handler(errors.DatabaseError)(_outage)
    app.exception_handler(RequestValidationError)(_malformed)
    return app


async def _refusal(request: Request, error: errors.CrowdalError) -> JSONResponse:
    status = _STATUS.get(type(error), 422)
    return _problem(status, str(error), {"WWW-Authenticate": "Bearer"} if status == 401 else {})


async def _outage(request: Request, error: errors.DatabaseError) -> JSONResponse:
    # The cause names the database, which is not for annotators' eyes.
    logger.error("%s", error)
    return _problem(503, "The database is unavailable; try again.", {"Retry-After": "1"})


async def _malformed(request: Request, error: RequestValidationError) -> JSONResponse:
    first = error.errors()[0]
    if first["loc"][0] == "body" and (first["type"] == "json_invalid" or len(first["loc"]) == 1):
        return _problem(422, "The body must be a JSON object, sent as application/json.")
    return _problem(422, f"{first['loc'][1]}: {first['msg']}.")


def _problem(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    # A message may quote a lone surrogate from the request, which UTF-8 cannot carry.
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)
