"""An annotator's side of a campaign, over HTTP."""

from typing import Any, Self
from urllib.parse import quote

import httpx

from crowdal import errors

_ERRORS = {
    401: errors.AccessError,
    404: errors.NotFoundError,
    409: errors.ConflictError,
    410: errors.ExpiredError,
    422: errors.InputError,
}


class Client:
    """Replies are the API's JSON, and refusals are raised. Every call is safe to repeat."""

    def __init__(self, url: str, token: str, *, timeout: float = 30) -> None:
        headers = {"Authorization": f"Bearer {token}"}
        self._http = httpx.Client(
            base_url=f"{url.rstrip('/')}/api/v1", headers=headers, timeout=timeout
        )
        self._campaign: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def me(self) -> dict[str, Any]:
        return _body(self._http.get("/me"))

    def next_task(self) -> dict[str, Any]:
        self._campaign = self._campaign or self.me()["campaign"]
        return _body(self._http.post(f"/campaigns/{self._campaign}/tasks/next"))

    def answer(self, task_id: str, label: object, *, next: bool = True) -> dict[str, Any]:
        return self._act(task_id, "answer", label=label, next=next)

    def skip(self, task_id: str, *, next: bool = True) -> dict[str, Any]:
        return self._act(task_id, "skip", next=next)

    def undo(self, task_id: str) -> dict[str, Any]:
        return self._act(task_id, "undo")

    def flag(self, task_id: str, comment: str) -> dict[str, Any]:
        return self._act(task_id, "flag", comment=comment)

    def _act(self, task_id: str, action: str, **body: object) -> dict[str, Any]:
        return _body(self._http.post(f"/tasks/{quote(task_id, safe='')}/{action}", json=body))


def _body(response: httpx.Response) -> dict[str, Any]:
    if response.status_code in _ERRORS:
        raise _ERRORS[response.status_code](response.json()["detail"])
    body: dict[str, Any] = response.raise_for_status().json()
    return body
