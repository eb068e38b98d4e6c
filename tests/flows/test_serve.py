"""A real `liftgate serve`, and runs that meet each other, a kill or a full disk."""

import json
import os
import random
import re
import resource
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest
from samples import (
    STRONG,
    command,
    free_port,
    from_counts,
    is_listening,
    scored,
    stored,
    wait_for,
    write,
    write_csv,
)
from servers import prefect_server

from liftgate.history.stored import read_result

pytestmark = pytest.mark.integration

LIFTGATE = [sys.executable, "-m", "liftgate"]


@pytest.fixture(autouse=True)
def fresh_home(tmp_path, monkeypatch):
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "home"))


def kept(out="liftgate-out"):
    return [read_result(path) for path in sorted(Path(out).glob("runs/*/[0-9]*/result.json"))]


def survivors(home):
    """Processes that were started with this test's Prefect home, however they were since orphaned."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and process.environ().get("PREFECT_HOME") == home:
                found.append(process)
    return found


@contextmanager
def serving(*arguments, stop=signal.SIGTERM):
    with (
        Path("serve.log").open("w") as log,
        subprocess.Popen([*LIFTGATE, "serve", *arguments], stdout=log, stderr=log) as process,
    ):
        try:
            wait_for(lambda: "Ctrl-C" in Path("serve.log").read_text() or process.poll() is not None)
            yield process
            process.send_signal(stop)
            assert process.wait(90) == 0
            wait_for(lambda: not survivors(os.environ["PREFECT_HOME"]), 10)
            assert "Traceback" not in Path("serve.log").read_text()
        finally:
            print(Path("serve.log").read_text())
            for child in (
                psutil.Process(process.pid).children(recursive=True) if process.poll() is None else ()
            ):
                child.kill()
            process.kill()


def test_serve_fires_on_schedule_outlives_broken_runs_and_restarts(smtp):
    mailbox = smtp()
    write(
        'name = "Churn"\nsource = "churn.csv"\nout = "churn"\ninterval = "10s"\nemail = "ann@example.test"\n',
        "a.toml",
    )
    write(
        'name = "Fraud"\nsource = "churn.csv"\nout = "fraud"\ncron = "0 7 29 2 *"\ntimezone = "Asia/Tokyo"\n',
        "b.toml",
    )
    with serving("--config", "a.toml", "--config", "b.toml"):
        address, password = re.search(
            r"UI is at (\S+)\. Its password is in (.+)", Path("serve.log").read_text()
        ).groups()
        with httpx.Client(base_url=address, trust_env=False, follow_redirects=True) as client:
            assert "<html" in client.get("/", headers={"Accept": "text/html"}).text
            assert client.post("/api/deployments/filter").status_code == 401
            login = tuple(Path(password).read_text().strip().split(":"))
            schedules = [
                d["schedules"][0]["schedule"]
                for d in client.post("/api/deployments/filter", auth=login).json()
            ]
        assert [(s.get("interval"), s["timezone"]) for s in schedules] == [(10, "UTC"), (None, "Asia/Tokyo")]
        assert Path(password).stat().st_mode & 0o077 == 0
        wait_for(lambda: mailbox.messages)
        write_csv(scored(), "churn.csv")
        wait_for(lambda: any("PASS" in message["Subject"] for message in mailbox.messages))
    assert not is_listening(httpx.URL(address).port)
    verdicts = [result.verdict for result in kept("churn")]
    # On a slow machine the stop finds a run still going, which is then kept as an error.
    assert (verdicts[0], "pass" in verdicts, kept("fraud")) == ("error", True, [])

    with serving("--config", "a.toml", stop=signal.SIGINT):
        wait_for(lambda: len(kept("churn")) > len(verdicts))
    assert kept("churn")[len(verdicts)].history.unchanged_since


def test_runs_of_one_model_never_overlap_and_a_killed_or_stuck_one_is_reported(smtp):
    mailbox = smtp()
    os.mkfifo("feed")
    write(
        'source = "feed"\ninterval = "8s"\ntime_limit = "25s"\nemail = "ann@example.test"\n', "liftgate.toml"
    )

    def holders():
        lock = str(Path("liftgate-out/.scheduled.lock").resolve())
        found = []
        for child in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.Error):
                found += [child for file in child.open_files() if file.path == lock]
        return found

    with serving() as process:
        wait_for(lambda: mailbox.messages)
        time.sleep(2)
        assert [result.summary[:30] for result in kept()] == ["The run was given up after 25s"]
        wait_for(lambda: "did not finish" in stored()["summary"] and holders())[0].kill()
        wait_for(lambda: len(mailbox.messages) > 1)
    assert "was killed" in mailbox.messages[1].get_body(("plain",)).get_content()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["p.csv"], "needs one schedule"),
        (["p.csv", "--cron", "daily"], "not a cron schedule"),
        (["p.csv", "--interval", "1d", "--timezone", "Mars"], "time zone"),
        (["--interval", "1d"], "set source"),
        (["p.csv", "--interval", "1d", "--notify", "json://127.0.0.1/token"], "holds a secret"),
        (["--config", "a.toml", "--config", "b.toml"], "Two models have the out"),
    ],
)
def test_serve_refuses_what_cannot_be_served(cli, arguments, message):
    for name in "ab":
        write(f'source = "{name}.csv"\ninterval = "1d"\n', f"{name}.toml")
    handler = signal.getsignal(signal.SIGTERM)
    outcome = cli("serve", *arguments)
    signal.signal(signal.SIGTERM, handler)
    assert (outcome.code, message in outcome.err) == (2, True)


def test_eight_first_runs_at_once_all_finish_and_are_all_kept():
    sources = [write_csv(scored(1000 + place), f"{place}.csv") for place in range(8)]
    runs = [
        subprocess.Popen([*LIFTGATE, "run", source, "--name", "Churn"], stdout=subprocess.DEVNULL)
        for source in sources
    ]
    assert [run.wait(600) for run in runs] == [0] * 8
    assert sorted(result.rows for result in kept()) == list(range(1000, 1008))
    assert f"{stored()['rows']:,} rows" in Path("liftgate-out/summary.md").read_text("utf-8")


# Dies at its nth flush or rename, which are the moments at which a file could be left torn.
KILLED_AT = """
import os, sys
from liftgate.cli import main
left = int(sys.argv.pop())
def counted(call):
    def wrapper(*arguments, **keywords):
        global left
        left -= 1
        if not left:
            os.kill(os.getpid(), 9)
        return call(*arguments, **keywords)
    return wrapper
