"""Moves made-up and published tables through a server that this script starts."""

import argparse
import csv
import json
import os
import random
import re
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Any

PARAMETERS = [{"name": name, "type": "float", "min": 0, "max": 1} for name in "abcde"]
SALT = {"name": "salt", "type": "categorical", "values": ["LiPF6", "LiFSI"]}
LARGEST_SHEET = 100_000
OUTCOMES = [{"name": "y", "goal": "maximize"}]
# The columns of each published table: its first input, and its first outcome.
PUBLISHED = {
    "agnp.csv": (0, 5),
    "architectures.csv": (0, 8),
    "arylation.csv": (1, 6),
    "arylation_yield_cost.csv": (1, 6),
    "autoam.csv": (0, 4),
    "cofs.csv": (1, 15),
    "crossed_barrel.csv": (0, 4),
    "electrolyte_hte.tsv": (1, 4),
    "p3ht.csv": (0, 5),
    "perovskite.csv": (0, 3),
}
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def table(rows: int, seed: int) -> bytes:
    rng = random.Random(seed)
    lines = ["a,b,c,d,e,salt,y"]
    for _ in range(rows):
        settings = ",".join(f"{rng.random():.4f}" for _ in PARAMETERS)
        lines.append(f"{settings},{rng.choice(['LiPF6', 'LiFSI'])},{rng.random():.5f}")
    return "\n".join(lines).encode()


def usage(pid: int) -> tuple[float, float]:
    """The core-seconds and the peak megabytes of a Linux process so far."""
    ticks = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    peak = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), int(peak) / 1e3


def measure(url: str, pid: int, rows: int) -> None:
    def call(label: str, path: str, body: bytes | None = None) -> bytes:
        started, (before, _) = time.perf_counter(), usage(pid)
        with OPENER.open(f"{url}/v1/studies{path}", body) as reply:
            answer: bytes = reply.read()
        seconds, (after, peak) = time.perf_counter() - started, usage(pid)
        cost = f"{seconds:.2f} s, {after - before:.2f} core-s, peak {peak:.0f} MB"
        print(f"{rows} rows, {label}: {cost}, reply {len(answer) / 1e6:.1f} MB")
        return answer

    name, starts = f"rows-{rows}", range(0, rows, LARGEST_SHEET)
    sheets = [table(min(LARGEST_SHEET, rows - start), start) for start in starts]
    study = {"name": name, "parameters": [*PARAMETERS, SALT], "outcomes": OUTCOMES}
    call("create", "", json.dumps(study).encode())
    for sheet in sheets:
        call("upload", f"/{name}/results", sheet)
    assert b'"added":0,' in call("upload again", f"/{name}/results", sheets[0])
    trials = call("trials.csv", f"/{name}/trials.csv")
    assert trials.count(b"\n") == rows + 1
    call("restore", f"/{name}-copy/import", call("export", f"/{name}/export"))

    pool = f"pool-{rows}"
    call("create", "", json.dumps(study | {"name": pool}).encode())
    lines = sheets[0].splitlines()
    settings = b"\n".join(line.rpartition(b",")[0] for line in lines)
    call("upload as candidates", f"/{pool}/candidates", settings)
    call("100 results", f"/{pool}/results", b"\n".join(lines[:101]))
    for label in ["first ask", "second ask"]:
        assert b'"predicted"' in call(label, f"/{pool}/ask", b"{}")


def number_or_text(cell: str) -> float | str:
    try:
        return float(cell)
    except ValueError:
        return cell


def parameter(name: str, values: list[Any]) -> dict[str, Any]:
    if isinstance(values[0], str):
        return {"name": name, "type": "categorical", "values": sorted(set(values))}
    return {"name": name, "type": "float", "min": min(values), "max": max(values)}


def check_published(url: str, file: Path) -> None:
    """Uploads the file's own bytes, and compares each value with Python's reading."""

    def call(path: str, body: bytes) -> Any:
        with OPENER.open(f"{url}/v1/studies{path}", body) as reply:
            return json.load(reply)

    lines = file.read_text("utf-8-sig").splitlines()
    header, *cells = csv.reader(lines, delimiter="\t" if file.suffix == ".tsv" else ",")
    rows = [dict(zip(header, map(number_or_text, row), strict=True)) for row in cells]
    first, split = PUBLISHED[file.name]
    inputs, outputs = header[first:split], header[split:]
    study = {
        "name": file.name,
        "parameters": [parameter(name, [row[name] for row in rows]) for name in inputs],
        "outcomes": [{"name": outputs[0], "goal": "maximize"}]
        + [{"name": name} for name in outputs[1:]],
    }
    call("", json.dumps(study).encode())
    reply = call(f"/{file.name}/results", file.read_bytes())
    stored = [trial["params"] | trial["outcomes"] for trial in reply["trials"]]
    assert stored == [{name: row[name] for name in header[first:]} for row in rows]
    assert call(f"/{file.name}/results", file.read_bytes())["added"] == 0
    assert call(f"/{file.name}/ask", b"{}")["trials"][0]["predicted"]
    print(f"{file.name}: {len(rows)} rows match; warnings: {reply.get('warnings', [])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("executable")
    parser.add_argument("rows", type=int, nargs="*")
    parser.add_argument("--data", type=Path, help="a folder of the published tables")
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
                    measure(url, server.pid, rows)
                for name in PUBLISHED if options.data else ():
                    check_published(url, options.data / name)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
