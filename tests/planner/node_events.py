"""What befalls the nodes during the random lives of test_invariants.py, and what must hold meanwhile."""

from gridwire.model import kinds, labels
from gridwire.model.objects import annotation, is_terminating
from tests.core.memory_cluster import disks_of, is_on
from tests.core.memory_nodes import node_of

EXCUSES = "holds up the drain|leaves node-|is tried again"
"""What status may say of an instance that a drain has not moved."""


def is_for_a_node(action):
    return "evicted from" in action.reason or action.reason.endswith(("is lost", "is drained"))


def check_eviction(life, action, vmi):
    """Of an instance that serves, and is about to be stopped for a drain."""
    name, world = annotation(vmi, labels.INSTANCE), life.world
    if world.phase in ("Running", "Updating", "Starting") and name in life.design.instances():
        first, _ = life.design.instances()[name]
        assert life.design.members[first].on_drain != "Block" or life.has_unaccepted_edits(), (
            f"Quiet: a drain has restarted {name}, which blocks"
        )
    if "evicted from" in action.reason:
        member = name.rpartition(".")[0]
        for other, vm in life.cluster.instances(kinds.VM).items():
            is_sibling = (
                other != name and other.rpartition(".")[0] == member and other in life.design.instances()
            )
            if is_sibling and is_on(vm) and other not in life.stopped_instances():
                assert other in world.running and life.is_serving(world.running[other]), (
                    f"Look before stopping: a drain takes {name} while {other} is down"
                )


def check_ghosts(cluster):
    for ghost in cluster.nodes.ghosts:
        written = {claim for claim, writes in disks_of(ghost).items() if writes}
        for name, vmi in cluster.objects[kinds.VMI].items():
            assert written.isdisjoint(disks_of(vmi)), (
                f"One writer: {name} has the disk of a guest on a lost node"
            )


def left_on(cluster, node):
    vmis = cluster.instances(kinds.VMI).items()
    return {name for name, vmi in vmis if node_of(vmi) == node and not is_terminating(vmi)}
