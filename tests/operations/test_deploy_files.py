"""The deployment files keep their promises, and their commands match the command line's."""

import json
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest
import yaml

from crowdal.cli import crowdal as root_command
from tests.support.server import Server

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
DOCKERFILE = (ROOT / "deploy/Dockerfile").read_text()
UNITS = [path.read_text() for path in sorted(ROOT.glob("deploy/systemd/*.service"))]


def command_lines():
    lists = [json.loads(re.search(r"^CMD (.*)", DOCKERFILE, re.MULTILINE)[1])]
    for service in SERVICES.values():
        lists += [service.get("command", []), service.get("healthcheck", {}).get("test", [])[1:]]
    for unit in UNITS:
        lines = re.findall(r"/opt/crowdal/bin/([^'\n]*)", unit)
        lists += [shlex.split(line.replace("%i", "8000")) for line in lines]
    return [words for words in lists if words[:1] == ["crowdal"]]


@pytest.mark.parametrize("words", command_lines(), ids=" ".join)
def test_every_command_is_one_that_crowdal_takes(words):
    command, context, rest = root_command, click.Context(root_command), words[1:]
    while isinstance(command, click.Group):
        _, command, rest = command.resolve_command(context, rest)
    assert command.make_context(command.name, rest).args == []


def test_only_the_web_port_is_published_and_no_password_is_preset():
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["web"]
    password = SERVICES["postgres"]["environment"]["POSTGRES_PASSWORD"]
    assert password.startswith("${POSTGRES_PASSWORD:?")
    assert "\nPOSTGRES_PASSWORD=\n" in (ROOT / "deploy/compose.env.example").read_text()


def test_nothing_runs_as_root():
    assert re.findall(r"^USER (.*)", DOCKERFILE, re.MULTILINE) == ["10001:10001"]
    assert {re.search(r"^User=(.*)", unit, re.MULTILINE)[1] for unit in UNITS} == {"crowdal"}


def test_the_build_context_holds_all_that_the_wheel_needs():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = settings["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    needed = [
        *packages,
        settings["project"]["readme"],
        *settings["project"].get("license-files", []),
    ]
    let_in = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert {Path(path).parts[0] for path in needed} <= set(let_in)


def test_the_web_health_check_tells_a_running_server_from_a_stopped_one(sqlite_url):
    _, _, *arguments = SERVICES["web"]["healthcheck"]["test"]

    def passes(port):
        command = [sys.executable, *(word.replace("8000", str(port)) for word in arguments)]
        return subprocess.run(command, capture_output=True).returncode == 0

    with Server(sqlite_url) as server:
        assert passes(server.port)
    assert not passes(server.port)
