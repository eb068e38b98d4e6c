"""The flow against real Prefect servers: the embedded one, and one that is configured."""

import asyncio
import http.server
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

import httpx
import pandas as pd
import pytest
from prefect import Flow, flow, get_client
from prefect.client.schemas.objects import FlowRun
from prefect.settings import get_current_settings
from prefect.states import Scheduled
from samples import (
    ENGINE_HEALTH,
    STRONG,
    command,
    free_port,
    from_counts,
    is_listening,
    stored,
    wait_for,
    write,
    write_csv,
)
from servers import prefect_server, web_server

import liftgate
from liftgate.flows import prefect_api, quality_gate

pytestmark = pytest.mark.integration


def query(sql, *values, home=None):
    with closing(sqlite3.connect(Path(home or os.environ["PREFECT_HOME"], "prefect.db"))) as database:
        return database.execute(sql, values).fetchall()


def last_run():
    [(run, state)] = query("select id, state_type from flow_run order by created desc limit 1")
    tasks = query("select name, state_type from task_run where flow_run_id = ? order by start_time", run)
    artifacts = query("select key, data from artifact where flow_run_id = ? and type = 'markdown'", run)
    return state, [(name.rpartition("-")[0], state) for name, state in tasks], artifacts


def test_engine_health_fails_the_flow_after_its_card_is_written():
    done = command("run", write_csv(from_counts(*ENGINE_HEALTH), "Engine health.csv"))
    assert done.returncode == 1
    assert "LR+ 1.228 (95% interval 1.193 to 1.266)" in done.stdout
    assert len((done.stdout + done.stderr).splitlines()) < 15
    assert "65.8%" in Path("liftgate-out/card.html").read_text("utf-8")
    state, tasks, [(key, markdown)] = last_run()
    assert state == "FAILED"
    judging = ["load", "validate", "evaluate", "metrics", "baselines", "monitor", "rules"]
    steps = [*judging, "compare", "render", "record", "notify", "publish"]
    assert tasks == [*((step, "COMPLETED") for step in steps), ("gate", "FAILED")]
    assert (key, "FAIL: Engine health" in markdown) == ("liftgate-engine-health", True)


def test_a_pass_completes_and_returns_its_result():
    assert isinstance(quality_gate, Flow)
    result = quality_gate(Path(write_csv(from_counts(*STRONG))), min_lr=3, out=Path("here"))
    assert (result.verdict, result.rules[0].threshold) == ("pass", 3)
    assert result.to_dict() == stored("here")
    assert last_run()[0] == "COMPLETED"


def test_inconclusive_fails_the_flow_too():
    state = quality_gate.with_options(name="renamed")(write_csv(from_counts(3, 1, 0, 2)), return_state=True)
    assert (state.is_failed(), stored()["verdict"]) == (True, "inconclusive")


def test_bad_rows_fail_the_flow_and_stay_out_of_prefects_records(cli):
    outcome = cli("run", write("label,score\n1,0.5\n0,jane@example.test\n"))
    assert (outcome.code, outcome.result["verdict"]) == (2, "error")
    assert "jane@example.test" in outcome.err
    state, tasks, [(_, markdown)] = last_run()
    assert (state, tasks[1], "is not a finite number" in markdown) == ("FAILED", ("validate", "FAILED"), True)
    kept = [*Path(os.environ["PREFECT_HOME"]).rglob("*"), *Path("liftgate-out").rglob("*")]
    assert not [path for path in kept if path.is_file() and b"jane@example" in path.read_bytes()]


@pytest.mark.parametrize(("cells", "deploys"), [(STRONG, True), (ENGINE_HEALTH, False)])
def test_as_a_subflow_it_stops_what_comes_after(cells, deploys):
    deployed = []

    @flow
    def release():
        quality_gate(write_csv(from_counts(*cells)))
        deployed.append(True)

    with prefect_api():
        state = release(return_state=True)
    assert bool(deployed) == state.is_completed() == deploys
    assert query("select parent_task_run_id is not null from flow_run order by created desc limit 1") == [
        (1,)
    ]


def test_the_embedded_server_is_closed_to_others():
    with prefect_api():
        url = httpx.URL(get_current_settings().api.url)
        answer = httpx.post(
            f"{url}/flow_runs/filter", headers={"Origin": "http://other.test"}, trust_env=False
        )
        assert (url.host, answer.status_code) == ("127.0.0.1", 401)
        assert "access-control-allow-origin" not in answer.headers
    assert not is_listening(url.port)
    assert get_current_settings().api.url is None


