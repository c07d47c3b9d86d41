import gzip
import hashlib
import subprocess
import tarfile

import pytest

from gridwire import paths
from tests.importers.descriptors import VMDK, envelope, system, write_ova

CONTENT = b"first sector".ljust(2**20, b"\0")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GRIDWIRE_CACHE", str(tmp_path / "cache"))


def qemu_img(folder, *arguments):
    subprocess.run(["qemu-img", *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def disk(folder, *options, content=CONTENT, name="made"):
    (folder / "raw").write_bytes(content)
    qemu_img(
        folder,
        "convert",
        "-f",
        "raw",
        "-O",
        *options or ("vmdk", "-o", "subformat=streamOptimized"),
        "raw",
        name,
    )
    return (folder / name).read_bytes()


def uploaded(result, folder):
    volume = result.spec("ApplianceClass")["volumes"]["disk1"]
    qemu_img(folder, "convert", "-f", "qcow2", paths.stored_image(volume["source"]["registry"]["url"]), "out")
    return (folder / "out").read_bytes()[: len(CONTENT)]


def ova(folder, content, more=(), **options):
    entries = {"box.ovf": envelope(system(), **options), "box.vmdk": content, **dict(more)}
    return write_ova(folder / "box.ova", entries)


@pytest.mark.parametrize("options", [(), ("qcow2",), ("vpc",), ("vdi",)])
def test_a_disk_becomes_an_image(run_import, tmp_path, options):
    assert uploaded(run_import(ova(tmp_path, disk(tmp_path, *options)), "--upload"), tmp_path) == CONTENT


def test_compressed_chunks_in_a_folder_of_the_archive(run_import, tmp_path):
    packed = gzip.compress(disk(tmp_path))
    half = len(packed) // 2 + 1
    attributes = f'ovf:compression="gzip" ovf:chunkSize="{half}" ovf:size="{len(packed)}"'
    entries = {
        "./vm/._box.ovf": b"\0",
        "./vm/box.ovf": envelope(system(), href="b%C3%B6x.vmdk", file_attributes=attributes),
        "./vm/böx.vmdk.000000000": packed[:half],
        "./vm/böx.vmdk.000000001": packed[half:],
        "./vm/README": "text",
    }
    result = run_import(write_ova(tmp_path / "box.ova", entries, "w:gz"), "--upload")
    assert uploaded(result, tmp_path) == CONTENT
    assert [line.split('"')[1] for line in result.stderr.splitlines() if "does not name" in line] == [
        "vm/README"
    ]


def test_a_delta_disk_is_merged_with_its_parent(run_import, tmp_path):
    disk(tmp_path, "vmdk", name="base.vmdk")
    qemu_img(tmp_path, "create", "-f", "vmdk", "-b", "base.vmdk", "-F", "vmdk", "box.vmdk")
    (tmp_path / "base.vmdk").rename(tmp_path / "parent.vmdk")
    text = envelope(
        system(),
        files='<File ovf:id="f0" ovf:href="parent.vmdk"/>',
        disks=f'<Disk ovf:diskId="d0" ovf:fileRef="f0" ovf:capacity="1048576" ovf:format="{VMDK}"/>',
    )
    (tmp_path / "box.ovf").write_text(text.replace('ovf:diskId="d1"', 'ovf:diskId="d1" ovf:parentRef="d0"'))
    assert uploaded(run_import(tmp_path / "box.ovf", "--upload"), tmp_path) == CONTENT


def test_other_content_gets_another_url(run_import, tmp_path):
    first = run_import(ova(tmp_path, disk(tmp_path)), "--upload")
    run_import(ova(tmp_path, disk(tmp_path, content=CONTENT[::-1])), "--upload").spec("Application")
    assert uploaded(first, tmp_path) == CONTENT


def test_checksums_are_verified(run_import, tmp_path):
    content = disk(tmp_path)
    manifest = {"box.mf": f"SHA256(box.vmdk)= {hashlib.sha256(content).hexdigest()}\r\n"}
    assert uploaded(run_import(ova(tmp_path, content, manifest), "--upload"), tmp_path) == CONTENT
    assert "SHA256 checksum" in run_import(ova(tmp_path, content + b"\0", manifest), "--upload").refusal


@pytest.mark.parametrize(
    "trick", ["extent", "embedded extent", "vmdk parent", "qcow2 backing", "qcow2 data file"]
)
def test_a_disk_cannot_name_a_file_outside_the_package(run_import, tmp_path, trick):
    private = tmp_path / "private"
    private.write_bytes(CONTENT)
    extent = (
        f'version=1\nCID=1\nparentCID=ffffffff\ncreateType="monolithicFlat"\nRW 2048 FLAT "{private}" 0\n'
    )
    made = tmp_path / "made"
    if trick == "extent":
        made.write_text(f"# Disk DescriptorFile\n{extent}")
    elif trick == "embedded extent":
        header = disk(tmp_path, "vmdk")[:512]
        made.write_bytes(header[:12] + bytes(8) + header[20:] + extent.encode().ljust(20 * 512, b"\0"))
    elif trick == "vmdk parent":
        disk(tmp_path, "vmdk", name="private.vmdk")
        qemu_img(tmp_path, "create", "-f", "vmdk", "-b", tmp_path / "private.vmdk", "-F", "vmdk", made)
    else:
        option = (
            f"backing_file={private},backing_fmt=raw" if trick == "qcow2 backing" else f"data_file={private}"
        )
        qemu_img(tmp_path, "create", "-f", "qcow2", "-o", option, made, "1M")
    refusal = run_import(ova(tmp_path, made.read_bytes()), "--upload").refusal
    assert "keeps its data in other files" in refusal or "names a backing file" in refusal
    assert not [each for each in paths.cache_dir().rglob("*") if each.is_file()]


@pytest.mark.parametrize("href", ["../private", "{private}", "link", "%2e%2e/private", "file://{private}"])
def test_a_descriptor_cannot_name_a_file_outside_its_folder(run_import, tmp_path, href):
    disk(tmp_path, name="private")
    (folder := tmp_path / "package").mkdir()
    (folder / "link").symlink_to(tmp_path / "private")
    (folder / "box.ovf").write_text(envelope(system(), href=href.format(private=tmp_path / "private")))
    assert " the package" in run_import(folder / "box.ovf", "--upload").refusal


def test_an_archive_with_an_escaping_entry_is_refused(run_import, tmp_path):
    link = tarfile.TarInfo("link")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
    for entry in ({"../escaped": "x"}, {str(tmp_path / "escaped"): "x"}, {"link": link, "link/escaped": "x"}):
        assert "leads out of the archive" in run_import(ova(tmp_path, b"", entry), "--upload").refusal
    assert [each.name for each in tmp_path.iterdir()] == ["box.ova"]


def test_damaged_packages_are_refused(run_import, tmp_path):
    assert "damaged or incomplete" in run_import(ova(tmp_path, CONTENT).read_bytes()[:9000]).refusal
    assert "header is larger" in run_import(ova(tmp_path, b"", {"x" * 70_000: ""})).refusal
    assert "not in the format" in run_import(ova(tmp_path, b"junk"), "--upload").refusal
    assert "is not in the package" in run_import(ova(tmp_path, b"", href="other.vmdk"), "--upload").refusal
    bomb = gzip.compress(bytes(70 * 2**20), 1)
    assert "far larger" in run_import(ova(tmp_path, bomb, capacity="2^20"), "--upload").refusal
