"""Each limit on a file, from both sides, and shapes that could cost more than their size."""

import json

import pytest

KIB, MIB = 2**10, 2**20
PYTHON = "chord = {}\ndef main():\n    print('played')\n"
YAML = "jobs:\n- id: job\n  command: echo played\n"


def script(**options):
    return {"chords/job.sh": f"#!/bin/sh\n# chord: {json.dumps(options)}\necho played\n"}


def nested(levels):
    return "[" * levels + "]" * levels


def python_of(size):
    """Of all code, one-digit items cost the parser most."""
    return {"chords/job.py": f"{PYTHON}x = [{'1,' * (size // 2 - 50)}]".ljust(size)}


def block_of(size):
    """Of all TOML, a dotted key costs the parser most."""
    toml = f"tool{'.a' * (size // 2 - 3)}=1"
    return {"chords/job.py": f"# /// script\n# {toml}\n# ///\n{PYTHON}"}


def yaml_of(size):
    return {"chords/job.yaml": YAML.ljust(size, "#")}


def task_of(size):
    return {"chords/job/task.json": '{"command": "echo played"}'.ljust(size)}


def dotenv_of(size):
    return script() | {"chords/.env": "A=".ljust(size - 1, "x") + "\n"}


def ini_of(size):
    return script() | {"config/main.ini": "[ocarina]\n".ljust(size, "#")}


def environment_of(size):
    return script() | {"config/main.ini": f"[environment]\nA = {'x' * (size // 4)}\nB = $A$A$A"}


def json_depth(levels):
    return script(input=json.loads(nested(levels - 1).replace("[]", "[[0]]")))


def yaml_depth(levels):
    return {"chords/job.yaml": f"{YAML}  input: {nested(levels - 3)}"}


def schedule_of(length):
    return script(schedule="0 0 1 1 *".ljust(length))


def schedules(count):
    return script(schedule=[f"{n % 60} {n // 60} 0 29 2 ? 2096" for n in range(count)])


@pytest.mark.parametrize(
    ("files_of", "limit", "status", "words"),
    [
        (python_of, 512 * KIB, 1, "job.py: it is larger than the limit of 512 KiB"),
        (block_of, 8 * KIB, 1, "block is larger than the limit of 8 KiB"),
        (yaml_of, 4 * MIB, 1, "job.yaml is larger than the limit of 4 MiB"),
        (task_of, 128 * KIB, 1, "task.json is larger than the limit of 128 KiB"),
        (dotenv_of, 128 * KIB, 1, ".env is larger than the limit of 128 KiB"),
        (ini_of, 128 * KIB, 2, "main.ini is larger than the limit of 128 KiB"),
        (environment_of, 128 * KIB, 2, "line 3: [environment] B: the section expands to more"),
        (json_depth, 100, 1, "nested more than 100 deep"),
        (yaml_depth, 50, 1, "line 4: it is nested deeper than the limit of 50"),
        (schedule_of, 1000, 1, "longer than 1000 characters"),
        (schedules, 100, 1, "must have 1 to 100 items"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_file_works_at_the_limit_and_is_refused_past_it(capped, files_of, limit, status, words):
    assert "played" in capped(files_of(limit), "run", "job")
    assert words in capped(files_of(limit + 4), "run", "job", status=status)


def merges(levels):
    lines = (f"x-{n + 1}: &x{n + 1} {{<<: [{f'*x{n},' * 9}]}}\n" for n in range(levels))
    return f"x-0: &x0 {{retries: 1}}\n{''.join(lines)}{YAML}  <<: *x{levels}"


REFUSED = {
    "brackets": ("job.py", PYTHON + "x = " + "(" * 500_000, "too many nested parentheses"),
    "signs": ("job.py", PYTHON + "x = " + "-" * 500_000 + "1", "nested too deeply"),
    "a long sum": ("job.py", PYTHON + "x = 1" + "+1" * 200_000, "nested too deeply"),
    "digits": ("job.py", f"# /// script\n# tool = {'9' * 5000}\n# ///\n{PYTHON}", "is not TOML"),
    "task": ("job/task.json", f'{{"input": {nested(60_000)}}}', "nested too deeply"),
    "flow lists": ("job.yaml", f"{YAML}  input: {'[' * MIB}", "limit of 50 levels"),
    "block lists": ("job.yaml", f"{YAML}  input:\n   {'- ' * MIB}", "limit of 50 levels"),
    "merge keys": ("job.yaml", merges(20), "with its aliases written out"),
    "own alias": ("job.yaml", f"{YAML}  input: &a [*a]", "names no value that ends above it"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_file_that_nests_without_end_breaks_only_itself(capped, home, case):
    name, text, words = REFUSED[case]
    home.chord("neighbour")
    assert words in capped({f"chords/{name}": text}, status=1)
    assert home.outcomes("neighbour") == ["success"]


WORKING = {
    "merge keys": {"chords/job.yaml": merges(4)},
    "a long script": {"chords/job.sh": script()["chords/job.sh"] + "exit\n" + "x" * 8 * MIB},
    "a large library": {
        "chords/job.py": PYTHON,
        "chords/table.py": f"x = [{'1,' * (2 * MIB - 9)}]",
    },
}


@pytest.mark.parametrize("case", WORKING)
def test_what_is_large_but_harmless_works(capped, case):
    assert "played" in capped(WORKING[case], "run", "job")


SETTINGS = {
    "bad lines": ("x\n" * 60_000, "And 59990 more"),
    "spaces in a key": ("[email]\na" + " " * 120_000 + "b", "line 2: expected"),
    "spaces in a header": ("[a" + " " * 120_000 + "b", "line 1: expected"),
    "digits": ("[ocarina]\nparallel = " + "9" * 100_000, "expected a whole number"),
    "nesting": ("[defaults]\ninput = " + "[" * 100_000, "nested too deeply"),
    "expansion": (f"[environment]\nA = {'x' * 60_000}\nB = {'$A' * 30_000}", "expands to more"),
}


@pytest.mark.parametrize("case", SETTINGS)
def test_odd_settings_are_refused(capped, case):
    text, words = SETTINGS[case]
    assert words in capped({"config/main.ini": text}, status=2)


def test_a_crontab_has_a_limit_for_a_line_and_for_the_file(capped, home):
    def bring(*lengths, status):
        table = "\n".join(("* * * * * " + "a=; " * length)[:length] for length in lengths)
        return capped({"tab": table}, "new", "--from-crontab", home.path / "tab", status=status)

    said = bring(10_000, 120_000, status=1)
    assert "Line 1 is now" in said
    assert "Line 2 was left out: it is longer than 10,000 characters" in said
    assert "larger than the limit of 128 KiB" in bring(*[10_000] * 14, status=2)


def test_a_crontab_on_stdin_has_the_same_limit(home):
    with home.write("../tab", "#" * 129 * KIB).open() as table:
        said = home.run("new", "--from-crontab", "-", stdin=table, status=2).stderr
    assert "Standard input is larger than the limit of 128 KiB" in said


def test_thousands_of_circles_are_all_found(capped, home):
    jobs = "".join(f"- {{id: j{n}, command: x, after: j{n ^ 1}}}\n" for n in range(10_000))
    capped({"chords/jobs.yaml": f"jobs:\n{jobs}"}, status=1)
    assert home.sql("SELECT count(*) FROM standings WHERE fault LIKE '%circle%'") == [(10_000,)]


def test_arithmetic_on_huge_numbers_is_left_to_a_child(home):
    home.chord("job", when=f"{'9' * 100} * now.hour >= 0")
    assert home.json("status")[0]["uncertain"]
