import io
import threading
import time
import wave
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest
from PIL import Image

from crowdal.errors import InputError
from crowdal.formats import limits
from crowdal.formats.items import choose_columns, read_items


def picture(kind="PNG"):
    file = io.BytesIO()
    Image.new("RGB", (4, 4)).save(file, kind)
    return file.getvalue()


def sound():
    file = io.BytesIO()
    with wave.open(file, "wb") as audio:
        audio.setparams((1, 1, 8000, 0, "NONE", ""))
        audio.writeframes(bytes(80))
    return file.getvalue()


def test_ids_gold_and_content_are_kept_apart(saved):
    items = read_items(saved("item,text,Truth,gold\n 007 , as typed ,cat ,x\n7,b,,y\n"), "truth")
    assert (items.ids, items.gold) == (["007", "7"], ["cat", ""])
    assert items.columns == {"text": [" as typed ", "b"]}


def test_a_frame_without_ids():
    items = read_items(pd.DataFrame({"age": [40, None], "gold": ["a", None]}))
    assert (items.ids, items.gold, items.columns) == (None, ["a", ""], {"age": ["40", ""]})
    assert len(items) == 2


@pytest.mark.parametrize(
    ("content", "gold_column", "message"),
    [
        ("item,text\na,1\nb,2\na ,3\n", None, r"line 4: duplicate item id 'a' \(.*line 2\)"),
        ("item,text\na,1\n,2\n", None, "line 3: the item is empty"),
        (f"item,text\n{'x' * 501},1\n", None, "limit of 500"),
        ("text,gold\na,Cat\nb,cat\n", None, "differs from 'Cat'"),
        ("item,text\na,1\n", "truth", "no gold column 'truth'"),
        ("gold\ncat\n", None, "only gold"),
    ],
)
def test_refusals(saved, content, gold_column, message):
    with pytest.raises(InputError, match=message):
        read_items(saved(content), gold_column)


def test_choosing_columns():
    names = ["text", "p1", "p2", "size [cm]", "Age"]
    assert choose_columns("p*, text,p1", names) == ["p1", "p2", "text"]
    assert choose_columns(["size [cm]", "age"], names) == ["size [cm]", "Age"]
    assert choose_columns("none", names) == []
    with pytest.raises(InputError, match="matches 'q\\*'; choose from 'text'"):
        choose_columns("q*", names)


def test_a_folder(saved, tmp_path, caplog):
    saved(picture("JPEG"), "cats/b.PNG")
    saved(sound(), "a.wav")
    for clutter in ("cats/._b.png", ".cache/c.png", "notes.txt"):
        saved("x", clutter)
    items = read_items(tmp_path)
    assert items.ids == ["a.wav", "cats/b.PNG"]
    assert [media and media.mime for media in items.media("image")] == [None, "image/jpeg"]
    assert items.content(["audio"]) == {"audio": [sound(), b""]}
    assert "'notes.txt'" in caplog.text


def test_a_folder_with_nothing_to_label(tmp_path):
    with pytest.raises(InputError, match="has no images or audio"):
        read_items(tmp_path)


def test_a_text_column_is_never_media(saved):
    assert read_items(saved("text\nlook at cat.png\n")).media_kinds(["text"]) == {}


def test_paths_start_at_the_file(saved):
    saved(picture(), "set/pics/a.png")
    items = read_items(saved("photo,note\npics\\a.png,a.png\n,hello\n", "set/items.csv"))
    assert items.media_kinds(items.columns) == {"photo": "image"}
    assert items.content(["photo", "note"]) == {
        "photo": [picture(), b""],
        "note": ["a.png", "hello"],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<svg><script/></svg>", "is not a PNG"),
        ("", "is not a PNG"),
        (picture("TIFF"), "is not a PNG"),
        (sound(), "is not a PNG"),
        (None, "there is no file 'a.png'"),
    ],
    ids=["svg", "empty", "tiff", "sound", "missing"],
)
def test_the_bytes_decide_the_type(saved, content, message):
    if content is not None:
        saved(content, "a.png")
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        read_items(saved("image\na.png\n")).content(["image"])


class Site(BaseHTTPRequestHandler):
    together = threading.Barrier(3)

    def do_GET(self):
        if self.path == "/together":
            self.together.wait(timeout=10)
        self.send_response({"/gone": 404, "/moved": 302}.get(self.path, 200))
        self.send_header("Location", "/picture")
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(b"<html>" if self.path == "/page" else picture())
            self.wfile.write(bytes(5000 * (self.path == "/large")))
            for _ in range(100 * (self.path == "/slow")):
                time.sleep(0.05)
                self.wfile.write(b"\0")

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_downloads_run_together_and_keep_row_order(saved, site):
    saved(picture("GIF"), "a.gif")
    cells = [*[f"{site}/together"] * 3, "a.gif", *[f"{site}/moved"] * 8]
    media = read_items(saved("\n".join(["image", *cells]))).media("image")
    assert [each.mime for each in media] == ["image/png"] * 3 + ["image/gif"] + ["image/png"] * 8


@pytest.mark.parametrize(
    ("path", "message"),
    [("gone", "HTTP 404"), ("page", "not a PNG"), ("large", "larger"), ("slow", "within 1 sec")],
)
def test_bad_downloads(saved, site, monkeypatch, path, message):
    monkeypatch.setattr(limits, "MEDIA_BYTES", 1000)
    monkeypatch.setattr(limits, "DOWNLOAD_SECONDS", 1)
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        read_items(saved(f"image\n{site}/{path}\n")).content(["image"])


def test_default_columns(saved):
    named, unnamed = read_items(saved("Text,split\na,b\n")), read_items(saved("x,y,gold\n1,2,a\n"))
    assert (named.default_shown(), named.feature_columns()) == (["text"], ["text"])
    assert (unnamed.default_shown(), unnamed.feature_columns()) == ([], ["x", "y"])
    assert unnamed.feature_columns(show="y") == ["y"]
    assert unnamed.feature_columns("none", show="y") == []
