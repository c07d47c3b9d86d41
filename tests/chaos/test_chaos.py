"""Every fault once or more. `make chaos` runs hundreds at random."""

import pytest

from tests.chaos import faults

pytestmark = pytest.mark.cluster

SCRIPT = [
    ("kill_operator", "create"),
    ("kill_operator", "rollout"),
    ("inject_errors", "rotate"),
    ("kill_operator", "scale"),
    ("delete_unwatched", "scale"),
    ("freeze_leader", "rollout"),
    ("kill_operator", "delete"),
    ("inject_errors", "create"),
    ("kill_leader", "scale"),
    ("interrupt_snapshot", "scale"),
    ("interrupt_restore", "restart"),
    ("restore_application", "rotate"),
    ("restore_everything", "scale"),
    ("restart_api_server", "rollout"),
    ("refuse_writes", "revert"),
    ("mutate_machines", "rollout"),
    ("edit_badly", "restart"),
    ("await_approval", "scale"),
    ("drain_node", "rollout"),
    ("lose_node", "scale"),
    ("let_a_stranger_in", "power"),
]


def test_the_shop_survives_every_fault(tmp_path):
    with faults.chaos(tmp_path, seed=1) as chaos:
        for fault, change in SCRIPT:
            chaos.run(fault, change)
        assert chaos.survived.keys() == faults.WEIGHTS.keys()
