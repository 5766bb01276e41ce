"""`adaicl demo`: `start` on the demo's file, in a folder of its own."""

from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from adaicl_backend.cli.openings import opening_of
from adaicl_backend.cli.options import NoBrowser, Port, StudioPort
from adaicl_backend.cli.running import Addresses, run_instance
from adaicl_backend.instance.choices import ProjectChoices, propose
from adaicl_backend.instance.folder import DEMO, Instance
from adaicl_backend.instance.table import read_table
from adaicl_backend.settings import load_settings

_TITLE = "Shop messages (model-written)"


def run(no_browser: NoBrowser = False, port: Port = None, studio_port: StudioPort = None) -> None:
    settings = load_settings()
    path = Path(str(files("adaicl_backend.demo_data") / "messages.jsonl"))
    config = files("adaicl_backend.label_config") / "customer_messages.xml"
    given, table = ProjectChoices(config=config.read_text(encoding="utf-8")), read_table(path)
    # The file's labels are the tests' answers. Here they are the user's to give.
    texts = [one._replace(data={"text": one.data["text"]}) for one in table.file.records]
    proposal = propose(replace(table.with_records(texts), name=_TITLE), given)
    opening = opening_of(proposal)
    instance, addresses = Instance(settings.data_dir / DEMO), Addresses(port, studio_port)
    run_instance(instance, settings, True, addresses, opening, not no_browser)
