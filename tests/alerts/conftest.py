import pytest

from tests.support.servers import serving


@pytest.fixture
def server():
    """Accepts everything, until a test sets its `handler`."""
    with serving(lambda seen: {}) as running:
        yield running
