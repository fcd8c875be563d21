import pytest

from tests.core.memory.shop import ANA, BEN, CY, Chat, Live, records


@pytest.fixture
def make_chat(make_assistant, make_catalog, directory, db, clock):
    for person in (ANA, BEN, CY):
        directory.add(person)

    def make(catalog=None, db=db, **settings):
        catalog = catalog or Live(make_catalog(records()))
        return Chat(make_assistant(catalog, db=db, **settings), db, clock)

    return make


@pytest.fixture
def chat(make_chat):
    return make_chat()
