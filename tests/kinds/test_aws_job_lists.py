"""Files with `jobList:`, against moto's server and a real JDK."""

import json
import shutil

import pytest

from ocarina.kinds import Source, read_chords
from ocarina.kinds.yaml_jobs.job_list import file_for_job
from ocarina.model.errors import ChordError
from ocarina.model.settings import Settings
from tests.support.aws import REGION, aws_server
from tests.support.http import free_port, http_server

AT = "2026-03-17 11:00"
HOURLY = "cronTrigger: 0 0 * * * ?"
needs_java = pytest.mark.skipif(not shutil.which("javac"), reason="no JDK is installed")


@pytest.fixture(scope="module")
def server():
    with aws_server() as aws:
        yield aws


@pytest.fixture
def aws(server, home):
    home.variables |= server.variables
    return server


def declare(home, *jobs):
    return home.write("list.yaml", "\n".join(["jobList:", *(f"  - {{{job}}}" for job in jobs)]))


def custom(name, file, when=HOURLY):
    return f"name: {name}, usedService: Custom, actionFile: {file}, {when}"


def read(home, **variables):
    settings = Settings(str(home.path), inherited=variables)
    return read_chords(Source(str(home.chords / "list.yaml"), "list", settings))


def test_each_pair_arrives_and_a_child_without_pairs_names_itself(home, aws):
    aws.create_queue("pairs")
    aws.create_stream("events")
    home.configure(aws={"stream": "events"})
    pairs = ", ".join(f"{{key: k{n}, value: 0{n}}}" for n in range(23))
    declare(
        home,
        f"name: 'Upload to SQS #1', {HOURLY}, usedService: SQS, queue: pairs, messages: [{pairs}]",
        "name: two, afterJobDone: 'Upload to SQS #1', usedService: Kinesis, "
        "messages: [{key: on, value: 12:30}, {key: on, value: {n: 1}}]",
        "name: three, afterJobDone: two, usedService: kinesis, lambdaActionFile: unused.java",
    )
    home.tick(AT)
    got = [
        (message["MessageAttributes"]["key"]["StringValue"], message["Body"])
        for message in aws.take_messages("pairs")
    ]
    assert sorted(got) == sorted((f"k{n}", f"0{n}") for n in range(23))
    *paired, last = aws.records("events")
    assert [(r["PartitionKey"], r["Data"]) for r in paired] == [
        ("on", b"12:30"),
        ("on", b'{"n": 1}'),
    ]
    assert json.loads(last["Data"]) == {"job": "three", "time": "2026-03-17T11:00:00+00:00"}


def test_a_fifo_queue_gets_the_same_message_at_every_run(home, aws):
    aws.create_queue("same.fifo")
    pairs = "messages: [{value: a}, {value: a}, {value: b}]"
    declare(home, f"name: a, {HOURLY}, usedService: SQS, queue: same.fifo, {pairs}")
    home.tick(AT)
    home.run("run", "a")
    assert [message["Body"] for message in aws.take_messages("same.fifo")] == list("aabaab")


def test_a_refusal_fails_the_job_and_its_child_still_runs(home, aws):
    home.write("after.py", "open('ran', 'w').write('yes')")
    declare(
        home,
        f"name: a, {HOURLY}, usedService: SQS, queue: absent",
        custom("b", "after.py", "afterJobDone: a"),
    )
    assert "A message was refused" in home.tick(AT, status=1).stderr
    assert home.outcomes("a") == ["failed_final"]
    assert home.read("ran") == "yes"


