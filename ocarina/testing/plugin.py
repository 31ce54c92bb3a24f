"""The pytest plug-in: `import core.report` works, and the fixture `chord_run` is there."""

from collections.abc import Iterator

import pytest

from ocarina.testing._runs import PretendRun, offer_core, pretend_run

offer_core()  # Now, since a conftest.py may import a chord.


@pytest.fixture
def chord_run() -> Iterator[PretendRun]:
    """Lets the test call a chord's `main`. Has `reports`, `state` and `now`."""
    with pretend_run() as pretended:
        yield pretended
