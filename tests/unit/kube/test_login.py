"""Checks that the client finds the cluster and renews its credentials as kubectl does."""

import asyncio
import base64
import datetime
import json
import os
import pty
import ssl
import subprocess
import sys
from types import SimpleNamespace

import pytest
import yaml

from podium.kube.api import ApiError
from tests.unit.kube.servers import OBJECT, read, refusal, with_api

VERSION = "client.authentication.k8s.io/v1"
EXPIRED = {"expirationTimestamp": "2000-01-01T00:00:00Z"}


@pytest.fixture
def plugin(kubeconfig, tmp_path):
    """Returns a function that gives the kubeconfig a credential plugin.

    The plugin's nth run prints the nth status. It runs `code` first, which may change `status`.
    """

    def install(*statuses, code="", user=None, **settings):
        script = tmp_path / "plugin"
        script.write_text(
            f"#!{sys.executable}\nimport json, os, sys\n"
            f"with open({str(tmp_path / 'runs')!r}, 'a') as runs:\n"
            f"    status = {statuses!r}[runs.tell()]\n"
            "    runs.write('.')\n"
            f"{code}\n"
            f"print(json.dumps(dict(apiVersion={VERSION!r}, kind='ExecCredential', status=status)))\n"
        )
        script.chmod(0o755)
        kubeconfig({"exec": {"apiVersion": VERSION, "command": "./plugin", **settings}, **(user or {})})

    return install


async def read_twice(api):
    return await read(api), await read(api)


