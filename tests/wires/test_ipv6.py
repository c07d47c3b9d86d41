import pytest

from tests.wires.shop import shop
from tests.wires.site import Guest, site, until


@pytest.mark.long
def test_wires_cross_nodes_that_have_only_ipv6(cluster, namespace, tmp_path):
    with site(cluster, tmp_path, 2, "2001:db8::/64") as made:
        a, b = made.start()
        app = shop(namespace)
        server, client = Guest(a, app, "server.0"), Guest(b, app, "client.0")

        client.joins(server)

        until(
            lambda: a.findings()["heardSmall"] == [b.name] and a.findings()["mtu"] == 1430,
            "the MTU to be found",
        )
