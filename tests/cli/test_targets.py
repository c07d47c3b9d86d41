import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridwire.compiler.names import copy_path, instance_name
from gridwire.errors import GridwireError
from gridwire.manage.applications.targets import select

INSTANCES = ["seat.pc.0", "seat.pc.1", "seat.1.pc.0", "seat.10.pc.0", "seats.0", "web.0", "web.2", "web.10"]


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("web", ["web.0", "web.2", "web.10"]),
        ("web.0", ["web.0"]),
        ("seat", INSTANCES[:4]),
        ("seat.0", INSTANCES[:2]),
        ("seat.pc", INSTANCES[:2]),
        ("seat.0.pc.1", ["seat.pc.1"]),
        ("seat.1", ["seat.1.pc.0"]),
        (None, INSTANCES),
    ],
)
def test_a_target_means(target, expected):
    assert select(set(INSTANCES), target) == expected


@pytest.mark.parametrize("target", ["", ".", "0", "we", "web.1", "web.", "web.0.0", "web 0", "pc", "seat.2"])
def test_anything_else_is_refused(target):
    with pytest.raises(GridwireError, match="no instance or member"):
        select(INSTANCES, target)


numbers = st.integers(0, 11)


@given(st.sets(st.tuples(numbers, st.sampled_from(["a", "a-1", "A_0"]), numbers), min_size=1))
def test_an_instance_names_itself_alone_and_copies_do_not_overlap(triples):
    copies = {
        instance_name(f"{copy_path('seat', copy)}.{member}", index): copy for copy, member, index in triples
    }
    for name, copy in copies.items():
        assert select(copies, name) == [name]
        assert set(select(copies, f"seat.{copy}")) == {each for each in copies if copies[each] == copy}
