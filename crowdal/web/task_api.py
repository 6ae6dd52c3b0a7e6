"""The routes that an annotator's token opens."""

import asyncio
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from crowdal.campaigns.labeling import Labeling, Reply
from crowdal.campaigns.members import identify
from crowdal.campaigns.service import Service, public_url
from crowdal.campaigns.views import profile
from crowdal.errors import AccessError, NotFoundError
from crowdal.web.schemas import (
    AnswerRequest,
    AnyReply,
    FlagRequest,
    Problem,
    Profile,
    SavedReply,
    SkipRequest,
)
from crowdal.web.turnstile import Turnstile

# A script can spend a small budget before one refresh ends. While the plan is overdue, replies
# are held back by less than a person notices, so that the refresh keeps up.
PACE_SECONDS = 0.03

_PROBLEMS = {
    401: "The token is missing, unknown or revoked.",
    404: "No such task or campaign for this token.",
    409: "The task already has a different answer.",
    410: "The task ran out, and its place has been taken.",
    422: "The label or the body cannot be used.",
    503: "The database is unavailable; send the same request again.",
}
router = APIRouter(
    prefix="/api/v1",
    responses={code: {"model": Problem, "description": text} for code, text in _PROBLEMS.items()},
)
_bearer = HTTPBearer(auto_error=False)


async def _token(
    credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)],
) -> str:
    if credentials is None:
        raise AccessError("Send your token in the header 'Authorization: Bearer TOKEN'.")
    return credentials.credentials


Token = Annotated[str, Depends(_token)]


@router.get("/me", response_model=Profile)
def me(request: Request, token: Token) -> dict[str, Any]:
    """The annotator's campaign, pay and progress."""
    service: Service = request.app.state.service
    return profile(service, identify(service, token))


@router.post("/campaigns/{name}/tasks/next", response_model=AnyReply)
async def next_task(request: Request, token: Token, name: str) -> JSONResponse:
    """Lease a task, or get back the one already held."""
    return await _act(request, token, Labeling.next_task, campaign=name)


@router.post("/tasks/{id}/answer", response_model=AnyReply)
async def answer(request: Request, token: Token, id: str, body: AnswerRequest) -> JSONResponse:
    """Store an answer and lease the next task. Sending it again is harmless."""
    return await _act(request, token, lambda me: me.answer(id, body.label, lease_next=body.next))


@router.post("/tasks/{id}/skip", response_model=AnyReply)
async def skip(
    request: Request, token: Token, id: str, body: SkipRequest | None = None
) -> JSONResponse:
    """Give a task back unanswered and lease the next."""
    return await _act(request, token, lambda me: me.skip(id, lease_next=not body or body.next))


@router.post("/tasks/{id}/undo", response_model=AnyReply)
async def undo(request: Request, token: Token, id: str) -> JSONResponse:
    """Take back an answer or a skip, and get that task again."""
    return await _act(request, token, lambda me: me.undo(id))


@router.post("/tasks/{id}/flag", response_model=SavedReply)
async def flag(request: Request, token: Token, id: str, body: FlagRequest) -> JSONResponse:
    """Tell the operator that something is wrong with an item. The task stays open."""
    return await _act(request, token, lambda me: me.flag(id, body.comment))


async def _act(
    request: Request, token: str, action: Callable[[Labeling], Reply], campaign: str | None = None
) -> JSONResponse:
    turnstile: Turnstile = request.app.state.turnstile
    caller = await turnstile.identify(token)
    if campaign not in (None, caller.campaign_name):
        raise NotFoundError(f"This token is for the campaign {caller.campaign_name!r}.")
    labeling = Labeling(request.app.state.service, caller, public_url(str(request.base_url)))
    reply = await turnstile.run(caller, lambda: action(labeling))
    if reply.plan_overdue:
        await asyncio.sleep(PACE_SECONDS)
    return JSONResponse(reply.body)
