"""Images and audio named by a column: fetched, and checked by their bytes."""

import re
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from crowdal.errors import InputError
from crowdal.formats import limits
from crowdal.formats.names import shown
from crowdal.formats.text import read_bytes

if TYPE_CHECKING:
    import httpx

MediaKind: TypeAlias = Literal["image", "audio"]

_SUFFIXES: dict[MediaKind, str] = {
    "image": "png|jpe?g|gif|webp|bmp|avif",
    "audio": "mp3|wav|ogg|oga|opus|flac|m4a|aac|weba",
}
_LOOKS_LIKE = {
    kind: re.compile(rf"(https?://[^\s?#]+\.({ends})([?#]\S*)?|[^\n]+\.({ends}))", re.IGNORECASE)
    for kind, ends in _SUFFIXES.items()
}
# From the type that the bytes show to the type to serve. None of these can carry a script.
_SAFE_TYPES: dict[MediaKind, dict[str, str]] = {
    "image": {
        f"image/{name}": f"image/{name}"
        for name in ("png", "apng", "jpeg", "gif", "webp", "bmp", "avif")
    },
    "audio": {
        **{f"audio/{name}": f"audio/{name}" for name in ("mpeg", "ogg", "mp4", "aac")},
        "audio/x-wav": "audio/wav",
        "audio/x-flac": "audio/flac",
        "video/mp4": "audio/mp4",
        "video/webm": "audio/webm",
    },
}
_TYPE_NAMES = {
    "image": "a PNG, JPEG, GIF, WebP, BMP or AVIF image",
    "audio": "MP3, WAV, Ogg, FLAC, M4A, AAC or WebM audio",
}
_DOWNLOADS_AT_ONCE = 8


@dataclass(frozen=True)
class Media:
    mime: str
    data: bytes


def kind_by_suffix(location: str) -> MediaKind | None:
    return next((kind for kind, form in _LOOKS_LIKE.items() if form.fullmatch(location)), None)


def column_kind(name: str, cells: Sequence[str]) -> MediaKind | None:
    for kind in _SUFFIXES:
        if name == kind:
            return kind
    if name == "text":
        return None
    kinds = map(kind_by_suffix, filter(None, map(str.strip, cells)))
    first = next(kinds, None)
    return first if first and all(each == first for each in kinds) else None


def load_media(
    cells: Sequence[str], kind: MediaKind, folder: Path, where: Callable[[int], str]
) -> Iterator[Media | None]:
    """Each cell's file in row order, holding only a few in memory at a time."""

    def load(row: int, client: "httpx.Client | None" = None) -> Media | None:
        location = cells[row].strip()
        if not location:
            return None
        try:
            data = _download(location, client) if client and _is_url(location) else None
            return _checked(_read(location, folder) if data is None else data, kind, location)
        except InputError as error:
            raise InputError(f"{where(row)}: {error}") from None

    if any(map(_is_url, cells)):
        return _load_ahead(load, len(cells))
    return map(load, range(len(cells)))


def _load_ahead(
    load: Callable[[int, "httpx.Client"], Media | None], n_rows: int
) -> Iterator[Media | None]:
    import httpx

    pending: deque[Future[Media | None]] = deque()
    with (
        httpx.Client(follow_redirects=True, timeout=limits.DOWNLOAD_SECONDS) as client,
        ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool,
    ):
        client.headers["User-Agent"] = "crowdal"
        for row in range(n_rows):
            pending.append(pool.submit(load, row, client))
            if len(pending) == _DOWNLOADS_AT_ONCE:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _is_url(location: str) -> bool:
    return location.lstrip()[:8].lower().startswith(("http://", "https://"))


def _read(location: str, folder: Path) -> bytes:
    # A list written on Windows separates folders with backslashes.
    path = folder / location.replace("\\", "/")
    try:
        if path.is_file():
            return read_bytes(path, limits.MEDIA_BYTES, shown(location))
    except OSError as error:
        raise InputError(f"{shown(location)} cannot be read: {error.strerror}.") from None
    raise InputError(
        f"there is no file {shown(location)}; give a path from {folder.resolve()}, or a URL."
    )


def _download(url: str, client: "httpx.Client") -> bytes:
    import httpx

    deadline = time.monotonic() + limits.DOWNLOAD_SECONDS
    data = bytearray()
    try:
        with client.stream("GET", url) as response:
            if not response.is_success:
                raise InputError(f"{shown(url)} answered HTTP {response.status_code}.")
            for chunk in response.iter_bytes():
                data += chunk
                if len(data) > limits.MEDIA_BYTES:
                    megabytes = limits.MEDIA_BYTES // 10**6
                    raise InputError(f"{shown(url)} is larger than the limit of {megabytes} MB.")
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("the whole download took too long")
    except httpx.TimeoutException:
        raise InputError(
            f"{shown(url)} did not arrive within {limits.DOWNLOAD_SECONDS:g} seconds."
        ) from None
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise InputError(f"{shown(url)} could not be downloaded: {error}") from None
    return bytes(data)


def _checked(data: bytes, kind: MediaKind, location: str) -> Media:
    import filetype

    mime = _SAFE_TYPES[kind].get(filetype.guess_mime(data))
    if mime is None:
        raise InputError(f"{shown(location)} is not {_TYPE_NAMES[kind]}; convert it to one.")
    return Media(mime, data)
