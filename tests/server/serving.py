"""A real `ocarina serve`, and a client for it."""

import json
import re
import signal

import requests

from tests.support.home import wait_for

TOKEN = "a-token-for-tests"
NOTES_ITS_INPUT = """
with open(core.run.name.replace("/", "-") + ".log", "a") as log:
    print(core.run.input, file=log)
return core.run.input
"""
WAITS_FOR_GO = """
print("waiting", flush=True)
while not os.path.exists("go"):
    time.sleep(0.02)
print("went")
"""


class Server:
    def __init__(self, home, *arguments, token=TOKEN, variables=None, **options):
        self.home = home
        self._log = home.path / f"serve-{len(home.processes)}.log"
        variables = ({"OCARINA_SERVER_TOKEN": token} if token else {}) | (variables or {})
        with self._log.open("w") as log:
            streams = {"stdout": log, "stderr": log}
            self.process = home.start(
                "serve", "--port", 0, *arguments, variables=variables, **streams, **options
            )
        self.url = wait_for(self._address)
        self.client = requests.Session()
        self.client.trust_env = False
        self.client.headers["Authorization"] = f"Bearer {token}"

    def _address(self):
        assert self.process.poll() is None, self.log
        found = re.search(r" at (http://\S+)/\n", self.log)
        return found and found[1]

    @property
    def log(self):
        return self._log.read_text()

    def get(self, path, **options):
        return self.client.get(self.url + path, timeout=60, **options)

    def post(self, path, **options):
        return self.client.post(self.url + path, timeout=60, **options)

    def trigger(self, name, given=None):
        answer = self.post(f"/api/chords/{requests.utils.quote(name)}/run", json={"input": given})
        assert answer.status_code == 202, answer.text
        return answer.json()["id"]

    def run_when(self, run_id, *outcomes):
        def look():
            run = self.get(f"/api/runs/{run_id}").json()
            return run["outcome"] in outcomes and run

        return wait_for(look)

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(60) == 0, self.log


def events(answer):
    return map(json.loads, answer.iter_lines(chunk_size=None))


ANONYMOUS = {"Authorization": None}
