import resource

import pytest

_MEMORY = 2**29
_CPU_SECONDS = 20


def _cap():
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS, _CPU_SECONDS))


@pytest.fixture
def capped(home):
    """Writes files into the home, runs Ocarina with little memory and time, and gives its words."""

    def run(files, *arguments, status=0):
        for name, text in files.items():
            path = home.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        done = home.run(*arguments, status=status, preexec_fn=_cap)
        return done.stdout + done.stderr

    return run
