"""A secret, wherever it is put by mistake, reaches no file, no log and none of Prefect's records."""

import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from samples import assert_is_not_kept, free_port, scored, write, write_csv
from servers import web_server

from liftgate import InputError
from liftgate.schemas.declare import flag
from liftgate.schemas.options import Settings

SECRET = "Zq7hunterXk2"
OPTIONS = [
    name for name, field in Settings.model_fields.items() if (field.json_schema_extra or {}).get("value")
]


@pytest.mark.usefixtures("one_prefect", "no_pauses")
@pytest.mark.parametrize("name", OPTIONS)
def test_a_secret_url_in_any_option(cli, name):
    url = f"json://{SECRET}:{SECRET}@127.0.0.1:{free_port()}/{SECRET}?key={SECRET}"
    line = [url] if name == "source" else [write_csv(scored(100)), flag(name), url]
    # With someone to tell, even a run whose options are wrong becomes a flow run.
    outcome = cli("check" if "mlflow" in name else "run", *line, "--email", "ann@example.test", "--verbose")
    assert_is_not_kept(SECRET, outcome)
    assert not [path for path in Path().rglob("*") if SECRET in path.name]


@pytest.mark.parametrize(
    "name",
    sorted(set(OPTIONS) - {"source", "labels", "champion", "reference", "model", "name", "out", "missing"}),
)
def test_a_stored_error_quotes_no_value_of_an_option(cli, name):
    outcome = cli("check", write_csv(scored(100)), flag(name), SECRET)
    assert SECRET not in json.dumps(outcome.result)


@st.composite
def addresses(draw):
    """A loopback address, with a secret in some of its parts and the mistakes that people make around it."""
    mess = st.sampled_from(["", "", " ", "@", "/", "?", "#", "&", ":", ";", "%20", " two words ", "="])

    def secret():
        return draw(mess) + SECRET + draw(mess)

    scheme = draw(st.sampled_from(["http", "postgresql", "mysql+pymysql", "json"]))
    user = draw(st.sampled_from(["", f"{secret()}@", f"me:{secret()}@"]))
    path = draw(
        st.sampled_from(
            ["/ml", "/my file.csv", *[f"/{SECRET}/p.csv", f"/hook/{SECRET}"] * (scheme in ("http", "json"))]
        )
    )
    query = draw(
        st.sampled_from(
            ["", f"?sig={secret()}", f"?to=a b&sig={secret()}", f"#{secret()}", f";pwd={secret()}"]
        )
    )
    return f"{scheme}{draw(st.sampled_from(['://', '://', ':/']))}{user}127.0.0.1:1{path}{query}"


@pytest.mark.filterwarnings("ignore")
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(address=addresses(), place=st.sampled_from(["source", "query", "labels", "extra", "toml"]))
def test_a_secret_in_any_part_of_an_address(cli, monkeypatch, address, place):
    def refuse(host, *_, **__):
        raise OSError(f"cannot look up {host}")

    # A mistyped password can read as a host's name, which must not be looked up.
    monkeypatch.setattr("socket.getaddrinfo", refuse)
    source = write_csv(scored(100))
    line = {
        "source": [address],
        "query": [address, "--query", "select 1"],
        "labels": [source, "--labels", address, "--id", "y_score"],
        "extra": [source, address],
        "toml": [
            "--config",
            write(f"source = {json.dumps(address)}\nemail = {json.dumps(address)}", "c.toml"),
        ],
    }[place]
    outcome = cli("check", *line, "--verbose")
    assert outcome.code in (2, 4)
    assert_is_not_kept(SECRET, outcome)


@pytest.mark.parametrize(
    "text",
    [
        f'[[smtp]]\npass = "{SECRET}"',
        f'[smtp]\npass = "{SECRET}"',
        f'[smtp]\nport = "{SECRET}"',
        f'[smtp]\nhost = "smtp://me:{SECRET}@127.0.0.1"',
        f'email = ["https://127.0.0.1/services/{SECRET}"]',
        f'notify = [["{SECRET}"]]',
        f"notify = json://127.0.0.1/{SECRET}",
        f'"json://127.0.0.1/{SECRET}" = 1',
        f'rules = [{{metric = "json://127.0.0.1/{SECRET}", min = 1}}]',
    ],
)
def test_a_secret_in_a_wrong_configuration(cli, text):
    write(f'source = "{write_csv(scored(100))}"\n{text}', "liftgate.toml")
    outcome = cli("check", "--verbose")
    assert outcome.code == 2
    assert_is_not_kept(SECRET, outcome)


@pytest.mark.integration
def test_a_second_url_after_notify(cli):
    with web_server() as address:
        urls = [f"{address}/services/{SECRET}{place}" for place in (1, 2)]
        for line in ([write_csv(scored(100))], []):
            assert_is_not_kept(SECRET, cli("check", *line, "--notify", *urls))


def test_a_deployment_refuses_to_store_a_secret():
    from liftgate.flows import quality_gate

    with pytest.raises(InputError, match="holds a secret"):
        quality_gate.to_deployment("churn", parameters={"source": f"postgresql://me:{SECRET}@127.0.0.1/ml"})


@pytest.mark.parametrize(
    ("address", "public"),
    [
        ("postgresql://me:p@ss/w0rd@db:5432/x", "postgresql://***@db:5432/x"),
        ("postgresql://me:${SECRET}@db/x", "postgresql://me:${SECRET}@db/x"),
        ("mssql:///?odbc_connect=PWD%3Dx", "mssql:///?***"),
        ("https://host/p.csv?token", "https://host/p.csv?***"),
        ("https://host/d/key/p.csv", "https://host/***/p.csv"),
        ("slack://A/B/C", "slack://***"),
        ("host=db password=x", "***"),
        *(
            (same, same)
            for same in ("s3://m/day={day}/*.csv", r"C:\my data\p.csv", "models:/churn@live", "${URL}")
        ),
    ],
)
def test_what_is_shown_of_an_address(address, public):
    from liftgate.addresses import shown

    assert shown(address) == public
