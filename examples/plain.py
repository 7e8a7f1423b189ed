"""A worker that needs only Python's standard library, and that outlasts a restart of the server."""

import http.client
import json
import os
import time
import urllib.error
import urllib.request
import uuid
from typing import Any

from branin import branin

SERVER = os.environ.get("ASKTELL_SERVER", "http://127.0.0.1:8080")
TOKEN = os.environ.get("ASKTELL_TOKEN")
SPACE = {
    "parameters": [
        {"name": "x", "type": "float", "min": -5, "max": 10},
        {"name": "y", "type": "float", "min": 0, "max": 15},
    ],
    "outcomes": [{"name": "loss", "goal": "minimize"}],
    "max_trials": 25,
}


def call(path: str, body: Any = None) -> Any:
    """GETs the path, or POSTs the body to it. Retries share one key, so they take effect once."""
    headers = {"Content-Type": "application/json", "Idempotency-Key": str(uuid.uuid4())}
    if TOKEN:
        headers["Authorization"] = f"Bearer {TOKEN}"
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(f"{SERVER}/v1/studies{path}", data, headers)
    for pause in (1, 2, 4, 8, 16, 32):
        try:
            with urllib.request.urlopen(request, timeout=300) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            if error.code not in (429, 502, 503, 504):
                raise RuntimeError(error.read().decode()) from None
        except (OSError, http.client.HTTPException):
            pass
        time.sleep(pause)
    raise ConnectionError(f"no answer from {SERVER}")


if __name__ == "__main__":
    call("", {"name": "plain", **SPACE})
    while trials := call("/plain/ask", {"worker": "python"})["trials"]:
        loss = branin(**trials[0]["params"])
        call("/plain/tell", {"trial": trials[0]["id"], "outcomes": {"loss": loss}})
    best = call("/plain/best")["trials"][0]
    print(best["params"], best["outcomes"])
