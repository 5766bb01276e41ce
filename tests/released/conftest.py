import pytest

from tests.released import RELEASES


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param
