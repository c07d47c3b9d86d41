"""Users' text stays text: in the environment, in the plan and in reports. These run the kit's sh on the host."""

import dataclasses
import hmac
import json
import subprocess
from importlib import resources

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gridwire.compiler.guest import Guest, GuestFile, GuestProperty
from gridwire.errors import GridwireError
from gridwire.guest.protocol import operation_request
from gridwire.manifests.guestconfig import guest_files

KIT = resources.files("gridwire.guest")
BARE = Guest(
    kind="kit",
    delivery="disk",
    application="lab",
    instance="a.0",
    index=0,
    hostname="a-0",
    management_mac="02:00:00:00:00:01",
    terminals=(),
    forwards=(),
    mounts=(),
    properties=(),
    files=(),
    node_parts={},
    roles={},
    post_start={},
    operations={},
    watches={},
    readiness=None,
    authorized_keys=(),
    bandwidth=0,
    egress=False,
    token="",
)
texts = st.text(st.sampled_from("'\"$()`\\\n;#% é\x81雪") | st.characters(codec="utf-8", min_codepoint=1))


def files(**changes):
    return guest_files(dataclasses.replace(BARE, **changes), "r1")


def sh(script, *arguments):
    return subprocess.run(["dash", "-c", script, "sh", *arguments], capture_output=True, check=True).stdout


@pytest.fixture(scope="module")
def excerpt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kit")
    script = f'. "{KIT}/state.sh"; current="{KIT}" private="{folder}"; excerpt "$private/log" "$1" 100'

    def read(output, secret="", limit=1000):
        masks = files(properties=(GuestProperty("p", secret, secret=True),))[1]["masks"]
        (folder / "masks").write_bytes(masks.encode())
        (folder / "log").write_bytes(output)
        return json.loads(f'"{sh(script, str(limit)).decode()}"')

    return read


@given(texts, st.booleans())
def test_a_property_arrives_byte_for_byte(text, secret):
    environment = files(properties=(GuestProperty("p", text, secret),))[secret]["environment"]
    assert sh(f"{environment}printenv p") == f"{text}\n".encode()


@pytest.mark.parametrize("name", ["PATH", "IFS", "OPTIND", "LD_PRELOAD", "GRIDWIRE_INSTANCE"])
def test_a_property_that_would_steer_the_shell_gets_a_prefix(name):
    environment = files(properties=(GuestProperty(name, "x", secret=False),))[0]["environment"]
    assert sh(f"{environment}printenv GRIDWIRE_PROPERTY_{name} GRIDWIRE_INSTANCE") == b"x\na.0\n"


@pytest.mark.parametrize("text", ["雪" * 50_000, "a\0b"], ids=["long", "null"])
def test_a_value_that_no_variable_can_hold_becomes_a_file(text):
    config, _ = files(properties=(GuestProperty("p", text, secret=False),))
    assert config["property.p"] == text
    assert sh(f"{config['environment']}printenv GRIDWIRE_FILE_p") == b"/run/gridwire/current/property.p\n"


@given(texts)
def test_a_path_stays_one_word_in_the_plan(text):
    plan = files(files=(GuestFile(f"/{text}", "", None, None, secret=False),))[0]["plan"]
    assert sh(f'{plan}show() {{ printf %s "$2"; }}; each_file show') == f"/{text}".encode()


def test_no_secret_is_in_the_config_map():
    config, secret = files(
        properties=(GuestProperty("p", "sesame-1", secret=True),),
        files=(
            GuestFile("/a", "sesame-2", None, None, secret=True),
            GuestFile("/b", None, None, None, False),
        ),
        token="sesame-3",
    )
    assert "sesame" not in json.dumps(config)
    assert all(f"sesame-{number}" in json.dumps(secret) for number in (1, 2, 3))
    assert files()[1] == {}


@given(st.binary() | texts.map(str.encode), st.integers(1, 50))
@example(b"\xed\xa0\x80 \xf4\x90\x80\x80 \xe0\x80\x80 \xc3", 50)
def test_any_output_makes_a_bounded_json_string(excerpt, output, limit):
    assert len(excerpt(output, limit=limit).encode()) <= limit


def test_a_reader_that_is_halfway_through_the_report_gets_the_whole_of_it(tmp_path):
    script = f"""
        . "{KIT}/state.sh"; run=$1 ready=true failed=false revision=first
        report
        exec <"$run/status"
        dd bs=30 count=1 2>/dev/null
        ready=false revision=second message=stopping
        report
        cat
    """
    assert json.loads(sh(script, tmp_path))["revision"] == "first"
    assert json.loads((tmp_path / "status").read_text())["revision"] == "second"


def test_readable_output_is_kept(excerpt):
    assert excerpt('a "b"\\\té雪🙂\nlast\n'.encode()) == 'a "b"\\\té雪🙂\nlast'


@pytest.mark.parametrize(
    ("output", "secret", "limit", "shown"),
    [
        (b"bad a.*[\\b, a.*[\\b!", "a.*[\\b", 99, "bad ***, ***!"),
        (b"bad sesame!", "sesame\n", 4, "!"),
        (b"key:\n  line-two", "line-one\r\nline-two", 99, "key:\n  ***"),
    ],
)
def test_secrets_are_masked_also_where_the_output_is_cut(excerpt, output, secret, limit, shown):
    assert excerpt(output, secret, limit) == shown


@pytest.mark.parametrize("token", ["k", "6\\" * 32, "long" * 30])
def test_the_kit_and_its_client_compute_the_same_proof(tmp_path, token):
    (tmp_path / "token").write_text(token)
    proof = sh(f'. "{KIT}/operations.sh"; hmac "$1" "1.2 backup"', tmp_path / "token").decode().strip()
    assert proof == hmac.new(token.encode(), b"1.2 backup", "sha256").hexdigest()
    assert operation_request(token, "backup", "1.2\n")[1] == {"Authorization": f"Gridwire 1.2 {proof}"}


def test_a_malformed_challenge_is_refused():
    with pytest.raises(GridwireError, match="challenge"):
        operation_request("k", "backup", "1\r\nHost: elsewhere")
