import contextlib

import pytest

from gridwire.images.build import build_images
from tests.estates.support import BOOT_TIMEOUT, ESTATES, ROUTER_URL, fetch, gridwire, recipes, sealed_recipe

SERVERS = ["seat.server.0", "seat.1.server.0"]


@pytest.fixture(scope="module")
def classroom(guest_cluster):
    build_images(recipes("classroom.yaml") | {ROUTER_URL: sealed_recipe()})
    with contextlib.closing(guest_cluster.namespace()) as namespace:
        namespace.apply(ESTATES / "classroom.yaml")
        namespace.wait_condition("gwapp", "classroom", timeout=BOOT_TIMEOUT)
        yield namespace


def page(classroom, seat):
    return fetch(classroom.url(f"classroom-desk-{seat}"))


def wait_for_answer(classroom, seat, start):
    expected = f"{SERVERS[seat]} answers 192.168.1.10 after start {start}"

    def answered():
        assert page(classroom, seat) == expected
        return True

    classroom.wait(answered, expected, BOOT_TIMEOUT)


def manage(classroom, verb, target, *options):
    where = ("--kubeconfig", classroom.cluster.kubeconfig, "-n", classroom.name)
    gridwire(verb, "classroom", target, *where, *options)


def test_each_desk_reaches_its_own_server_through_a_sealed_router(classroom):
    for seat in (0, 1):
        wait_for_answer(classroom, seat, start=1)


def test_a_sealed_guest_gets_its_addresses_by_dhcp_on_nics_in_order(classroom):
    wait_for_answer(classroom, 1, start=1)
    listed = classroom.shell("classroom-seat-1-router-0", "ip -4 -brief address | grep eth")
    assert [line.split()[::2] for line in listed.splitlines()] == [
        ["eth0", "192.168.2.1/24"],
        ["eth1", "192.168.1.1/24"],
    ]


def test_seats_cannot_see_each_other_and_stop_and_reset_alone(classroom):
    wait_for_answer(classroom, 1, start=1)
    classroom.shell("classroom-seat-1-server-0", "date >>/var/lib/starts")
    wait_for_answer(classroom, 1, start=2)

    manage(classroom, "stop", "seat.1.server", "--wait")
    # The other seat's server still has this address.
    assert page(classroom, 1) == "no answer"
    wait_for_answer(classroom, 0, start=1)

    manage(classroom, "stop", "seat.1", "--wait")
    running = {vmi["metadata"]["name"] for vmi in classroom.list("vmi")}
    assert running == {f"classroom-seat-{member}-0" for member in ("desk", "router", "server")}

    manage(classroom, "reset", "seat.1", "--yes")
    manage(classroom, "start", "seat.1")
    wait_for_answer(classroom, 1, start=1)
    wait_for_answer(classroom, 0, start=1)
    assert all(each["instance"].startswith("seat.1.") for each in classroom.power_events("shutdown"))
