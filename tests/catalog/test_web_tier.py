"""The assembly web-tier and the policy logging, in real guests."""

import pytest

from tests.catalog.support import manifests, running
from tests.support import disks

MANIFESTS = manifests("""
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: site}
spec:
  volumes:
    pages: {size: 64Mi}
    logs: {size: 64Mi}
  members:
    front:
      class: system/web-tier
      properties: {title: Tiers}
      volumes: {content: pages}
      policies:
        - {class: webapp/logging, properties: {volume: logs}}
  expose:
    www: {to: front.in}
""")
PAGE = "<?php echo getenv('SITE_TITLE'), ' ', getenv('GRIDWIRE_INSTANCE');"


@pytest.fixture(scope="module")
def site(guest_cluster):
    MANIFESTS[0]["spec"]["volumes"]["pages"]["source"] = disks.seed("pages", {"index.php": PAGE})
    with running(guest_cluster, MANIFESTS) as site:
        yield site


def test_both_servers_serve_the_one_content_volume(site):
    both = {b"Tiers front.web.0", b"Tiers front.web.1"}
    site.namespace.wait(lambda: {site.request().data for _ in range(4)} >= both)


def test_the_policys_collector_gets_the_balancers_log(site):
    assert site.request("/?mark=4711").status == 200
    site.namespace.wait(lambda: site.succeeds("front-logs.0", "grep -q 'GET /?mark=4711' /srv/data/messages"))
