"""A language server with one fault on demand: `scripted_server.py FAULT FOLDER_FOR_PIDS`."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from pathlib import Path

FAULT, PIDS = sys.argv[1], Path(sys.argv[2])
CACHE = Path(os.environ.get("XDG_CACHE_HOME", "."), "filled")
SPAN = {"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 1}}
WORK_S = 0.4
NOWHERE = subprocess.DEVNULL

writing = threading.Lock()


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    with writing:
        os.write(1, b"Content-Length: %d\r\n\r\n%b" % (len(body), body))


def messages():
    while header := sys.stdin.buffer.readline():
        if sys.stdin.buffer.readline().strip():
            sys.exit("like older HLS, this server takes only one header")
        yield json.loads(sys.stdin.buffer.read(int(header.split()[1])))


def publish(uri, text, severity=2, line=0):
    span = {"start": {"line": line, "character": 0}, "end": {"line": line, "character": 1}}
    diagnostics = [{"range": span, "severity": severity, "message": text}]
    send(method="textDocument/publishDiagnostics", params={"uri": uri, "diagnostics": diagnostics})


def work(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


def has_expected_ghc_pkg():
    """A Cabal cradle needs both on the PATH. The compiler is the one in EXPECTED_GHC."""
    databases = [
        subprocess.check_output(argv, text=True).splitlines()[0].rstrip(":")
        for argv in (
            [os.environ["EXPECTED_GHC"], "--print-global-package-db"],
            ["ghc", "--print-global-package-db"],
            ["ghc-pkg", "list", "--global"],
        )
    ]
    return len(set(map(os.path.realpath, databases))) == 1


class Server:
    def __init__(self):
        self.rebuilds = 0 if CACHE.exists() else 7

    def start(self, number):
        if FAULT == "needs-ghc-pkg" and not has_expected_ghc_pkg():
            sys.exit("the ghc or the ghc-pkg on the PATH is another compiler's")
        # A request of its own with the id of the client's, and a child that leaves its group.
        send(id=number, method="window/workDoneProgress/create", params={"token": 1})
        child = subprocess.Popen(
            ["sleep", "600"], start_new_session=True, stdin=NOWHERE, stdout=NOWHERE
        )
        for pid in (os.getpid(), child.pid):
            (PIDS / str(pid)).touch()
        return {"capabilities": {}}

    def opened(self, document):
        if FAULT == "other-ghc":
            said = "ghcide compiled against GHC 9.0.2 but currently using 9.12.1\nUnsupported."
            publish(document["uri"], said, severity=1)
        elif FAULT == "broken":
            publish(document["uri"], "Could not find module Gone", severity=1)
        else:
            publish(document["uri"], "no signature", line=document["text"].rstrip().count("\n"))

    def changed(self, document):
        self.rebuilds += 1
        if FAULT == "crash":
            sys.exit("internal error: the roof fell in")
        elif FAULT == "stale":
            publish(document["uri"], "left over")
        elif FAULT == "works-on":
            threading.Thread(target=work, args=[WORK_S], daemon=True).start()

    def answer(self, method, params):
        if FAULT == "empty" or (FAULT == "empty-after-edit" and self.rebuilds % 7):
            return None
        return {
            "textDocument/definition": {"uri": params["textDocument"]["uri"], "range": SPAN},
            "textDocument/hover": {"contents": {"kind": "plaintext", "value": "Int"}},
            "textDocument/completion": {"isIncomplete": False, "items": [{"label": "one"}]},
            "textDocument/codeAction": [
                {"title": each["message"]}
                for each in params.get("context", {}).get("diagnostics", [])
            ],
        }[method]

    def take(self, message):
        method, params, number = message.get("method"), message.get("params"), message.get("id")
        if FAULT == "stale-splice" and "labkit probe" in json.dumps(params):
            asked = re.search(r"labkit probe: \w+", json.dumps(params))[0]
            publish(params["textDocument"]["uri"], f"{asked} {self.rebuilds}")
        elif method == "initialize" and FAULT != "hang":
            send(id=number, result=self.start(number))
        elif method == "initialize":
            self.start(number)
        elif method == "test" and FAULT == "counts":
            send(id=number, result=self.rebuilds)
        elif method == "test":
            send(id=number, error={"code": -32601, "message": "no such method"})
        elif method == "textDocument/didOpen":
            self.opened(params["textDocument"])
        elif method == "textDocument/didChange":
            self.changed(params["textDocument"])
        elif method == "textDocument/didSave":
            CACHE.touch()
        elif method == "shutdown":
            send(id=number, result=None)
        elif method == "exit":
            os.write(1, b"Content-Length: 99\r\n\r\n")  # HLS too can end in mid-message
            sys.exit()
        elif method and number is not None:
            send(id=number, result=self.answer(method, params))


if __name__ == "__main__":
    server = Server()
    for each in messages():
        server.take(each)