def test_a_plugins_prompt_is_shown_and_answered_while_the_output_is_piped(server, plugin):
    plugin({}, code="print('Code?', file=sys.stderr, flush=True); status['token'] = input()")
    server.answers = [refusal(403, "Forbidden")]
    keyboard, terminal = pty.openpty()
    command = [sys.executable, "-c", "from podium.cli.main import main; main()", "leaderboard", "main"]
    with subprocess.Popen(command, stdin=terminal, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stderr.readline() == b"Code?\n"
            os.write(keyboard, b"123456\n")
            assert b"Because Forbidden" in process.stderr.read()
        finally:
            os.close(keyboard)
            os.close(terminal)
    assert server.tokens == ["Bearer 123456"]


@pytest.mark.parametrize(
    ("status", "settings", "message"),
    [
        ({}, {"code": "sys.exit(3)"}, "failed with exit code 3"),
        ({}, {"command": "./absent", "installHint": "Install it."}, "cannot start: .* Install it."),
        ({"token": "a"}, {"interactiveMode": "Always"}, "needs a terminal"),
        ({"token": "a"}, {"code": "print('Welcome')"}, "no valid ExecCredential"),
        ({"token": "a"}, {"apiVersion": f"{VERSION}beta1"}, "no valid ExecCredential"),
        ({"token": "a", "expirationTimestamp": "soon"}, {}, "no valid ExecCredential"),
        ({"clientCertificateData": "a"}, {}, "no valid ExecCredential"),
        ({}, {}, "no valid ExecCredential"),
    ],
)
def test_no_request_is_sent_when_the_plugin_fails(server, plugin, monkeypatch, status, settings, message):
    monkeypatch.setattr(os, "isatty", lambda descriptor: False)
    plugin(status, **settings)
    with pytest.raises(ApiError, match=message):
        with_api(read)
    assert server.requests == []


def test_a_failed_renewal_shows_the_plugins_message_and_sends_no_request(server, plugin, capfd):
    plugin({"token": "old", **EXPIRED}, {}, code="status or sys.exit('Your session has ended.')")
    with pytest.raises(ApiError, match="Cannot renew the credentials") as raised:
        with_api(read)
    assert (raised.value.transient, server.requests) == (False, [])
    assert "Your session has ended." in capfd.readouterr().err


def test_concurrent_requests_renew_an_expired_token_once(server, plugin):
    plugin({"token": "old", **EXPIRED}, {"token": "new"}, {"token": "needless"})
    with_api(lambda api: asyncio.gather(read(api), read(api), read(api)))
    assert server.tokens == ["Bearer new"] * 3


def test_a_refused_token_is_renewed_for_the_next_request(server, plugin):
    plugin({"token": "revoked"}, {"token": "new"})
    server.answers = [refusal(401)]

    async def work(api):
        with pytest.raises(ApiError):
            await read(api)
        await read(api)

    with_api(work)
    assert server.tokens == ["Bearer revoked", "Bearer new"]


def test_a_renewed_client_certificate_is_used_at_once(server, plugin, certificates):
    alice, bob = (
        {
            "clientCertificateData": (certificates / f"{name}.crt").read_text(),
            "clientKeyData": (certificates / f"{name}.key").read_text(),
        }
        for name in ("alice", "bob")
    )
    plugin(alice | EXPIRED, alice | EXPIRED, bob)
    with_api(read_twice)
    assert [request.certificate["subject"][0][0][1] for request in server.requests] == ["alice", "bob"]


def test_a_plugin_gets_its_arguments_its_variables_and_the_cluster(server, plugin, certificates):
    code = "status['token'] = json.dumps([sys.argv[1:], os.environ['A'], os.environ['KUBERNETES_EXEC_INFO']])"
    settings = {"args": ["x"], "env": [{"name": "A", "value": "b"}], "interactiveMode": "Never"}
    plugin({}, code=code, provideClusterInfo=True, **settings)
    with_api(read)
    arguments, variable, info = json.loads(server.tokens[0].removeprefix("Bearer "))
    cluster = {
        "server": f"https://127.0.0.1:{server.port}",
        "certificate-authority-data": base64.b64encode((certificates / "ca.crt").read_bytes()).decode(),
    }
    assert (arguments, variable, json.loads(info)["spec"]) == (["x"], "b", {"interactive": False, "cluster": cluster})


def test_credentials_in_the_kubeconfig_come_before_the_plugin(server, plugin, certificates):
    alice = {"client-certificate": str(certificates / "alice.crt"), "client-key": str(certificates / "alice.key")}
    for user in ({"token": "static"}, alice):
        plugin({"token": "unused"}, user=user)
        with_api(read)
    assert server.tokens == ["Bearer static", None]
    assert server.requests[1].certificate


def test_a_token_file_is_read_again(server, kubeconfig, tmp_path, monkeypatch):
    (tmp_path / "token").write_text("first\n")
    kubeconfig({"tokenFile": "token"})

    async def work(api):
        await read(api)
        (tmp_path / "token").write_text("second\n")
        monkeypatch.setattr("podium.kube.login.RELOAD_SECONDS", -1)
        await read(api)

    with_api(work)
    assert server.tokens == ["Bearer first", "Bearer second"]


def test_a_pod_uses_its_rotated_token(server, service_account, monkeypatch):
    async def work(api):
        await read(api)
        (service_account / "token").write_text("second")
        later = datetime.datetime.now(datetime.UTC).astimezone().replace(tzinfo=None) + datetime.timedelta(minutes=2)
        clock = SimpleNamespace(datetime=SimpleNamespace(now=lambda: later))
        monkeypatch.setattr("kubernetes.aio.config.incluster_config.datetime", clock)
        await read(api)
        return api.default_namespace

    assert with_api(work) == "podium"
    assert server.tokens == ["bearer first", "bearer second"]


def test_the_first_kubeconfig_chooses_the_context(kubeconfig, tmp_path, monkeypatch):
    (tmp_path / "second").write_text(yaml.safe_dump({"current-context": "absent"}))
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(str(tmp_path / name) for name in ("kubeconfig", "second")))
    assert with_api(read) == OBJECT


@pytest.mark.parametrize(
    ("text", "message"), [(None, "No kubeconfig at"), ("", "no current context"), ("[", "Cannot use the kubeconfig")]
)
def test_an_unusable_kubeconfig_is_explained(tmp_path, text, message):
    if text is not None:
        (tmp_path / "kubeconfig").write_text(text)
    with pytest.raises(ApiError, match=message):
        with_api(read)


def test_a_ca_without_key_identifiers_is_accepted_under_strict_defaults(kubeconfig, monkeypatch):
    create = ssl.create_default_context

    def create_as_python_3_13(*arguments, **options):
        context = create(*arguments, **options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", create_as_python_3_13)
    assert with_api(read) == OBJECT


def test_a_server_with_another_ca_or_name_is_refused(server, kubeconfig, certificates):
    for cluster in ({"certificate_authority": str(certificates / "other-ca.crt")}, {"tls_server_name": "a.invalid"}):
        kubeconfig(**cluster)
        with pytest.raises(ApiError, match="certificate verify failed"):
            with_api(read)
    assert server.requests == []
