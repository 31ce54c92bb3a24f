import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ocarina.model.options import parse_options
from ocarina.model.settings import READERS
from ocarina.model.settings_file import SettingsError, find_home, load_settings

CHECKOUT = Path(__file__).parents[2]
EXAMPLE = (CHECKOUT / "config/main-example.ini").read_text()
CLEAN = """\
[ocarina]
timezone = Europe/Stockholm
keep_days = 30
chords = mina låtar
[email]
server = smtp.example.com
port = 587
from = Zoë <zoe@example.com>
[alerts]
to = pushover
[defaults]
retries = 2
"""
seeded = settings(
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.fixture
def load(tmp_path):
    (tmp_path / "config").mkdir()

    def load(content, **variables):
        data = content if isinstance(content, bytes) else content.encode()
        (tmp_path / "config/main.ini").write_bytes(data)
        return load_settings(str(tmp_path), inherited=variables)

    return load


@pytest.fixture
def refusal(load):
    def refusal(content, **variables):
        with pytest.raises(SettingsError) as caught:
            load(content, **variables)
        return caught.value

    return refusal


def test_the_home_is_the_option_then_the_variable_then_the_checkout():
    variables = {"OCARINA_HOME": "/variable"}
    assert find_home("here", "/checkout", variables) == os.path.abspath("here")
    assert find_home(None, "/checkout", variables) == "/variable"
    assert find_home(None, "/checkout", {"OCARINA_HOME": ""}) == "/checkout"
    assert find_home(None, None, {}) == os.path.expanduser("~/.ocarina")


def test_chords_is_relative_to_the_home_in_settings_and_to_here_as_an_option(tmp_path):
    variables = {"OCARINA_CHORDS": "jobs"}
    assert load_settings(str(tmp_path), inherited=variables).chords == str(tmp_path / "jobs")
    given = load_settings(str(tmp_path), chords="mine", inherited=variables)
    assert given.chords == os.path.abspath("mine")


def test_without_a_file_no_parser_is_imported(tmp_path):
    code = (
        "import sys; from ocarina.model.settings_file import load_settings;"
        "load_settings(sys.argv[1], inherited={}).dotenv; print(*sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-S", "-c", code, tmp_path], cwd=CHECKOUT)
    assert not {b"configparser", b"dotenv", b"difflib"} & set(output.split())


def test_the_example_sets_nothing_until_its_lines_are_uncommented(load):
    unedited = load(EXAMPLE)
    assert not (unedited.sections or unedited.defaults or unedited.environment or unedited.unknown)
    edited = load(re.sub(r"(?m)^# (\w+ = )", r"\1", EXAMPLE))
    assert (edited.sections.keys(), edited.unknown) == (READERS.keys(), ())


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n\n; note\n"),
        CLEAN.replace("\n", "  # it's a [note]\n"),
        CLEAN.replace("\n", " ; note\n"),
        CLEAN.replace(" = ", ": "),
        CLEAN.replace(" = ", "\xa0=\xa0"),
        CLEAN.replace("port", "    port").replace("[alerts]", "\t[ alerts ]"),
        CLEAN.replace("keep_days", "keep-days"),
        CLEAN + "[EMAIL]\nport = 587\nserver =\nusername = # none\n",
        re.sub(r"(?m)^\[?\w+", lambda match: match[0].upper(), CLEAN),
        re.sub(r"= (.*)", r'= "\1"', CLEAN),
        re.sub(r"= (.*)", r"= '\1'  # note", CLEAN),
        re.sub(r"= (.*)", "= \u201c\\1\u201d", CLEAN),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(load, saved):
    found = load(saved)
    assert found.sections == {
        "ocarina": {"timezone": "Europe/Stockholm", "keep_days": 30, "chords": "mina låtar"},
        "email": {"server": "smtp.example.com", "port": 587, "from": "Zoë <zoe@example.com>"},
        "alerts": {"to": "pushover"},
    }
    assert (found.defaults, found.unknown) == ({"timezone": "Europe/Stockholm", "retries": 2}, ())


@pytest.mark.parametrize("password", ["100%(x)s", "a#b;c", "#a", "a #b ;c", "$HOME", '"a', "a=b:c"])
def test_a_password_is_literal(load, password):
    assert load(f"[email]\npassword = {password}", HOME="/h").get("email", "password") == password


