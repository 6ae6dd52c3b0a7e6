"""The annotator's page and a task's files, which need no token."""

import re
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Header, Request, Response
from fastapi import Path as PathParameter
from fastapi.responses import FileResponse, PlainTextResponse

from crowdal.campaigns.views import task_media

STATIC = Path(__file__).with_name("static")

router = APIRouter()


@router.get("/", include_in_schema=False)
async def front_door() -> PlainTextResponse:
    return PlainTextResponse(
        "This is crowdal. To label, open the personal link that you were sent."
    )


@router.get("/label/{campaign}", include_in_schema=False)
async def annotator_page(campaign: str) -> FileResponse:
    return FileResponse(STATIC / "index.html")


@router.get("/media/{task_id}/{position}", include_in_schema=False)
def media(
    request: Request,
    task_id: Annotated[str, PathParameter(pattern="^[0-9a-f]{32}$")],
    position: Annotated[int, PathParameter(ge=0)],
    range: Annotated[str, Header()] = "",
) -> Response:
    mime, data = task_media(request.app.state.service, task_id, position)
    headers = {"Accept-Ranges": "bytes", "Cache-Control": "private, max-age=600"}
    # Safari plays no sound, and other browsers cannot seek in one, without byte ranges.
    if wanted := re.fullmatch(r"bytes=([0-9]{1,12})-([0-9]{1,12})?", range):
        first, last = int(wanted[1]), min(int(wanted[2] or len(data)), len(data) - 1)
        if first <= last:
            headers["Content-Range"] = f"bytes {first}-{last}/{len(data)}"
            return Response(data[first : last + 1], 206, headers, mime)
    return Response(data, 200, headers, mime)
