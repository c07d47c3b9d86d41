import contextlib
import io
import os
import tarfile
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gridwire.manage.archives import pack, unpack

FILE, FOLDER, LINK, HARD = tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE


def archive(members):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as tar:
        for kind, name, link in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname, member.size, member.mode = kind, link, 3 * (kind == FILE), 0o6777
            tar.addfile(member, io.BytesIO(b"new"))
    return io.BytesIO(stream.getvalue())


def test_a_folder_survives_the_round_trip(tmp_path):
    source, copy, stream = tmp_path / "source", tmp_path / "copy", io.BytesIO()
    (source / "empty").mkdir(parents=True)
    (source / "é\n $x").write_bytes(bytes(range(256)))
    (source / "link").symlink_to("empty")
    pack(source, ".", (0, 0), stream)
    copy.mkdir()
    assert unpack(io.BytesIO(stream.getvalue()), copy) == []
    assert (copy / "é\n $x").read_bytes() == bytes(range(256))
    assert (copy / "link").readlink() == Path("empty") and (copy / "empty").is_dir()
    with pytest.raises(EOFError):
        unpack(io.BytesIO(b""), copy)


paths = st.lists(st.sampled_from(["a", "b", "..", ".", "secret"]), min_size=1, max_size=3).map("/".join)


@given(
    st.lists(
        st.tuples(st.sampled_from([FILE, FOLDER, LINK, HARD, tarfile.FIFOTYPE]), paths, paths), max_size=6
    )
)
@example([(FILE, "../secret", "")])
@example([(LINK, "a", ".."), (FILE, "a/secret", "")])
@example([(LINK, "a", "b/.."), (LINK, "b", "."), (FILE, "a/secret", "")])
@example([(HARD, "a", "../secret"), (FILE, "a", "")])
@example([(FILE, "../b/../a/copy/a", "")])
def test_an_archive_touches_nothing_outside_its_folder(members):
    with tempfile.TemporaryDirectory() as name:
        top = Path(name).resolve()
        folder = top / "a" / "b" / "copy"
        folder.mkdir(parents=True)
        secret = folder.with_name("secret")
        secret.write_text("old")
        before = set(top.rglob("*"))
        with contextlib.suppress(OSError):  # Such as a file where a folder is.
            unpack(archive(members), folder)
        made = set(top.rglob("*")) - before
        assert all(Path(os.path.realpath(path)).is_relative_to(folder) for path in made)
        assert not any(path.lstat().st_mode & 0o6000 for path in made)
        assert secret.read_text() == "old"