@pytest.mark.parametrize("written", ['"hunter2"', "'hunter2'", "hunter2 # old", '"hunter2\\""'])
def test_a_password_in_doubt_is_refused_and_not_shown(load, refusal, written):
    message = str(refusal(f"[email]\npassword = {written}"))
    assert "line 2: [email] password" in message
    assert "three quotes" in message
    assert "hunter2" not in message
    assert load(f'[email]\npassword = """{written}"""').get("email", "password") == written


@seeded
@given(st.text("ab \"'#;%$=[]\\é", min_size=1))
def test_three_quotes_hold_any_password_without_three_of_its_own(load, password):
    if '"""' not in password:
        assert load(f'[email]\npassword = """{password}"""').get("email", "password") == password


@seeded
@given(st.lists(st.sampled_from([*CLEAN.split("\n"), *'\n\n\n\n []=:#"{', "input", "after"])))
def test_any_file_gives_settings_or_a_message_with_a_line(load, pieces):
    try:
        messages = load("".join(pieces)).unknown
    except SettingsError as error:
        messages = str(error).split("\n")[:10]
    assert all(re.search(r"main\.ini, line \d+: ", message) for message in messages)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("[email]\n\nport = many", "line 3: [email] port: expected a whole number"),
        ("[ocarina]\ntimezone = Mars/Base", "line 2: [ocarina] timezone:"),
        ("[defaults]\nretries = -1", "line 2: [defaults] retries: expected a whole number"),
        ("[email]\nport = 1\n[email]\nPort = 2", "line 4: [email] port: line 2 gives it another"),
        ("[email]\npassword hunter2\n  more", "line 2: expected [section], key = value"),
        ("[email]\n= hunter2", "line 2: expected [section]"),
        ("[email\nport = 1", "line 1: expected [section]"),
        ("[email]\nport = 1\n  hunter2", "line 2: [email] port: the indented line below"),
        ('[email]\nserver = "host', "line 2: [email] server: a quote is not closed"),
        ("[alerts]\nto = pushover ; email:a@b.se", "could be a comment or one more item"),
        ("[alerts]\nheartbeat = hc-ping.com/hunter2", "line 2: [alerts] heartbeat: expected a URL"),
        ("[environment]\nKEY = hunter2 # old", "line 2: [environment] KEY: its end could be"),
        ("[defaults]\nafter = ['a']", "line 2: [defaults] after: it starts like JSON"),
        ("[defaults]\ninput = [1] 2", "more text follows"),
        pytest.param("[defaults]\ninput = " + "[" * 50_000 + "]" * 50_000, "nested", id="deep"),
        pytest.param("#" * 200_000, "larger than the limit of 128 KiB", id="large"),
        ("[email]\nfrom = Zoë".encode("cp1252"), "line 2: this is not UTF-8 text"),
        ("[email]".encode("utf-16"), "line 1: this is not UTF-8 text"),
        ("[email]".encode("utf-16-le"), "line 1: this is not UTF-8 text"),
    ],
)
def test_a_mistake_names_its_place_and_cause(refusal, content, words):
    message = str(refusal(content))
    assert "main.ini" in message
    assert words in message
    assert "hunter2" not in message


def test_after_mistakes_the_rest_can_still_alert_the_owner(refusal):
    error = refusal(
        "[email]\nport = x\nnonsense\nserver = mail\n[pushover]\ntoken = t",
        OCARINA_PUSHOVER_USER="u",
        OCARINA_PARALLEL="0",
    )
    assert len(str(error).split("\n")) == 3
    assert "The variable OCARINA_PARALLEL" in str(error)
    assert error.settings.sections == {
        "email": {"server": "mail"},
        "pushover": {"token": "t", "user": "u"},
    }


def test_a_broken_link_is_not_taken_for_no_settings(tmp_path):
    (tmp_path / "config").mkdir()
    (tmp_path / "config/main.ini").symlink_to("gone")
    with pytest.raises(SettingsError, match=r"main\.ini cannot be read"):
        load_settings(str(tmp_path), inherited={})


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("[email]\npasword = hunter2", "Did you mean 'password'?"),
        ("[emial]\nport = 1", "Did you mean 'email'?"),
        ("[DEFAULT]\nretries = 1", "Did you mean 'defaults'?"),
        ("[defaults]\nretrys = 1", "Did you mean 'retries'?"),
        ("[ocarina]\ntimeout = 1", "under [defaults]"),
        ("\nparallel = 2", "Put it under [ocarina]"),
        ("[environment]\nexport KEY = hunter2", "Did you mean 'KEY'?"),
    ],
)
def test_an_unknown_key_is_reported_and_stops_nothing(load, content, words):
    found = load(content + "\n[graphite]\nport = 2003")
    (sentence,) = found.unknown
    assert "main.ini, line 2: " in sentence
    assert words in sentence
    assert "hunter2" not in sentence
    assert found.sections == {"graphite": {"port": 2003}}


