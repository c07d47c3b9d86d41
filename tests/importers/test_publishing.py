from gridwire import paths
from tests.images.test_push import docker_config, pull, registry  # noqa: F401
from tests.importers.descriptors import envelope, system, write_ova


def test_a_disk_is_pushed_under_the_url_that_the_class_names(run_import, registry, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setenv("GRIDWIRE_CACHE", str(tmp_path / "cache"))
    raw = (bytes(510) + b"\x55\xaa").ljust(2**20, b"\0")
    ova = write_ova(tmp_path / "box.ova", {"box.ovf": envelope(system()), "box.vmdk": raw})
    result = run_import(ova, "--upload", "--registry", f"{registry}/vms", "--insecure")
    url = result.spec("ApplianceClass")["volumes"]["disk1"]["source"]["registry"]["url"]
    assert url.startswith(f"docker://{registry}/vms/box:")
    _, content = pull(registry, "vms/box", url.rpartition(":")[2])
    assert content == paths.stored_image(url).read_bytes()
