"""Tests the files in this folder without a Docker engine or an image registry.

Run it as root on Debian, with cargo, buildah, debootstrap, dnsmasq, haproxy, ip,
PostgreSQL, docker-compose, kubernetes-validate and systemd-analyze. Once the stand-in
for the Rust image is made, all of it runs in private namespaces, with no network.
"""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
HOSTS = {
    "dns": "10.0.0.1",
    "postgres": "10.0.0.2",
    "replica-1": "10.0.0.3",
    "replica-2": "10.0.0.4",
}
PASSWORD = "p@ss/w:rd#%"
STUDY = {
    "name": "s",
    "parameters": [{"name": "x", "type": "float", "min": 0, "max": 1}],
    "outcomes": [{"name": "y", "goal": "minimize"}],
}


def run(*command: str | Path, **options: Any) -> str:
    return subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout.strip()


def start(*command: str | Path, **options: Any) -> Path:
    """Runs a server until the namespace ends, and gives the file of its output."""
    with tempfile.NamedTemporaryFile(delete=False) as log:
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **options
        )
    return Path(log.name)


def wait_for(text: str, log: Path) -> str:
    deadline = time.monotonic() + 300
    while text not in (said := log.read_text()):
        assert time.monotonic() < deadline and "error: " not in said, said
        time.sleep(0.1)
    return said


def call(path: str, token: str, body: Any = None) -> Any:
    """Retries as a worker should, with the same key."""
    headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": str(uuid.uuid4())}
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(
        f"http://127.0.0.1:8080/v1/studies{path}", data, headers
    )
    for _ in range(100):
        try:
            return json.load(
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                    request
                )
            )
        except urllib.error.HTTPError as error:
            if error.code < 502:
                return error.code
        except OSError:
            pass
        time.sleep(0.2)
    raise TimeoutError(path)


def experiment(token: str, count: int) -> None:
    for _ in range(count):
        trial = call("/s/ask", token, {})["trials"][0]
        call(
            "/s/tell",
            token,
            {
                "trial": trial["id"],
                "outcomes": {"y": (trial["params"]["x"] - 0.3) ** 2},
            },
        )


def servers(matches: Callable[[str], bool]) -> list[Path]:
    """The /proc folders of this namespace's servers whose environment matches."""
    named = (
        path.parent
        for path in Path("/proc").glob("[0-9]*/comm")
        if path.read_text() == "asktell\n"
    )
    return [process for process in named if matches((process / "environ").read_text())]


class Images:
    def __init__(self, folder: Path) -> None:
        self.buildah: list[str | Path] = ["buildah", "--storage-driver=vfs"]
        self.buildah += ["--root", folder / "storage", "--runroot", folder / "run"]

    def build(self, stand_in: Path, prebuilt: Path | None) -> None:
        """The stand-in borrows this machine's toolchain, crates and build cache."""
        toolchain = run("rustc", "--print", "sysroot")
        crates = os.environ.get("CARGO_HOME", str(Path.home() / ".cargo"))
        settings = {
            name: value
            for name, value in os.environ.items()
            if name.startswith(("CARGO_", "RUSTC_"))
        }
        settings |= {
            "PATH": f"{toolchain}/bin:/usr/bin",
            "CARGO_HOME": crates,
            "CARGO_NET_OFFLINE": "true",
        }
        settings["CARGO_TARGET_DIR"] = "/src/target"
        container = run(*self.buildah, "from", "scratch")
        run(*self.buildah, "add", "--quiet", container, stand_in, "/")
        run(
            *self.buildah,
            "config",
            *(f"--env={name}={value}" for name, value in settings.items()),
            container,
        )
        run(*self.buildah, "commit", "--quiet", "--rm", container, "stand-in")
        (HERE.parent / "target").mkdir(exist_ok=True)
        volumes = [
            f"{toolchain}:{toolchain}:ro",
            f"{crates}:{crates}",
            f"{HERE.parent}/target:/src/target",
        ]
        if prebuilt:
            volumes[0] = "/bin/true:/usr/bin/cargo:ro"
            volumes[2] = f"{prebuilt.resolve()}:/src/target/release/asktell:ro"
        build = "build --isolation=chroot --pull-never --format=docker"
        build += " --build-arg=BUILDER=localhost/stand-in"
        options = [*build.split(), *(f"--volume={volume}" for volume in volumes)]
        run(
            *self.buildah,
            *options,
            "--file=docker/Dockerfile",
            "--tag=asktell",
            ".",
            cwd=HERE.parent,
        )
        print(
            "image built:",
            run(*self.buildah, "images", "--format={{.Size}}", "asktell"),
        )

    def container(self, environment: dict[str, str]) -> list[str | Path]:
        """What to put before a command to run it in a new container."""
        name = run(*self.buildah, "from", "--pull-never", "localhost/asktell")
        settings = [f"--env={name}={value}" for name, value in environment.items()]
        return [
            *self.buildah,
            "run",
            "--isolation=chroot",
            "--cap-drop=all",
            *settings,
            name,
            "--",
        ]

    def config(self) -> dict[str, Any]:
        return json.loads(run(*self.buildah, "inspect", "--type=image", "asktell"))[
            "Docker"
        ]["config"]


