import contextlib
import io
import os
import tarfile
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gridwire.manage.volumes.archives import pack, unpack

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


def described(stream):
    with tarfile.open(fileobj=io.BytesIO(stream.getvalue())) as tar:
        return {
            each.name: (each.type, each.uid, each.gid, each.mode, each.mtime, each.linkname) for each in tar
        }


def database():
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as tar:
        for age, (kind, name, link, mode) in enumerate(
            [
                (FOLDER, ".", "", 0o700),
                (FOLDER, "./base", "", 0o2550),
                (FILE, "./base/1", "", 0o4664),
                (HARD, "./base/2", "./base/1", 0o4664),
            ]
        ):
            member = tarfile.TarInfo(name)
            member.type, member.linkname, member.mode = kind, link, mode
            member.uid, member.gid, member.mtime = 101, 104, 1000.5 + min(age, 2)
            tar.addfile(member)
    return stream


@pytest.mark.parametrize("may_chown", [True, False])
def test_owners_modes_hard_links_and_times_survive_the_way_out_and_back(tmp_path, monkeypatch, may_chown):
    def refuse(*_, **__):
        raise PermissionError

    if not may_chown:
        monkeypatch.setattr(os, "chown", refuse)
    copy, back = tmp_path / "copy", io.BytesIO()
    assert unpack(io.BytesIO(database().getvalue()), copy) == []
    assert [path.stat().st_mode & 0o7777 for path in (copy, copy / "base/1")] == [0o700, 0o664]
    pack(copy, ".", None, back)
    assert described(back) == described(database())


def test_a_link_keeps_its_target_wherever_that_is(tmp_path):
    assert unpack(archive([(LINK, "wal", "/srv/wal"), (LINK, "up", "../x/..")]), tmp_path) == []
    assert [str((tmp_path / name).readlink()) for name in ("wal", "up")] == ["/srv/wal", "../x/.."]


def test_a_folder_that_is_there_already_keeps_its_mode(tmp_path):
    tmp_path.chmod(0o755)
    unpack(io.BytesIO(database().getvalue()), tmp_path)
    assert tmp_path.stat().st_mode & 0o777 == 0o755
    pack(tmp_path, ".", (33, 33), back := io.BytesIO(), with_top=False)
    assert {name: each[1:3] for name, each in described(back).items()} == dict.fromkeys(
        ["./base", "./base/1", "./base/2"], (33, 33)
    )


def entries(top):
    return {Path(parent, name) for parent, folders, files in os.walk(top) for name in folders + files}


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
@example([(LINK, "a", "../secret"), (HARD, "b", "a"), (FILE, "a", ""), (FILE, "b", "")])
@example([(FILE, "../b/../a/copy/a", "")])
def test_an_archive_touches_nothing_outside_its_folder(members):
    with tempfile.TemporaryDirectory() as name:
        top = Path(name).resolve()
        folder = top / "a" / "b" / "copy"
        folder.mkdir(parents=True)
        secret = folder.with_name("secret")
        secret.write_text("old")
        before, untouched = entries(top), secret.stat()[:7]
        with contextlib.suppress(OSError):  # Such as a file where a folder is.
            unpack(archive(members), folder)
        made = entries(top) - before
        assert all(path.is_relative_to(folder) for path in made)
        assert not any(path.lstat().st_mode & 0o6000 for path in made if not path.is_dir())
        assert (secret.read_text(), secret.stat()[:7]) == ("old", untouched)
