"""Command lines of etcd, kube-apiserver and kube-controller-manager."""

import json

from gridwire.sandbox import programs
from gridwire.sandbox.layout import AGENT_USER, Layout

SERVICE_NETWORK = "10.96.0.0/16"

# The node agent does the work of the scheduler and of the storage and endpoint controllers.
_CONTROLLERS = ("garbagecollector", "namespace", "serviceaccount", "clusterrole-aggregation", "resourcequota")
_POD_CONTROLLERS = ("disruption", "taint-eviction-controller")
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [
        {"level": "None", "users": [AGENT_USER, "system:apiserver", "system:kube-controller-manager"]},
        {"level": "None", "nonResourceURLs": ["*"]},
        {"level": "Metadata"},
    ],
}


def etcd(layout: Layout) -> list[object]:
    clients, peers = (f"https://127.0.0.1:{port}" for port in (layout.ports.etcd, layout.ports.etcd_peer))
    tls = [
        flag
        for side in ("", "peer-")
        for flag in (
            f"--{side}cert-file={layout.pki}/server.crt",
            f"--{side}key-file={layout.pki}/server.key",
            f"--{side}trusted-ca-file={layout.pki}/ca.crt",
            f"--{side}client-cert-auth",
        )
    ]
    return [
        programs.prefix() / "bin/etcd",
        f"--data-dir={layout.dir}/etcd",
        f"--listen-client-urls={clients}",
        f"--advertise-client-urls={clients}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
        # A lone member need not wait a second to elect itself.
        "--heartbeat-interval=20",
        "--election-timeout=100",
        "--logger=zap",
        "--log-level=error",
        *tls,
    ]


def etcdctl(layout: Layout) -> list[str]:
    return [
        str(programs.prefix() / "bin/etcdctl"),
        f"--endpoints=https://127.0.0.1:{layout.ports.etcd}",
        f"--cacert={layout.pki}/ca.crt",
        f"--cert={layout.pki}/server.crt",
        f"--key={layout.pki}/server.key",
    ]


def apiserver(layout: Layout) -> list[object]:
    ca, certificate, key = (layout.pki / name for name in ("ca.crt", "server.crt", "server.key"))
    audit_policy = layout.run / "audit-policy.json"
    audit_policy.write_text(json.dumps(_AUDIT_POLICY))
    return [
        programs.prefix() / "bin/kube-apiserver",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={layout.ports.apiserver}",
        f"--tls-cert-file={certificate}",
        f"--tls-private-key-file={key}",
        f"--etcd-servers=https://127.0.0.1:{layout.ports.etcd}",
        f"--etcd-cafile={ca}",
        f"--etcd-certfile={certificate}",
        f"--etcd-keyfile={key}",
        f"--token-auth-file={layout.pki}/tokens.csv",
        "--authorization-mode=RBAC",
        "--service-account-issuer=https://kubernetes.default.svc",
        f"--service-account-key-file={layout.pki}/accounts.key",
        f"--service-account-signing-key-file={layout.pki}/accounts.key",
        f"--service-cluster-ip-range={SERVICE_NETWORK}",
        # OpenShift turns this one on, so RBAC that passes here passes there.
        "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
        "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
        "--allow-privileged",
        f"--proxy-client-cert-file={certificate}",
        f"--proxy-client-key-file={key}",
        f"--kubelet-client-certificate={certificate}",
        f"--kubelet-client-key={key}",
        f"--kubelet-certificate-authority={ca}",
        "--kubelet-preferred-address-types=InternalDNS",
        f"--audit-policy-file={audit_policy}",
        f"--audit-log-path={layout.audit_log}",
        "--audit-log-maxsize=1000",
        "--audit-log-maxbackup=1",
        "--shutdown-watch-termination-grace-period=1s",
        "--profiling=false",
    ]


def controller_manager(layout: Layout) -> list[object]:
    controllers = (*_CONTROLLERS, *(_POD_CONTROLLERS if layout.options.launcher_pods else ()))
    return [
        programs.prefix() / "bin/kube-controller-manager",
        f"--kubeconfig={layout.pki}/controller-manager.kubeconfig",
        f"--controllers={','.join(controllers)}",
        "--secure-port=0",
        "--leader-elect=false",
        "--kube-api-qps=1000",
        "--kube-api-burst=2000",
    ]