def test_the_embedded_server_dies_with_its_process():
    script = (
        "from liftgate.flows import prefect_api; from prefect.settings import get_current_settings as s\n"
        "with prefect_api(): print(s().api.url, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as process:
        port = httpx.URL(process.stdout.readline().strip()).port
        assert is_listening(port)
        process.kill()
    assert not is_listening(port)


@pytest.mark.parametrize("setting", ["PREFECT_API_URL", "PREFECT_HOME"])
def test_when_prefect_cannot_start_no_earlier_pass_is_left(cli, setting):
    assert cli("check", write_csv(from_counts(*STRONG))).code == 0
    broken = {
        "PREFECT_API_URL": f"http://me:hunter2@127.0.0.1:{free_port()}/api",
        "PREFECT_HOME": "predictions.csv/x",
    }
    done = command("run", "predictions.csv", env=os.environ | {setting: broken[setting]})
    assert (done.returncode, stored()["verdict"]) == (4, "error")
    assert setting in done.stderr
    assert not {"Traceback", "hunter2"} & set(
        f"{done.stderr} {stored()}".replace(":", " ").replace("@", " ").split()
    )


def test_a_configured_server_gets_the_run_and_the_deployment(tmp_path):
    port = free_port()
    api = f"http://127.0.0.1:{port}/api"
    with prefect_server(port, tmp_path / "server"):
        env = os.environ | {"PREFECT_API_URL": api, "PREFECT_HOME": str(tmp_path / "client")}
        assert command("run", write_csv(from_counts(*ENGINE_HEALTH)), env=env).returncode == 1
        [run] = httpx.post(f"{api}/flow_runs/filter", trust_env=False).json()
        assert run["state_name"] == "Failed"
        line = [sys.executable, "-m", "liftgate", "serve", "predictions.csv", "--interval", "10s"]
        with subprocess.Popen(line, env=env, stdout=subprocess.DEVNULL) as serve:
            try:
                wait_for(lambda: len(list(Path("liftgate-out").glob("runs/*/*-fail"))) > 1)
            finally:
                serve.terminate()
        [deployment] = httpx.post(f"{api}/deployments/filter", trust_env=False).json()
        assert (serve.returncode, deployment["paused"]) == (0, True)
        assert not (tmp_path / "client/prefect.db").exists()


def test_bad_options_raise_before_any_verdict():
    with pytest.raises(liftgate.InputError, match='Did you mean "min_lr"'):
        quality_gate(write_csv(from_counts(*STRONG)), min_lrr=3)
    assert stored()["verdict"] == "error"


def test_a_table_given_to_the_flow_is_refused_and_not_stored():
    table = {"label": [1, 0], "email": ["row@example.test", "b"]}
    with prefect_api():
        for given in ({"source": table}, {"labels": pd.DataFrame(table)}, {"y_true": table["email"]}):
            with pytest.raises(liftgate.InputError):
                quality_gate(**given)
            assert "row@example" not in str(stored())
    files = Path(os.environ["PREFECT_HOME"]).glob("prefect.db*")
    assert not [path for path in files if b"row@example" in path.read_bytes()]


@pytest.mark.usefixtures("no_pauses")
@pytest.mark.parametrize(("status", "faults", "code"), [(503, 2, 0), (503, 99, 4), (403, 1, 4)])
def test_a_source_that_fails_for_a_moment_is_asked_again(cli, status, faults, code):
    class Flaky(http.server.SimpleHTTPRequestHandler):
        left = faults

        def do_GET(self):
            Flaky.left -= 1
            return self.send_error(status) if Flaky.left >= 0 else super().do_GET()

    with web_server(Flaky) as address:
        assert cli("run", f"{address}/{write_csv(from_counts(*STRONG))}").code == code


def test_the_embedded_server_is_never_reached_through_a_proxy():
    asked = []

    class Proxy(http.server.BaseHTTPRequestHandler):
        def parse_request(self):
            asked.append(self.raw_requestline)
            return False

    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    with web_server(Proxy) as proxy:
        env |= {
            "HTTP_PROXY": proxy,
            "HTTPS_PROXY": proxy,
            "NO_PROXY": "localhost",
            "PREFECT_CLIENT_MAX_RETRIES": "0",
        }
        done = command("run", write_csv(from_counts(*STRONG)), env=env)
    assert (done.returncode, asked) == (0, [])
    assert last_run()[1][-1] == ("gate", "COMPLETED")


@pytest.mark.parametrize("revision", ["head", "-1"])
def test_another_programs_database_is_used_only_if_it_needs_no_migration(tmp_path, revision):
    env = os.environ | {"PREFECT_HOME": str(tmp_path)}
    for step in (["upgrade"], ["downgrade", "-r", revision])[: 1 + (revision != "head")]:
        line = [sys.executable, "-m", "prefect", "server", "database", *step, "-y"]
        subprocess.run(line, env=env, check=True, capture_output=True)
    before = query("select * from alembic_version", home=tmp_path)
    assert command("run", write_csv(from_counts(*STRONG)), env=env).returncode == 0
    assert query("select * from alembic_version", home=tmp_path) == before
    assert query("select count(*) from flow_run", home=tmp_path) == [(int(revision == "head"),)]


def test_every_task_is_recorded_by_a_slow_server_and_inside_an_event_loop(monkeypatch):
    from prefect.server.services import task_run_recorder

    record = task_run_recorder.record_bulk_task_run_events

    async def slowly(*arguments, **options):
        await asyncio.sleep(0.3)
        await record(*arguments, **options)

    async def as_in_a_notebook():
        quality_gate(write_csv(from_counts(*STRONG)))

    monkeypatch.setattr(task_run_recorder, "record_bulk_task_run_events", slowly)
    asyncio.run(as_in_a_notebook())
    assert [state for _, state in last_run()[1]] == ["COMPLETED"] * 13


def test_a_crash_between_tasks_is_an_error_that_people_hear_of(smtp, one_prefect, monkeypatch):
    def crash(*_):
        raise KeyError("a row's own value")

    mailbox = smtp()
    monkeypatch.setattr("liftgate.pipeline._assemble", crash)
    with pytest.raises(liftgate.RunError, match="broke with KeyError"):
        quality_gate(write_csv(from_counts(*STRONG)), email="ann@example.test")
    assert (stored()["verdict"], mailbox.messages[0]["Subject"]) == ("error", "[liftgate] ERROR: predictions")


def test_people_hear_when_prefect_cannot_start(smtp):
    mailbox = smtp()
    env = os.environ | {"PREFECT_API_URL": f"http://127.0.0.1:{free_port()}/api"}
    done = command("run", write_csv(from_counts(*STRONG)), "--email", "ann@example.test", env=env)
    assert (done.returncode, mailbox.messages[0]["Subject"]) == (4, "[liftgate] ERROR: predictions")


def scheduled(parameters, **environment):
    """Run a deployment's flow run as a worker does, in a process of its own."""
    with prefect_api(), get_client(sync_client=True) as client:
        deployment = quality_gate.to_deployment(
            "test", parameters=parameters, entrypoint_type="module_path"
        ).apply()
        run = client.create_flow_run_from_deployment(deployment)
        env = os.environ | get_current_settings().to_environment_variables(exclude_unset=True) | environment
        line = [sys.executable, "-m", "prefect.engine"]
        subprocess.run(line, env=env | {"PREFECT__FLOW_RUN_ID": str(run.id)}, capture_output=True, timeout=50)
        return client.read_flow_run(run.id).state


def test_a_console_that_cannot_print_the_name_changes_no_verdict():
    write(f'name = "解約モデル"\nsource = "{write_csv(from_counts(*STRONG))}"', "liftgate.toml")
    assert scheduled({}, PYTHONIOENCODING="cp1252").is_completed()


def test_a_deployment_takes_options_as_the_flow_does():
    assert scheduled({"source": write_csv(from_counts(*STRONG)), "min_lr": 3}).is_completed()
    assert stored()["rules"][0]["threshold"] == 3


def test_a_run_that_prefect_cannot_start_names_the_parameter():
    run = FlowRun(flow_id=uuid4(), deployment_id=uuid4(), parameters={"source": "p.csv", "min_lr": 3})
    quality_gate.on_crashed_hooks[0](quality_gate, run, None)
    assert 'no parameter "min_lr"' in stored()["summary"]


def test_a_query_that_no_signal_can_stop_is_given_up_and_mailed(smtp):
    mailbox = smtp()
    sqlite3.connect("log.db").close()
    endless = (
        "with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) label, 1 score from n"
    )
    options = {"query": endless, "time_limit": "2s", "email": "ann@example.test"}
    assert scheduled({"source": "sqlite:///log.db", "options": options}).is_failed()
    assert "given up after 2s" in mailbox.messages[0].get_body(("plain",)).get_content()
    assert last_run()[1][0] == ("load", "FAILED")


def test_every_overdue_run_is_dropped():
    from liftgate.flows.serve import drop_overdue

    with prefect_api(), get_client(sync_client=True) as client:
        deployment = quality_gate.to_deployment("overdue").apply()
        for days in range(1, 231):
            due = Scheduled(scheduled_time=datetime.now(UTC) - timedelta(days))
            client.create_flow_run_from_deployment(deployment, state=due)
        drop_overdue(deployment)
    assert query("select count(*) from flow_run where deployment_id = ?", str(deployment)) == [(0,)]
