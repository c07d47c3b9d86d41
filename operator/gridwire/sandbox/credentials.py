"""The sandbox's own certificates, tokens and kubeconfigs."""

import base64
import datetime
import ipaddress
import json
import secrets
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from gridwire.sandbox.layout import AGENT_USER, Layout

_HOST_NAMES = ("localhost", "virt-api.kubevirt.svc", "cdi-api.cdi.svc")


def issue(layout: Layout) -> None:
    """Makes new keys on the first start, and points the kubeconfigs at today's port."""
    kubeconfigs = {
        "sandbox:admin": layout.kubeconfig,
        AGENT_USER: layout.agent_kubeconfig,
        "system:kube-controller-manager": layout.pki / "controller-manager.kubeconfig",
    }
    tokens = layout.pki / "tokens.csv"
    if not tokens.exists():
        _write_certificates(layout.pki)
        rows = [f"{secrets.token_hex(24)},{user},{user},system:masters\n" for user in kubeconfigs]
        tokens.write_text("".join(rows))
    for row in tokens.read_text().splitlines():
        token, user, *_ = row.split(",")
        write_kubeconfig(layout, kubeconfigs[user], token)


def ca_bundle(layout: Layout) -> str:
    return base64.b64encode((layout.pki / "ca.crt").read_bytes()).decode()


def write_kubeconfig(layout: Layout, path: Path, token: str) -> None:
    cluster = {
        "server": f"https://127.0.0.1:{layout.ports.apiserver}",
        "certificate-authority-data": ca_bundle(layout),
    }
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "gridwire-sandbox",
        "clusters": [{"name": "sandbox", "cluster": cluster}],
        "users": [{"name": "sandbox", "user": {"token": token}}],
        "contexts": [{"name": "gridwire-sandbox", "context": {"cluster": "sandbox", "user": "sandbox"}}],
    }
    path.touch(mode=0o600)
    path.write_text(json.dumps(config, indent=2))


def _write_certificates(pki: Path) -> None:
    ca_key, server_key, account_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(3))
    names = [x509.IPAddress(ipaddress.ip_address("127.0.0.1")), *map(x509.DNSName, _HOST_NAMES)]
    purposes = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
    ca = (
        _certificate("gridwire-sandbox-ca", ca_key)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(x509.KeyUsage(True, False, False, False, False, True, True, False, False), True)
    )
    server = (
        _certificate("gridwire-sandbox", server_key)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.ExtendedKeyUsage(purposes), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()), False)
    )
    pem = serialization.Encoding.PEM
    for name, builder in (("ca", ca), ("server", server)):
        (pki / f"{name}.crt").write_bytes(builder.sign(ca_key, hashes.SHA256()).public_bytes(pem))
    for name, key in (("server", server_key), ("accounts", account_key)):
        form = serialization.PrivateFormat.TraditionalOpenSSL
        (pki / f"{name}.key").write_bytes(key.private_bytes(pem, form, serialization.NoEncryption()))


def _certificate(name: str, key: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
    now = datetime.datetime.now(datetime.UTC)
    return x509.CertificateBuilder(
        issuer_name=x509.Name.from_rfc4514_string("CN=gridwire-sandbox-ca"),
        subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - datetime.timedelta(days=1),
        not_valid_after=now + datetime.timedelta(days=3650),
    ).add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
