import pytest

from tests.support.smtp import smtp_server


@pytest.fixture
def mail():
    with smtp_server() as server:
        yield server
