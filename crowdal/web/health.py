"""What a supervisor or a load balancer asks of a web process."""

from fastapi import APIRouter, Request
from sqlalchemy import text

from crowdal.campaigns.service import Service
from crowdal.errors import DatabaseError
from crowdal.store.schema import REVISIONS, VERSION_TABLE

router = APIRouter()


@router.get("/healthz")
async def health() -> dict[str, str]:
    """The process is alive, whatever the state of the database."""
    return {"status": "ok"}


@router.get("/readyz", responses={503: {"description": "The database cannot be used."}})
def readiness(request: Request) -> dict[str, str]:
    """The process can take answers. That needs the database, but neither Redis nor a worker."""
    service: Service = request.app.state.service
    with service.database.connect() as connection:
        revision = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if revision != REVISIONS[-1]:
        raise DatabaseError(
            f"{service.database} now has another version's schema. Restart with that version."
        )
    return {"status": "ready"}
