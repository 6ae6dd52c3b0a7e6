import re
import signal
import subprocess
import sys

import httpx
import pandas as pd

from crowdal import Client


def test_the_demo_beats_its_baselines_names_the_drifter_and_serves_a_link(tmp_path):
    command = [sys.executable, "-m", "crowdal", "demo", "--serve", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as demo:
        try:
            printed = ""
            while not (link := re.search(r"(http://\S+)/label/digits#(\S+)", printed)):
                line = demo.stdout.readline()
                assert line, printed
                printed += line
            with Client(link[1], link[2], timeout=60) as client:
                image = client.next_task()["task"]["content"]["image"]
            assert httpx.get(image["url"]).headers["Content-Type"] == "image/png"
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0

    assert "simulated crowd" in printed
    assert "tiring-1 drifted" in printed
    ours, random, overlap = (
        (float(accuracy), int(spent.replace(",", "")))
        for accuracy, spent in re.findall(r"([\d.]+)% +([\d,]+)$", printed, re.MULTILINE)
    )
    assert ours[0] > max(random[0], overlap[0])
    assert ours[1] == random[1] < overlap[1]
    assert [file.name for file in tmp_path.iterdir()] == ["demo-labels.csv"]
    assert len(pd.read_csv(tmp_path / "demo-labels.csv")) == 1000
