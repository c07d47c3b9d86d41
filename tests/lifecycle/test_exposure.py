"""The API server takes the Services and policies of each way in and out, and of each change between them."""

import pytest

pytestmark = pytest.mark.cluster


def test_sources_come_and_go_on_one_service_with_no_restart(app):
    def service():
        return app.ns.get("service", "app-www")["spec"]

    expose = app.spec["expose"]["www"]
    expose["type"] = "LoadBalancer"
    outside = {"host": "logs.example.com", "port": 80, "protocol": "any"}
    app.spec["connections"].append({"from": "web.log", "external": outside})
    app.start()
    first = service()

    expose["sources"] = [{"cidr": "192.0.2.7"}]
    outside |= {"addresses": ["198.51.100.7"], "pods": {"namespace": "logs"}}
    app.change()
    assert (service()["externalTrafficPolicy"], service()["loadBalancerSourceRanges"]) == (
        "Local",
        ["192.0.2.7/32"],
    )

    expose["type"] = "NodePort"
    app.change()
    assert (service()["externalTrafficPolicy"], service().get("loadBalancerSourceRanges")) == ("Local", None)

    expose |= {"type": "LoadBalancer", "sources": []}
    app.change()
    assert service() == first
    assert app.new_boots() == []