def test_a_retry_sends_only_what_was_refused(home, aws):
    with http_server() as sqs:
        refused = {"Id": "1", "Code": "Bad", "SenderFault": True}
        sqs.replies, sqs.reply = [(200, {"Failed": [refused]})], (200, {})
        home.configure(aws={"endpoint": sqs.url, "queue": f"{sqs.url}/1/q"})
        pairs = "messages: [{value: a}, {value: b}], retries: 1, retryDelay: 0"
        declare(home, f"name: a, {HOURLY}, usedService: SQS, {pairs}")
        home.tick(AT, status=None)
    sent = [[entry["MessageBody"] for entry in r.json["Entries"]] for r in sqs.requests]
    assert sent == [["a", "b"], ["b"]]
    assert home.outcomes("a") == ["failed_retry", "success"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("usedService: SQS", "Add `queue: NAME` to it, or set [aws] queue"),
        ("usedService: Kinesis", "Add `stream: NAME`"),
        ("usedService: SQS, stream: s", "stream: this job's usedService takes a queue"),
        ("usedService: SQS, queue: two words", "queue: 'two words' is not a queue"),
        ("usedService: SQS, queue: q, messages: [{key: k}]", "value: this message has none"),
        ("usedService: SNS", "usedService: 'SNS' is not one of"),
        ("usedService: Custom", "actionFile: a Custom job needs one"),
        ("cronTrigger: 0 0 12 ? * 0", "cronTrigger: '0 0 12 ? * 0' is not a schedule"),
    ],
)
def test_a_job_says_what_it_lacks(home, keys, words):
    declare(home, f"name: a, {keys}")
    (chord,) = read(home)
    assert "list.yaml, line 2: " in chord.fault
    assert words in chord.fault


def test_a_job_is_postponed_when_failures_in_a_row_are_higher_than_the_variable(home):
    home.write("fail.py", "raise SystemExit(1)")
    declare(home, custom("a", "fail.py", "cronTrigger: 0 * * * * ?"))
    home.variables["CONSECUTIVE_ERROR_POSTPONE_THRESHOLD"] = "1"
    for minute in range(3):
        home.tick(f"2026-03-17 11:0{minute}", status=None)
    assert home.outcomes("a")[:2] == ["failed_final"] * 2
    assert home.outcomes("a").count("failed_final") == 2


def test_the_postponing_variables_are_only_defaults(home):
    declare(home, custom("a", "x"), custom("b", "x", "postponeAbove: 50"))
    found = read(
        home, PERCENTAGE_ERROR_POSTPONE_THRESHOLD="10", CONSECUTIVE_ERROR_POSTPONE_THRESHOLD="-1"
    )
    assert [chord.declared["postpone_above"] for chord in found] == [10, 50]
    assert "postpone_after" not in found[0].declared
    assert "not 'many'" in read(home, CONSECUTIVE_ERROR_POSTPONE_THRESHOLD="many")[0].fault


def test_python_files_and_programs_run_once_each(home):
    home.write("bare.py", "print('bare')")
    home.write("guarded.py", "def main(): print('guarded')\nif __name__ == '__main__': main()")
    home.write("execute.py", "def execute(): print('execute')")
    home.write("program", "#!/bin/sh\necho program; exit 3").chmod(0o755)
    files = ["absent.py", "bare.py", "execute.py", "guarded.py", "program"]
    declare(home, *(custom(file, file) for file in files))
    home.tick(AT, status=1)
    rows = {row["chord"]: row for row in home.history()}
    assert [rows[file]["output"].strip() for file in files[1:]] == [
        file.removesuffix(".py") for file in files[1:]
    ]
    assert "absent.py is not there" in rows["absent.py"]["error"]["message"]
    assert "status 3" in rows["program"]["error"]["message"]


def test_check_runs_no_action_and_sends_nothing(home, aws):
    aws.create_queue("quiet")
    home.write("a.py", "open('ran', 'w').write('py')")
    home.write("b", "#!/bin/sh\necho sh > ran").chmod(0o755)
    sending = f"name: c, {HOURLY}, usedService: SQS, queue: quiet"
    declare(home, custom("a", "a.py"), custom("b", "b"), sending)
    home.configure(aws=aws.settings)
    assert "3 chords" in home.run("check").stdout
    home.tick(None, "--tweak", AT, "run", "c")
    assert (home.read("ran"), aws.take_messages("quiet")) == ("", [])


