"""A message is kept before it is sent, and sent until it has arrived."""

from tests.support.carbon import carbon_server
from tests.support.home import instant, wait_for
from tests.support.http import dripping_server, free_port, http_server
from tests.support.smtp import smtp_server

AT = "2026-03-17T11:00"
ON_ITS_CLOCK = "time.time = core.run.now.datetime.timestamp\n"


def mail(subject):
    return f"core.report.sendMail('a@example.org', {subject}, 'Body')\n"


def subjects(server):
    return [mail.message["Subject"] for mail in server.mails]


def test_a_message_arrives_though_the_runner_is_killed_before_sending(home):
    home.chord("job", mail("'Hello'"))
    die = "import os, ocarina.notify as n; n.deliver = lambda *_: os.kill(os.getpid(), 9)"
    with smtp_server() as server:
        home.configure(email=server.settings)
        home.tick(AT, prelude=die, status=-9)
        assert (server.mails, home.sql("SELECT state FROM messages")) == ([], [("waiting",)])
        home.tick("2026-03-17T11:01", status=None)
    assert subjects(server) == ["Hello"]


def test_a_message_arrives_though_the_runner_is_killed_before_collecting_it(home):
    home.chord("job", mail("'Hello'") + "open('sent', 'w').write('1'); time.sleep(60)")
    blind = "import ocarina.player.folder as f; f.RunFolder.new_messages = lambda _: iter(())"
    with smtp_server() as server:
        home.configure(email=server.settings)
        tick = home.start(at=AT, prelude=blind)
        wait_for(lambda: home.read("sent"))
        tick.kill()
        tick.wait()
        home.tick("2026-03-17T11:01", status=1)
    assert subjects(server).count("Hello") == 1


def test_a_message_goes_out_while_its_chord_still_runs(home):
    home.chord("job", mail("'Early'") + "while not os.path.exists('go'): time.sleep(0.02)")
    with smtp_server() as server:
        home.configure(email=server.settings)
        tick = home.start()
        wait_for(lambda: server.mails)
        home.write("go", "")
        assert tick.wait() == 0


def test_after_an_outage_messages_come_in_order_with_their_own_time(home):
    home.chord("job", ON_ITS_CLOCK + mail("f'At {core.run.now.hour}'"))
    port = free_port()
    home.configure(email={"server": "127.0.0.1", "port": port, "from": "me@example.org"})
    for hour in (11, 12):
        home.tick(f"2026-03-17T{hour}:00")
    with smtp_server(port=port) as server:
        home.tick("2026-03-17T13:00")
    assert subjects(server)[:3] == ["At 11", "At 12", "At 13"]
    assert [mail.message["Date"].datetime.hour for mail in server.mails][:3] == [11, 12, 13]


def test_a_retry_sends_only_what_is_new(home):
    body = mail("'Twice'") * 2 + "assert core.run.attempt == 2\n" + mail("'Done'")
    home.chord("job", body, retries=1, retryDelay=0)
    with smtp_server() as server:
        home.configure(email=server.settings)
        home.tick(AT)
    assert subjects(server) == ["Twice", "Twice", "Done"]


def test_a_dead_server_is_tried_once_in_a_tick(home):
    with dripping_server() as dead:
        home.configure(email={"server": "127.0.0.1", "port": dead.port, "from": "me@example.org"})
        for name in "abc":
            home.chord(
                name, f"for n in range(3): core.report.sendMail('{name}@example.org', 'S', 'B')"
            )
        home.tick(AT)
    assert len(dead.came) == 1
    assert home.sql("SELECT state, count(*) FROM messages") == [("waiting", 9)]


def test_a_refused_message_is_reported_once_and_never_through_its_own_channel(home):
    home.chord("job", mail("'Hello'"))
    with smtp_server() as server, http_server() as hook:
        server.refusals["a@example.org"] = "550 No such user"
        home.configure(
            email=server.settings, alerts={"to": f"email:me@example.org, webhook:{hook.url}"}
        )
        for hour in (11, 12):
            home.tick(f"2026-03-17T{hour}:00")
    assert server.mails == []
    (alert,) = hook.requests
    assert "No such user" in alert.body.decode()
    assert home.sql("SELECT state FROM messages WHERE channel = 'email'") == [("refused",)] * 2


def test_a_message_expires_after_three_days_with_ticks_and_not_by_a_wrong_clock(home):
    body = ON_ITS_CLOCK + "core.report.sendToGraphite('a.b', 1)"
    home.chord("job", body, when="now.yday == 76 and now.hour == 11 and now.year == 2026")
    home.configure(graphite={"server": "127.0.0.1", "port": free_port()})
    told = [home.tick(at).stderr for at in (AT, "2027-03-17T11:00")]
    assert home.sql("SELECT state FROM messages") == [("waiting",)]
    told += [home.tick(instant(AT) + 86400 * day + 3600).stderr for day in (1, 2, 3, 4)]
    assert home.sql("SELECT state FROM messages") == [("expired",)]
    assert ["could not be sent for 3 days" in text for text in told] == [0, 0, 0, 0, 1, 0]


def test_points_from_threads_and_child_processes_reach_carbon(home, tmp_path):
    body = """
        import subprocess, threading
        thread = threading.Thread(target=core.report.sendToGraphite, args=("from.thread", 1))
        thread.start()
        child = "import core.report; core.report.sendToGraphite('from.child', 2)"
        subprocess.run([sys.executable, "-c", child], check=True)
    """
    home.chord("job", body)
    with carbon_server(tmp_path) as carbon:
        home.configure(graphite=carbon.settings())
        home.tick()
        values = [
            list(dict(carbon.points(f"from.{name}")).values()) for name in ("thread", "child")
        ]
    assert values == [[1], [2]]


def test_send_goes_wherever_alerts_go(home):
    home.chord("job", "core.report.send('Disk', 'It is 91% full')")
    with http_server() as pushover:
        home.configure(pushover={"token": "t" * 30, "user": "u" * 30, "url": pushover.url})
        home.tick(AT)
    (request,) = pushover.requests
    assert (request.form["title"], request.form["message"]) == ("Disk", "It is 91% full")


def test_a_channel_that_is_not_set_up_fails_the_run_and_names_the_setting(home):
    home.chord("job", mail("'Hello'"))
    assert "[email]" in home.tick(AT, status=1).stderr
