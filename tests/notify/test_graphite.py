import time
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from ocarina.runtime.core import report
from tests.support.carbon import carbon_server
from tests.support.http import free_port

both_protocols = pytest.mark.parametrize("protocol", ["pickle", "plaintext"])


@pytest.fixture(scope="module")
def carbon(tmp_path_factory):
    with carbon_server(tmp_path_factory.mktemp("carbon")) as server:
        yield server


@both_protocols
def test_points_are_stored_with_their_time_and_tags(start, carbon, protocol):
    run, earlier = start(graphite=carbon.settings(protocol)), int(time.time()) - 600
    report.sendToGraphite(f"{protocol}.växthus", Decimal("21.5"))
    report.sendToGraphite(f"{protocol}.up", True, datetime.fromtimestamp(earlier, UTC))
    report.sendToGraphite(f"{protocol}.disk;z=1", "1e-7", earlier, {"host": "a"})
    assert run.deliver() == [None] * 3
    assert carbon.points(f"{protocol}.växthus") == {int(run.messages()[0].created): 21.5}
    assert carbon.points(f"{protocol}.up") == {earlier: 1}
    assert carbon.points(f"{protocol}.disk;host=a;z=1") == {earlier: 1e-7}


@both_protocols
def test_ten_thousand_points_pass_the_size_of_one_frame(start, carbon, protocol):
    run, path = start(graphite=carbon.settings(protocol)), f"{protocol}.{'x' * 251}"
    first = int(time.time()) - 20_000
    points = {first + n: n for n in range(10_000)}
    for timestamp, value in points.items():
        report.sendToGraphite(path, value, timestamp)
    assert run.deliver() == [None] * 10_000
    assert carbon.points(path, 10_000) == points


def test_another_port_than_2004_means_plaintext(start, carbon):
    run = start(graphite={"server": f"127.0.0.1:{carbon.ports['plaintext']}"})
    report.sendToGraphite("by.default", 3)
    run.deliver()
    assert list(carbon.points("by.default").values()) == [3]


@pytest.mark.parametrize(
    "arguments",
    [
        *(("a", value) for value in (float("nan"), float("inf"), None, "warm", 10**400)),
        *((path, 1) for path in ("", "a b", "a\nb", "a\xa0b", "a/b", "a..b", ".a", "å" * 126, 7)),
        *(("a", 1, timestamp) for timestamp in (1_700_000_000_000, 0, "today")),
        *(("a", 1, None, tags) for tags in ({"k": ""}, {"k": "a b"}, {"k": "a;b"}, {"k=": "v"})),
    ],
    ids=lambda arguments: ascii(arguments)[:40],
)
def test_what_carbon_would_lose_raises(start, arguments):
    run = start(rehearsal=True)
    with pytest.raises(ValueError):
        report.sendToGraphite(*arguments)
    assert run.messages() == []


def test_an_outage_keeps_every_point(start):
    run = start(graphite={"server": "127.0.0.1", "port": free_port()})
    report.sendToGraphite("a", 1)
    report.sendToGraphite("b", 2)
    assert [error.verdict for error in run.deliver()] == ["down", "down"]
