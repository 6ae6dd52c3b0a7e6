"""Posting JSON to a service, with every way that it can go wrong sorted into a fault."""

import json
import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx

from crowdal.machines.machine import AttemptError, Fault
from crowdal.machines.spec import MachineSpec

LARGEST_REPLY = 1_000_000
LONGEST_RETRY_AFTER = 3600
_EXCERPT = 200
_FAULTS = {
    **dict.fromkeys((*range(300, 400), 401, 402, 403, 404, 405), Fault.SETUP),
    **dict.fromkeys((429, 502, 503, 529), Fault.SERVICE),
}


class Endpoint:
    def __init__(self, url: str | httpx.URL, spec: MachineSpec) -> None:
        self._url = url
        self._spec = spec
        self._certificates = httpx.create_ssl_context()
        # One client per call in flight: a shared pool examines every connection on every call.
        self._idle: deque[httpx.Client] = deque()

    def post(self, body: dict[str, Any]) -> Any:
        key = self._key()
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        try:
            with (
                self._client() as http,
                http.stream("POST", self._url, json=body, headers=headers) as response,
            ):
                text = self._read(response)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            # Nothing reached the service, so nothing is owed.
            raise AttemptError(Fault.SERVICE, f"Cannot connect: {error}", cost=0) from None
        except httpx.TimeoutException:
            raise AttemptError(Fault.REPLY, no_reply(self._spec)) from None
        except httpx.HTTPError as error:
            cause = f"The exchange broke off ({type(error).__name__})."
            raise AttemptError(Fault.REPLY, cause) from None
        # What a service says ends up in logs and in the database, and some repeat the key.
        text = text.replace(key, "[key]") if key and not response.is_success else text
        if not response.is_success:
            raise self._refusal(response, text)
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            raise AttemptError(Fault.REPLY, "The reply is not JSON.") from None

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _client(self) -> Iterator[httpx.Client]:
        try:
            http = self._idle.pop()
        except IndexError:
            # Redirects are not followed, so items and the key go to the given address alone.
            http = httpx.Client(
                timeout=self._spec.timeout,
                verify=self._certificates,
                headers={"Accept-Encoding": "identity"},
            )
        try:
            yield http
        finally:
            self._idle.append(http)

    def _key(self) -> str:
        name = self._spec.key_env
        key = os.environ.get(name, "").strip() if name else ""
        if name and not (key and key.isascii() and key.isprintable()):
            cause = f"The environment variable {name} holds no key where the jobs run."
            raise AttemptError(Fault.SETUP, cause, cost=0)
        return key

    def _read(self, response: httpx.Response) -> str:
        # The client's own timeout starts again with every byte.
        deadline, body = time.monotonic() + self._spec.timeout, bytearray()
        for part in response.iter_raw():
            body += part
            if len(body) > LARGEST_REPLY:
                raise AttemptError(Fault.REPLY, f"The reply is over {LARGEST_REPLY:,} bytes.")
            if time.monotonic() > deadline:
                raise AttemptError(Fault.REPLY, no_reply(self._spec))
        return body.decode(errors="replace")

    def _refusal(self, response: httpx.Response, text: str) -> AttemptError:
        status = response.status_code
        # A refused key is often quoted in part, which no replacement would catch.
        said = "" if status in (401, 403) else " ".join(text[:_EXCERPT].split())
        return AttemptError(
            _FAULTS.get(status, Fault.REPLY),
            f"HTTP {status} {httpx.codes.get_reason_phrase(status)}. {said}".strip(),
            retry_after=retry_after(response),
            # A refusal uses no tokens; a price per attempt is owed all the same.
            cost=0 if self._spec.token_prices else None,
        )


def no_reply(spec: MachineSpec) -> str:
    return f"No reply within {spec.timeout:g} seconds."


def retry_after(response: httpx.Response) -> float:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    header = response.headers.get("Retry-After", "")
    try:
        date = parsedate_tz(header)
        seconds = mktime_tz(date) - time.time() if date else float(header)
    except (ValueError, OverflowError):
        return 0.0
    return min(seconds, LONGEST_RETRY_AFTER) if seconds > 0 else 0.0
