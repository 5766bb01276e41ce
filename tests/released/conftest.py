import pytest

from tests.released import HERE


@pytest.fixture(autouse=True)
def _surroundings(monkeypatch, tmp_path):
    """The stored files name their models by paths that start here."""
    monkeypatch.chdir(HERE)
    monkeypatch.setenv("ADAICL_DATA_DIR", str(tmp_path / "data"))
