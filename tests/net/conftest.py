import pytest

from monitor.net.access import Access
from monitor.net.client import Client


@pytest.fixture
async def client():
    """`client(timeout=1)` makes one, which is closed after the test."""
    made = []

    def make(**access):
        made.append(Client(Access.model_validate(access)))
        return made[-1]

    yield make
    for each in made:
        await each.aclose()
