"""`eigenlens app` in a process of its own, for tests and benchmarks."""

import http.client
import json
import os
import re
import signal
import subprocess
import sys
from urllib.parse import urlencode


class App:
    def __init__(self, *words, temporary=None):
        command = [sys.executable, "-m", "eigenlens", "app", *map(str, words), "--no-browser"]
        env = os.environ | ({"TMPDIR": str(temporary)} if temporary else {})
        self.process = subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=env,
            # A test run in the background has been told to ignore Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        said = self.process.stdout.readline() or self.process.stderr.read()
        found = re.search(r"http://(.+):(\d+)/\?token=(\S+)", said)
        assert found, said
        self.address, self.host, self.port, self.token = found[0], found[1], int(found[2]), found[3]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.terminate()
        self.process.communicate()

    def start(self, path, body=None, headers=None, **query):
        connection = http.client.HTTPConnection(self.host, self.port, timeout=120)
        target = f"{path}?{urlencode({'token': self.token, **query})}"
        connection.request("GET" if body is None else "POST", target, body, headers or {})
        return connection.getresponse()

    def ask(self, action, **request):
        """The last message of the answer."""
        return last(self.start("/request", json.dumps({"action": action, **request})))


def last(response):
    return json.loads(response.read().splitlines()[-1])