os.fsync, os.replace, os.rename = map(counted, (os.fsync, os.replace, os.rename))
main()
"""


def test_after_a_kill_every_stored_result_opens_and_the_next_run_works():
    source = write_csv(from_counts(*STRONG))
    assert command("run", source).returncode == 0
    # The last 17 are the verdict's files and the history's.
    for point in [*random.Random(0).sample(range(25, 41), 4), 41]:
        killed = subprocess.run(
            [sys.executable, "-c", KILLED_AT, "run", source, str(point)], capture_output=True
        )
        assert killed.returncode == -signal.SIGKILL
        assert stored()["verdict"] in ("error", "pass")
        assert len(kept()) == 1
    assert command("run", source).returncode == 0
    assert [result.history.earlier_runs for result in kept()] == [0, 1]
    assert not list(Path("liftgate-out").glob(".*.tmp"))


@pytest.mark.parametrize(
    ("room", "message"), [(4000, "Cannot write to liftgate-out"), (200_000, "Prefect's home")]
)
def test_a_disk_without_room_gets_a_clear_message(room, message):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert command("check", write_csv(from_counts(*STRONG))).returncode == 0
    done = command(
        "run", "predictions.csv", preexec_fn=limit, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    )
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (4, True, False)
    assert not Path("liftgate-out/result.json").exists() or stored()["verdict"] == "error"


WATCHED = """
import atexit, json, sys
from liftgate.cli import main
seen = set()
def watch(event, details):
    if event == "socket.connect":
        seen.add(details[1][:2] if isinstance(details[1], tuple) else (details[1], None))
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        seen.add((details[0] if isinstance(details[0], str) else details[0].decode(), None))
sys.addaudithook(watch)
atexit.register(lambda: print(json.dumps(list(seen))))
main()
"""


def test_a_run_connects_only_to_its_own_server_and_to_what_is_configured(smtp):
    smtp()
    env = {name: value for name, value in os.environ.items() if not re.search("^CI$|TRACK|ANALYTICS", name)}
    line = [sys.executable, "-c", WATCHED, "run", write_csv(scored()), "--email", "ann@example.test"]
    done = subprocess.run(line, env=env, capture_output=True, text=True, timeout=300)
    hosts, ports = map(set, zip(*json.loads(done.stdout.splitlines()[-1]), strict=True))
    assert (done.returncode, hosts) == (0, {"127.0.0.1"})
    assert len(ports - {None, int(os.environ["LIFTGATE_SMTP_PORT"])}) == 1


def test_serve_waits_out_an_outage_of_prefect_and_says_so(smtp, monkeypatch, tmp_path):
    mailbox, port = smtp(), free_port()

    def subjects():
        return [message["Subject"].removeprefix("[liftgate] ") for message in mailbox.messages]

    monkeypatch.setenv("PREFECT_API_URL", f"http://127.0.0.1:{port}/api")
    # With its usual retries, the runner takes minutes to give up.
    monkeypatch.setenv("PREFECT_CLIENT_MAX_RETRIES", "0")
    write(
        f'name = "Churn"\nsource = "{write_csv(scored())}"\ninterval = "12s"\nemail = "a@b.test"',
        "liftgate.toml",
    )
    with ExitStack() as servers:
        servers.enter_context(prefect_server(port, tmp_path / "server"))
        with serving():
            servers.close()
            wait_for(lambda: "Churn: runs are on hold" in subjects())
            servers.enter_context(prefect_server(port, tmp_path / "server"))
            wait_for(lambda: "Churn: runs have resumed" in subjects() and subjects()[-1].startswith("PASS"))