def test_a_file_from_the_python_2_ocarina_works(load):
    found = load(
        "[ocarina]\ndatabase = ocarina.db\n[notifymyandroid]\napi_key = hunter2\n"
        "[email]\nserver: mail\nusername:\n[graphite]\nport = 2004"
    )
    assert found.sections == {"email": {"server": "mail"}, "graphite": {"port": 2004}}
    assert found.unknown == ()
    database, api_key = found.ignored
    assert "line 2: [ocarina] database" in database
    assert "Pushover" in api_key


def test_variables_override_the_file_unless_empty_or_unknown(load):
    found = load(
        "[ocarina]\nkeep_days = bad\n[email]\nserver = mail",
        OCARINA_KEEP_DAYS="7",
        OCARINA_EMAIL_SERVER="",
        OCARINA_EMAIL_PASSWORD='"a # b"',
        OCARINA_SERVER_PUBLIC_METRICS="Yes",
        OCARINA_DEFAULTS_ALERT_AFTER="3",
        OCARINA_ENVIRONMENT_http_proxy="proxy",
        OCARINA_RUN="/run",
    )
    assert found.sections == {
        "ocarina": {"keep_days": 7},
        "email": {"server": "mail", "password": '"a # b"'},
        "server": {"public_metrics": True},
    }
    assert (found.defaults, found.environment) == ({"alert_after": 3}, {"http_proxy": "proxy"})
    assert found.unknown == ()


def test_the_environment_keeps_case_and_expands_only_set_variables(load):
    found = load(
        '[Environment]\nTools = ${HOME}/t\nPATH = "$Tools:$PATH"\npath = pa$$w$ord',
        HOME="/h",
        PATH="/bin",
    )
    assert found.environment == {"Tools": "/h/t", "PATH": "/h/t:/bin", "path": "pa$$w$ord"}


def test_variables_that_keep_doubling_are_refused(refusal):
    lines = "".join(f"V{n + 1} = $V{n}$V{n}\n" for n in range(20))
    assert "expands to more than 128 KiB" in str(refusal(f"[environment]\nV0 = x\n{lines}"))


def test_a_list_may_have_a_line_for_each_item(load):
    found = load("[server]\nwebhooks =\n  https://a/ # first\n  # https://b/\n  'https://c/#x'")
    assert found.get("server", "webhooks") == ["https://a/", "https://c/#x"]
    found = load('[alerts]\nto = "email:a@x.se, b@x.se"  # us\n  pushover')
    assert found.get("alerts", "to") == "email:a@x.se, b@x.se\npushover"


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        ("RETRYDELAY = 1m30s", {"retryDelay": 90}),
        ("python = 3.10", {"python": "3.10"}),
        ("exposeEnv = A, B", {"exposeEnv": ["A", "B"]}),
        ("exposeEnv = []", {"exposeEnv": []}),
        ("after = Job #1, load", {"after": ["Job #1", "load"]}),
        ('after = {"name": "a", "on": "done"}', {"after": {"name": "a", "on": "done"}}),
        ('webhook = {"env": "URL"}  # note', {"webhook": {"env": "URL"}}),
        ('input = {\n  "a": [1, " # b"]\n  }', {"input": {"a": [1, " # b"]}}),
        ("input =\n  [1, 2]", {"input": [1, 2]}),
        ("input = 5", {"input": 5}),
        ('input = "5"', {"input": "5"}),
        ("input = 5 apples", {"input": "5 apples"}),
    ],
)
def test_a_default_means_what_it_would_in_a_chord(load, line, meaning):
    assert load(f"[defaults]\n{line}").defaults == parse_options(meaning)


def test_defaults_win_over_the_general_zone_and_calendar(load):
    found = load("[defaults]\ncalendar = us\n[ocarina]\ncalendar = se\ntimezone = UTC")
    assert found.defaults == {"calendar": "US", "timezone": "UTC"}
