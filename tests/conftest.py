import pytest
import torch
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Two workers, each with a Label Studio. Two files change sides, for balance."""
    for item in items:
        if item.get_closest_marker("gpu") and not torch.cuda.is_available():
            item.add_marker(pytest.mark.skip(reason="there is no CUDA card"))
        is_shared = "label_studio" in item.fixturenames and item.path.name != "test_faults.py"
        group = "studio" if is_shared or item.path.name == "test_tune.py" else "rest"
        item.add_marker(pytest.mark.xdist_group(group))
