"""A chord that notes its runs, and the owner's view of what went on."""

NOTES = """
with open(os.path.join(os.environ["TMPDIR"], core.run.name), "a") as log:
    print(f"{core.run.now.datetime:%Y-%m-%dT%H:%M}", file=log)
core.state["runs"] = core.state.get("runs", 0) + 1
print("run", core.state["runs"])
"""


def at(clock):
    return f"2026-03-17T{clock}"


def add_job(home, mail=None, name="job", then="", **options):
    if mail:
        home.configure(email=mail.settings)
    home.chord(name, NOTES + then, **options)


def runs(home, name="job"):
    """The due time of each start of `main`."""
    try:
        with open(f"{home.variables['TMPDIR']}/{name}") as log:
            return log.read().split()
    except FileNotFoundError:
        return []


def alerts(mail):
    return [sent.text() for sent in mail.mails if sent.recipients == [mail.settings["from"]]]


def only_line(done):
    """What a tick that could not work has said."""
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    return done.stderr
