"""Times a made-up table on its way into and out of a server that this script starts."""

import argparse
import json
import random
import re
import subprocess
import tempfile
import time
import urllib.request

PARAMETERS = [{"name": name, "type": "float", "min": 0, "max": 1} for name in "abcde"]
SALT = {"name": "salt", "type": "categorical", "values": ["LiPF6", "LiFSI"]}
OUTCOMES = [{"name": "y", "goal": "maximize"}]


def table(rows: int) -> bytes:
    rng = random.Random(1)
    lines = ["a,b,c,d,e,salt,y"]
    for _ in range(rows):
        settings = ",".join(f"{rng.random():.4f}" for _ in PARAMETERS)
        lines.append(f"{settings},{rng.choice(['LiPF6', 'LiFSI'])},{rng.random():.5f}")
    return "\n".join(lines).encode()


def measure(url: str, rows: int) -> None:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def call(label: str, path: str, body: bytes | None = None) -> bytes:
        started = time.perf_counter()
        with opener.open(f"{url}/v1/studies{path}", body) as reply:
            answer: bytes = reply.read()
        seconds, megabytes = time.perf_counter() - started, len(answer) / 1e6
        print(f"{rows} rows, {label}: {seconds:.2f} s, {megabytes:.1f} MB", flush=True)
        return answer

    name, sheet = f"rows-{rows}", table(rows)
    study = {"name": name, "parameters": [*PARAMETERS, SALT], "outcomes": OUTCOMES}
    call("create", "", json.dumps(study).encode())
    call("dry run", f"/{name}/results?dry_run=true", sheet)
    call("upload", f"/{name}/results", sheet)
    assert b'"added":0,' in call("upload again", f"/{name}/results", sheet)
    trials = call("trials.csv", f"/{name}/trials.csv")
    assert trials.count(b"\n") == rows + 1
    call("restore", f"/{name}-copy/import", call("export", f"/{name}/export"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("executable")
    parser.add_argument("rows", type=int, nargs="+")
    parser.add_argument("--database", help="an empty one; by default, SQLite")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        database = options.database or f"sqlite://{folder}/asktell.db"
        # This role fits no model in the background.
        flags = ["--listen", "127.0.0.1:0", "--role", "api", "--database", database]
        command = [options.executable, "serve", *flags]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                lines = server.stderr or ()
                found = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in lines)
                url = next(match for match in found if match)[0]
                for rows in options.rows:
                    measure(url, rows)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
