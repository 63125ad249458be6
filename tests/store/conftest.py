from contextlib import closing

import pytest

from monitor.store.store import Store


@pytest.fixture
def store(storage):
    with closing(Store(storage)) as opened:
        yield opened


@pytest.fixture
def db(store):
    with store.writing() as connection:
        yield connection