def check_single_container(images: Images) -> None:
    inside, config = images.container({}), images.config()
    health = config["Healthcheck"]["Test"][1:]
    assert (
        subprocess.run([*inside, *health], capture_output=True, check=False).returncode
        != 0
    )
    serve = [*inside, *config["Entrypoint"], *config["Cmd"]]
    (token,) = re.findall(r"asktell_[0-9a-f]{64}", wait_for("listening", start(*serve)))
    assert run(*inside, *health) == "ok"
    assert call("", "wrong") == 401
    call("", token, STUDY)
    experiment(token, 8)
    run(*inside, "asktell", "backup", "copy.db")
    (process,) = servers(lambda _: True)
    assert "Uid:\t10001" in (process / "status").read_text()
    os.kill(int(process.name), signal.SIGKILL)
    log = start(*serve)
    assert "shown only once" not in wait_for("listening", log)
    assert call("/s", token)["states"] == {"completed": 8}
    os.kill(int(servers(lambda _: True)[0].name), signal.SIGTERM)
    wait_for("stopping", log)
    print("one container: non-root, healthy, closed, and whole after kill -9")


def compose_services() -> dict[str, Any]:
    command = [
        "docker-compose",
        "--env-file=/dev/null",
        "--file",
        str(HERE / "compose.yaml"),
        "config",
    ]
    unset = subprocess.run(
        command,
        env=os.environ | {"POSTGRES_PASSWORD": ""},
        capture_output=True,
        check=False,
    )
    assert b"choose a password" in unset.stderr
    config = run(
        *command, "--format=json", env=os.environ | {"POSTGRES_PASSWORD": PASSWORD}
    )
    services = json.loads(config)["services"]
    assert [name for name, service in services.items() if service.get("ports")] == [
        "proxy"
    ]
    return services


def start_postgres(service: dict[str, Any]) -> None:
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    folder = Path(tempfile.mkdtemp())
    shutil.chown(folder, "nobody")
    user, password = (
        service["environment"][f"POSTGRES_{name}"] for name in ["USER", "PASSWORD"]
    )
    (folder / "password").write_text(password)
    options: dict[str, Any] = {"user": "nobody", "cwd": folder}
    run(
        programs / "initdb",
        "data",
        f"--username={user}",
        "--auth=scram-sha-256",
        "--pwfile=password",
        **options,
    )
    with (folder / "data/pg_hba.conf").open("a") as rules:
        rules.write("host all all all scram-sha-256\n")
    server = start(
        programs / "postgres",
        "-D",
        "data",
        "-k",
        "",
        "-h",
        f"{HOSTS['postgres']},127.0.0.1",
        **options,
    )
    wait_for("ready to accept", server)
    run(*service["healthcheck"]["test"][1:])
    run(
        programs / "createdb",
        "--host=postgres",
        f"--username={user}",
        user,
        env={"PGPASSWORD": password},
    )