@needs_java
def test_a_java_class_is_compiled_and_executed(home):
    home.write(
        "java/Greet.java",
        """
        package Actions;
        import com.github.datnguyenzzz.Interfaces.CustomJob;
        public class Greet implements CustomJob {
            public void execute() { System.out.println("hej då"); }
        }
        """,
    )
    home.write("Fail.java", 'class Fail { public void execute() { throw new Error("no luck"); } }')
    home.write("Typo.java", "class Typo {\n  int x = ;\n}")
    declare(
        home, custom("a", "java/Greet.java"), custom("b", "Fail.java"), custom("c", "Typo.java")
    )
    home.tick(AT, status=1)
    greet, fail, typo = home.history()
    assert (greet["outcome"], greet["output"]) == ("success", "hej då\n")
    assert "java.lang.Error: no luck" in fail["error"]["message"]
    assert typo["error"]["kind"] == "load"
    assert "Typo.java:2" in typo["error"]["message"]


def test_a_local_list_from_elsewhere_is_played_and_its_absence_reported(home, tmp_path):
    path = tmp_path / "definition.txt"
    home.variables |= {"CRON_JOB_PROVIDER": "local", "CRON_JOB_LOCATION": str(path)}
    assert "there is no file at" in home.tick(AT, status=1).stderr
    path.write_text("nothing: here")
    assert "no `jobList:` in it" in home.run("run", "CRON_JOB_LOCATION", status=None).stderr
    (tmp_path / "act.py").write_text("print('acted')")
    path.write_text(f"jobList: [{{{custom('a', 'act.py')}}}]")
    assert home.tick(AT).stdout == "acted\n"


def test_s3_is_asked_once_a_minute_and_its_copy_outlasts_an_outage_that_is_told(home, aws):
    s3 = aws.client("s3")
    s3.create_bucket(Bucket="lists", CreateBucketConfiguration={"LocationConstraint": REGION})

    def upload(name):
        body = f"jobList: [{{{custom(name, 'act.py')}}}]"
        s3.put_object(Bucket="lists", Key="definition.yaml", Body=body.encode())

    home.write("act.py", "pass")
    home.variables |= {"CRON_JOB_PROVIDER": "S3", "CRON_JOB_LOCATION": "lists"}
    assert "has not been fetched" in home.tick("2026-03-17 10:58", status=1).stderr
    upload("old")
    home.tick(AT)
    upload("new")
    home.tick("2026-03-17 11:00:30")
    assert (home.outcomes("old"), home.outcomes("new")) == (["success"], [])
    home.tick("2026-03-17 11:02")
    down = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}"}
    home.tick("2026-03-17 12:00", variables=down)
    home.tick("2026-03-17 13:01", variables=down, status=1)
    assert "out of reach for an hour" in home.history("CRON_JOB_LOCATION")[-1]["error"]["message"]
    home.tick("2026-03-17 14:00")
    assert home.outcomes("new") == ["success"] * 4


def test_a_new_job_becomes_a_file_that_reads_back(home):
    name = "no: #1 ö 👩\u200d🎨"
    messages = [{"key": "on", "value": "12:30\n- x"}]
    job = {"name": name, "usedService": "SQS", "queue": "q", "messages": messages}
    given, content = file_for_job({**job, "afterJobDone": None}, Settings(str(home.path)))
    (home.chords / "list.yaml").write_bytes(content)
    (chord,) = read(home)
    assert given == chord.name == name
    assert chord.spec["messages"] == [("on", "12:30\n- x")]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"actionFile": "../outside.py"}, "^actionFile: it must lie inside"),
        ({"actionFile": "link.py"}, "must lie inside"),
        ({"lambdaActionFile": "link.py"}, "must lie inside"),
        ({"actionFile": "absent.py"}, "is not there"),
        ({"python": "/bin/sh"}, "no key 'python'"),
        ({"cronTrigger": "soon"}, "^cronTrigger: 'soon' is not a schedule"),
        ({"name": "two\nlines"}, "one line"),
    ],
)
def test_a_bad_new_job_is_refused_with_the_cause(home, keys, words):
    (home.path / "outside.py").write_text("pass")
    (home.chords / "link.py").symlink_to(home.path / "outside.py")
    with pytest.raises(ChordError, match=words):
        file_for_job({"name": "a", "usedService": "Custom", **keys}, Settings(str(home.path)))
