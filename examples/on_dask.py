"""Keeps a Dask cluster busy: each evaluation that ends is told, and a new one is asked for."""

from typing import Any

from branin import branin
from distributed import Client, as_completed
from plain import SPACE, call

SLOTS = 4


def main(cluster: Client) -> None:
    call("", {"name": "dask", **SPACE})
    running = as_completed()
    trial_ids: dict[Any, int] = {}

    def submit(count: int) -> None:
        # The lease frees these trials if this script dies.
        request = {"count": count, "lease_seconds": 3600}
        for trial in call("/dask/ask", request)["trials"]:
            future = cluster.submit(branin, **trial["params"], pure=False)
            trial_ids[future] = trial["id"]
            running.add(future)

    submit(SLOTS)
    for future in running:
        trial = trial_ids.pop(future)
        if future.status == "finished":
            call("/dask/tell", {"trial": trial, "outcomes": {"loss": future.result()}})
            submit(1)
        else:
            # The slot stays empty, so a broken function cannot fail for ever.
            note = repr(future.exception())
            call("/dask/tell", {"trial": trial, "state": "failed", "note": note})
    best = call("/dask/best")["trials"][0]
    print(best["params"], best["outcomes"])


if __name__ == "__main__":
    # Give your scheduler's address in place of these arguments.
    with Client(processes=False, dashboard_address=None) as local_cluster:
        main(local_cluster)
