"""The web switch in real guests: url-switch, cache, balancer and log-collector."""

import pytest

from tests.catalog.support import example, running

MANIFESTS = example("figure5")
LOGO = "/images/logo.svg"


@pytest.fixture(scope="module")
def site(guest_cluster):
    MANIFESTS[0]["spec"]["members"]["logs"]["properties"] = {"file_megabytes": 1, "keep": 2}
    with running(guest_cluster, MANIFESTS) as site:
        yield site


def test_an_image_comes_from_the_cache_the_second_time(site):
    first = site.request(LOGO)
    site.shell("images.0", f"rm /srv/www{LOGO}")
    second = site.request(LOGO)
    assert [first.headers["X-Cache"], second.headers["X-Cache"]] == ["MISS", "HIT"]
    assert second.data == first.data
    assert first.data.startswith(b"<svg")


@pytest.mark.parametrize("header", ["Authorization", "Cookie"])
def test_what_one_visitor_may_see_is_not_kept_for_others(site, header):
    path = f"/images/{header}.PNG"
    site.shell("images.0", f"echo private >/srv/www{path}")
    assert site.request(path, headers={header: "mine"}).headers["X-Cache"] == "BYPASS"
    assert site.request(path).headers["X-Cache"] == "MISS"


def test_other_requests_are_balanced(site):
    def answers():
        return sorted(site.request().headers["X-Replica"] for _ in range(4))

    site.namespace.wait(lambda: answers() == ["web1.0", "web1.0", "web2.0", "web2.0"])


def test_log_lines_reach_the_collector(site):
    assert site.request("/?mark=4711").status == 200
    site.namespace.wait(
        lambda: site.succeeds("logs.0", "grep -q 'haproxy.*GET /?mark=4711' /srv/data/messages")
    )


def test_the_collector_keeps_only_so_many_full_files(site):
    site.shell("logs.0", 'yes "<14>filler: $(printf %04000d 0)" | head -n 1100 >/dev/tcp/in/514; true')
    kept = ["messages", "messages.1", "messages.2"]
    site.namespace.wait(lambda: site.shell("logs.0", "cd /srv/data; echo messages*").split() == kept)


def test_a_new_pattern_arrives_as_it_was_written_with_no_restart(site):
    booted = site.boots()
    site.change(members={"switch": {"properties": {"image_pattern": r'^/a";}\\\d{2}$'}}})
    site.wait_ready()
    site.namespace.wait(lambda: "X-Cache" not in site.request(LOGO).headers)
    assert "X-Cache" in site.request("/a%22%3B%7D%5C42").headers
    assert site.boots() == booted


def test_the_balancer_hides_a_server_that_has_died(site):
    site.shell("web1.0", "chmod -x /usr/sbin/nginx; killall -9 nginx")
    assert {site.request().headers["X-Replica"] for _ in range(4)} == {"web2.0"}
