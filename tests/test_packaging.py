"""The wheel is built. The images are not, so their files are held against the code."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

from adaicl_backend.settings import DEFAULT_PORT, load_settings
from adaicl_backend.web.access import check_host

ROOT = Path(__file__).parents[1]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
PACKAGES = {
    "adaicl_core": "adaicl_core",
    "backend/adaicl_backend": "adaicl_backend",
    "label_config": "adaicl_backend/label_config",
}


def test_what_docker_is_sent_builds_a_wheel_with_every_file(tmp_path):
    for name in re.findall("^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, tmp_path / name)
    command = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*command, "."], cwd=tmp_path, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    wanted = {
        f"{package}/{file.relative_to(ROOT / folder).as_posix()}"
        for folder, package in PACKAGES.items()
        for file in (ROOT / folder).rglob("*.*")
        if file.suffix != ".pyc"
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == wanted


@pytest.mark.parametrize("target", ["cpu", "cuda"])
def test_an_image_runs_as_the_owner_of_its_volumes(target):
    stages = dict(re.findall(r"^FROM \S+ AS (\w+)\n(.*?)(?=^FROM|\Z)", DOCKERFILE, re.M | re.S))
    steps = stages["base"] + stages[target]
    assert re.findall("^USER (.*)", steps, re.M)[-1] == re.findall(r"--uid ([1-9]\d*)", steps)[0]
    volumes = json.loads(re.findall("^VOLUME (.*)", steps, re.M)[0])
    assert volumes == re.findall("--owner adaicl (.*)", steps)[0].split()
    assert volumes == re.findall(r"(?:ADAICL_DATA_DIR|HF_HOME)=(\S+)", steps)
    assert volumes == [mount.split(":")[1] for mount in SERVICES["adaicl"]["volumes"]]
    assert re.search(f"^HEALTHCHECK .*:{DEFAULT_PORT}/health", steps, re.M)


def test_composes_settings_let_the_backend_listen_with_its_default_model(monkeypatch):
    for name, value in SERVICES["adaicl"]["environment"].items():
        monkeypatch.setenv(name, re.sub(r"\$\{\w+:(-|\?)(.*)\}", r"\2", value))
    settings = load_settings()
    check_host(settings, "0.0.0.0")
    assert settings.label_studio_url.host in SERVICES
    assert (settings.model_url, bool(settings.model)) == (None, True)


def test_the_manual_connects_by_composes_dotted_name():
    (alias,) = SERVICES["adaicl"]["networks"]["default"]["aliases"]
    assert "." in alias
    assert f"--url http://{alias}:{DEFAULT_PORT}" in (ROOT / "docs" / "team.md").read_text()
