import json
from dataclasses import dataclass

import pytest

from crowdal.cli import main
from tests.support.campaigns import pets


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def crowdal(tmp_path, monkeypatch, capfd):
    """Run a command line in a folder that holds pets.csv."""
    monkeypatch.chdir(tmp_path)
    pets(6).to_csv("pets.csv", index=False)

    def run(line, *more):
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), *more])
        return Result(stop.value.code or 0, *capfd.readouterr())

    return run