def check_topology(images: Images) -> None:
    """The compose file's services, with its settings and host names."""
    services = compose_services()
    start_postgres(services["postgres"])
    logs = []
    for name in ["replica-1", "replica-2"]:
        inside = images.container(
            services[name]["environment"] | {"ASKTELL_LISTEN": f"{HOSTS[name]}:8080"}
        )
        logs.append(start(*inside, "asktell", "serve", "--log=debug,sqlx=error"))
    (token,) = re.findall(
        r"asktell_[0-9a-f]{64}", "".join(wait_for("listening", log) for log in logs)
    )
    proxy = os.environ | services["proxy"]["environment"] | {"LISTEN": "127.0.0.1:8080"}
    start("haproxy", "-db", "-f", HERE / "haproxy.cfg", env=proxy)
    call("", token, STUDY)
    worker = run(*inside, "asktell", "token", "create", "robot")
    experiment(worker, 15)
    assert all(
        "/v1/studies/s/" in log.read_text() and PASSWORD not in log.read_text()
        for log in logs
    )
    (victim,) = servers(lambda environment: HOSTS["replica-1"] in environment)
    os.kill(int(victim.name), signal.SIGKILL)
    experiment(worker, 15)
    assert call("/s", token)["states"] == {"completed": 30}
    print("compose: two replicas shared the work, and killing one lost nothing")


def check_manifests(folder: Path) -> None:
    print(run("kubernetes-validate", "--strict", HERE / "kubernetes.yaml"))
    unit = folder / "asktell.service"
    # The check wants an executable that is there.
    installed = "/bin/true"
    unit.write_text(
        (HERE / unit.name).read_text().replace("/usr/local/bin/asktell", installed)
    )
    assert run("systemd-analyze", "verify", unit, stderr=subprocess.STDOUT) == ""
    print("the systemd unit is valid")


def make_network(folder: Path) -> None:
    run("ip", "link", "set", "lo", "up")
    for address in HOSTS.values():
        run("ip", "address", "add", f"{address}/32", "dev", "lo")
    (folder / "resolv.conf").write_text(f"nameserver {HOSTS['dns']}\n")
    run("mount", "--bind", folder / "resolv.conf", "/etc/resolv.conf")
    records = [f"--host-record={name},{address}" for name, address in HOSTS.items()]
    wait_for(
        "started",
        start(
            "dnsmasq",
            "--no-daemon",
            "--conf-file=/dev/null",
            "--no-resolv",
            "--local=//",
            *records,
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "stand_in",
        type=Path,
        help="a folder for the stand-in, which is made if it is not there",
    )
    parser.add_argument(
        "--prebuilt", type=Path, help="an executable to pack, in place of running cargo"
    )
    arguments = parser.parse_args()
    stand_in = arguments.stand_in.resolve()
    if os.getpid() != 1:
        if not stand_in.exists():
            run(
                "debootstrap",
                "--variant=minbase",
                "--include=ca-certificates,gcc,libc6-dev",
                "bookworm",
                stand_in,
            )
        run("cargo", "fetch", "--locked", cwd=HERE)
        with tempfile.TemporaryDirectory() as scratch:
            os.chmod(scratch, 0o755)
            unshare = [
                "unshare",
                "--net",
                "--mount",
                "--pid",
                "--kill-child",
                "--mount-proc",
            ]
            command = [*unshare, sys.executable, *sys.argv]
            sys.exit(subprocess.call(command, env=os.environ | {"TMPDIR": scratch}))
    folder = Path(tempfile.gettempdir())
    make_network(folder)
    images = Images(folder)
    images.build(stand_in, arguments.prebuilt)
    check_single_container(images)
    check_topology(images)
    check_manifests(folder)


if __name__ == "__main__":
    main()
