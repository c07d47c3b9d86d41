"""The WordPress example in real guests, and with it mariadb."""

import pytest

from tests.catalog.support import AWKWARD, example, running

MANIFESTS = example("wordpress")
SECRET = {
    "apiVersion": "v1",
    "kind": "Secret",
    "metadata": {"name": "blog-admin", "namespace": "default"},
    "stringData": {"password": AWKWARD},
}


@pytest.fixture(scope="module")
def blog(guest_cluster):
    MANIFESTS[0]["spec"]["properties"]["db_password"] = {
        "secretKeyRef": {"name": "blog-admin", "key": "password"}
    }
    with running(guest_cluster, [SECRET, *MANIFESTS]) as blog:
        yield blog


def test_the_site_has_installed_itself(blog):
    feed = blog.request("/?feed=rss2").data.decode()
    assert "<title>A wired blog</title>" in feed
    assert feed.count("<title>Hello world!</title>") == 1


def test_admin_logs_in_with_the_password_of_the_secret_alone(blog):
    def log_in(password):
        return blog.request("/wp-login.php", method="POST", fields={"log": "admin", "pwd": password})

    assert "wordpress_logged_in" in log_in(AWKWARD).headers["Set-Cookie"]
    assert "wordpress_logged_in" not in log_in("admin").headers["Set-Cookie"]


def test_replicas_share_uploads_and_never_run_them(blog):
    code = "<?php echo 6 * 7;"
    blog.shell("web.0", f"echo '{code}' >/var/lib/wordpress/wp-content/uploads/a.php")
    assert blog.shell("web.1", "wget -q -O- http://in/wp-content/uploads/a.php") == code


def test_mariadb_admits_only_its_user_from_the_wire(blog):
    accounts = "mariadb -N -e \"SELECT user FROM mysql.user WHERE host != 'localhost' OR user = ''\" | cat"
    assert blog.shell("database.0", accounts) == "app"
    assert not blog.succeeds("web.0", "mariadb -h db -u app -pwrong -e 'DO 1'")
