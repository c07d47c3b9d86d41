"""Gridwire's own node agent, run on each node as the chart's DaemonSet describes it."""

import json
import sys
from collections.abc import Callable

from gridwire.sandbox import bootstrap, credentials
from gridwire.sandbox.api import Api
from gridwire.sandbox.layout import Layout
from gridwire.sandbox.processes import Daemon


def install(api: Api, layout: Layout) -> None:
    """Gives the agents exactly the rights that the chart does. Nothing here would act on the DaemonSet itself."""
    for body in bootstrap.render_chart(layout, "node-rules.yaml"):
        if body["kind"] == "DaemonSet":
            namespace, pod = body["metadata"]["namespace"], body["spec"]["template"]["spec"]
        else:
            api.apply(body)
    token = bootstrap.account_token(api, namespace, pod["serviceAccountName"])
    credentials.write_kubeconfig(layout, layout.node_kubeconfig, token)
    layout.node_container.write_text(json.dumps(pod["containers"][0]))


def daemon(layout: Layout, node: str, entering: Callable[[], list[str]]) -> Daemon:
    logged = 0

    def command() -> list[object]:
        nonlocal logged
        logged = agent.log.stat().st_size if agent.log.exists() else 0
        container = json.loads(layout.node_container.read_text())
        fields = {"spec.nodeName": node}
        variables = [
            f"{each['name']}={each['value'] if 'value' in each else fields[each['valueFrom']['fieldRef']['fieldPath']]}"
            for each in container["env"]
        ]
        added = (f"+{name.lower()}" for name in container["securityContext"]["capabilities"]["add"])
        return [
            *entering(),
            *("setpriv", "--no-new-privs", f"--bounding-set=-all,{','.join(added)}", "env", *variables),
            *(sys.executable, *container["command"][1:], *container["args"]),
            *("--kubeconfig", layout.node_kubeconfig),
        ]

    agent: Daemon = Daemon(
        layout, f"{node}-agent", command, lambda: b"ready" in agent.log.read_bytes()[logged:].splitlines()
    )
    return agent
