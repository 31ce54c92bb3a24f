"""Each limit on what a run takes and gives, from both sides."""

import json

import pytest

MIB = 2**20
DEEP = """
def deep(levels):
    value = 0
    for _ in range(levels):
        value = [value]
    return value
"""


@pytest.mark.parametrize(
    ("body", "limit", "beyond", "words"),
    [
        ("return 'x' * ({} - 2)", MIB, MIB + 1, "the limit is 1048576"),
        ("return deep({})", 100, 101, "nested more than 100 deep"),
        ("return deep({})", 100, 100_000, "nested more than 100 deep"),
        ("core.state['a'] = 'x' * ({} - 9)", 16 * MIB, 16 * MIB + 1, "more than 16 MiB"),
        ("core.state['a'] = deep({} - 1)", 100, 101, "nested more than 100 deep"),
        # The name of each item must not be spelled out, or the key is copied for each.
        ("core.state['k' * 2**22] = [0] * 200_000 + [{}]", "0", "set()", "[200000] is a set"),
    ],
)
def test_a_value_at_the_limit_is_kept_and_one_past_it_fails_the_run(
    capped, home, body, limit, beyond, words
):
    home.chord("job", body.format(limit), when=None, top=DEEP)
    capped({}, "run", "job")
    kept = [path.read_bytes() for path in home.path.glob("var/state/*")]
    assert kept or home.history()[0]["result"]
    home.chord("job", body.format(beyond), when=None, top=DEEP)
    assert words in capped({}, "run", "job", status=1)
    assert [path.read_bytes() for path in home.path.glob("var/state/*")] == kept


def test_a_script_gets_an_input_at_the_limit(capped):
    script = {"chords/job.sh": '#!/bin/sh\n# chord: {}\necho "got ${#INPUT}"'}
    given = json.dumps("x" * (127 * 1024 - 2))
    assert f"got {127 * 1024}" in capped(script, "run", "job", "--input", given)


@pytest.mark.parametrize("levels", [102, 50_000])
def test_an_input_that_is_nested_too_deeply_is_refused(capped, home, levels):
    home.chord("job", when=None)
    assert "nested" in capped({}, "run", "job", "--input", "[" * levels + "]" * levels, status=2)


def test_a_huge_error_is_cut(capped, home):
    home.chord("job", "raise ValueError('x' * 10**7)")
    assert len(capped({}, status=1)) < 100_000
    assert len(json.dumps(home.history())) < MIB / 2
