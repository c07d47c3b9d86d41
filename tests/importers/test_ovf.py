from xml.etree import ElementTree

import pytest

from gridwire.manifests.sealed import sealed_files
from tests.importers.descriptors import collection, envelope, item, nic, product, setting, system


def environment(instance):
    root = ElementTree.fromstring(sealed_files(instance)["ovf-env.xml"])
    return dict(tuple(each.attrib.values()) for each in root.iterfind(".//{*}Property"))


def test_hardware_is_kept_in_order(run_import):
    hardware = (
        item(5, 17, HostResource="ovf:/disk/blank", Parent=3, AddressOnParent=2)
        + item(6, 15, HostResource="ovf:/file/iso", Parent=3)
        + "".join(nic(10 + n, Address=f"00-50-56-00-00-{n:02}") for n in range(11))
        + item(7, 3, 'ovf:bound="max"', VirtualQuantity=8)
        + '<vmw:Config vmw:key="firmware" vmw:value="efi"/>'
        + '<vmw:Config vmw:key="bootOptions.efiSecureBootEnabled" vmw:value="true"/>'
        + '<vmw:Config vmw:key="uuid" vmw:value="42000000-0000-4000-8000-00000000000a"/>'
    )
    result = run_import(
        envelope(
            system(hardware=hardware),
            files='<File ovf:id="iso" ovf:href="tools.iso" ovf:size="3000000"/>',
            disks='<Disk ovf:diskId="blank" ovf:capacity="5" ovf:capacityAllocationUnits="GigaBytes"/>',
        )
    )
    spec, vm = result.spec("ApplianceClass"), result.instances["vm.0"]
    assert spec["resources"] == {"cpu": {"default": 1, "max": 8}, "memory": {"default": "128Mi"}}
    assert [(d.volume, d.claim.size) for d in vm.disks] == [
        ("disk1", 2**30),
        ("disk2", 5 * 2**30),
        ("cdrom1", 3 * 2**20),
    ]
    assert (spec["volumes"]["disk1"]["boot"], spec["volumes"]["disk2"]["type"]) == (True, "blank")
    assert [each.mac for each in vm.nics] == [f"00:50:56:00:00:{n:02}" for n in range(11)]
    assert vm.uuid == "42000000-0000-4000-8000-00000000000a"
    machine = vm.group.spec.machine
    assert (machine.firmware, machine.secure_boot, machine.disk_bus, machine.nic_model) == (
        "efi",
        True,
        "sata",
        "e1000",
    )
    assert "no lsilogic controller" in result.stderr


def test_boot_order_chooses_the_disk(run_import):
    text = envelope(
        system(
            "box",
            '<vmw:BootOrderSection vmw:instanceId="5" vmw:type="disk"/>',
            hardware=item(5, 17, HostResource="ovf:/disk/d2", Parent=3, AddressOnParent=2),
        ),
        files='<File ovf:id="f2" ovf:href="second.vmdk"/>',
        disks='<Disk ovf:diskId="d2" ovf:fileRef="f2" ovf:capacity="1048576"/>',
    )
    volumes = run_import(text).spec("ApplianceClass")["volumes"]
    assert [name for name, each in volumes.items() if each.get("boot")] == ["disk2"]


def test_ovf_2_from_virtualbox(run_import):
    machine = """<vbox:Machine uuid="{42000000-0000-4000-8000-00000000000b}"><Hardware><Firmware type="EFI"/><Network>
      <Adapter slot="0" enabled="true" MACAddress="0800270000AA" type="virtio"/><Adapter slot="1" enabled="false"/>
      </Network></Hardware></vbox:Machine>"""
    hardware = item(9, 10, tag="EthernetPortItem", Connection="LAN", ResourceSubType="E1000")
    vm = run_import(envelope(system("box", machine, hardware=hardware), version=2)).instances["vm.0"]
    assert [(each.mac, each.wire.name) for each in vm.nics] == [("08:00:27:00:00:aa", "LAN")]
    assert (vm.group.spec.machine.nic_model, vm.group.spec.machine.firmware, vm.uuid[-1]) == (
        "virtio",
        "efi",
        "b",
    )


def test_nested_collections_share_networks_and_start_in_order(run_import):
    startup = """<StartupSection><Item ovf:id="back" ovf:order="1" ovf:startDelay="4000" ovf:stopDelay="45"/>
      <Item ovf:id="web" ovf:order="2" ovf:startDelay="7" ovf:stopAction="suspend" ovf:stopDelay="0"/>
      <Item ovf:id="spare" ovf:order="3" ovf:startAction="none"/></StartupSection>"""
    inner = '<StartupSection><Item ovf:id="db" ovf:order="1"/><Item ovf:id="cache" ovf:order="2"/></StartupSection>'
    scale = '<ScaleOutSection ovf:id="web"><InstanceCount ovf:default="2"/></ScaleOutSection>'
    back = collection("back", inner, system("db", hardware=nic(9)), system("cache", hardware=nic(9)))
    web = system("web", hardware=nic(9, Address="00:50:56:00:00:01"))
    result = run_import(envelope(collection("Shop", startup, scale, web, back, system("spare"))))
    instances = result.instances
    assert list(instances) == ["back.db.0", "back.cache.0", "web.0", "web.1", "spare.0"]
    assert {each.wire.name for instance in instances.values() for each in instance.nics} == {"LAN"}
    delays = [each.group.spec.readiness and each.group.spec.readiness.delay for each in instances.values()]
    assert delays == [None, "4000s", "7s", "7s", None]
    assert instances["back.cache.0"].group.spec.start_timeout == "5800s"
    assert [instances[name].group.member.stop_timeout for name in ("back.db.0", "web.0")] == ["45s", None]
    assert instances["spare.0"].group.member.standby
    assert "stopAction suspend" in result.stderr
    assert "00:50:56:00:00:01, which several machines would have" in result.stderr


def test_a_guest_sees_its_own_and_its_collections_properties(run_import):
    outer = product(setting("db.ip", "10.0.0.5"), setting("unset", attributes='ovf:qualifiers="MinLen(1)"'))
    own = product(
        setting("peer", "${db.ip}"),
        setting("ssh-on", "True", "boolean"),
        setting("size", "007", "uint8"),
        setting("note", "a &lt;b&gt; &amp; &quot;c&quot;&#10;d"),
        attributes='ovf:class="com.example" ovf:instance="1"',
    )
    result = run_import(envelope(collection("app", outer, system("box", own))))
    assert environment(result.instances["box.0"]) == {
        "db.ip": "10.0.0.5",
        "unset": "",
        "com.example.peer.1": "10.0.0.5",
        "com.example.ssh-on.1": "True",
        "com.example.size.1": "007",
        "com.example.note.1": 'a <b> & "c"\nd',
    }
    assert result.spec("Application")["members"]["box"]["properties"]["peer"] == {"from": "db_ip"}


def test_qualifiers_become_constraints(run_import):
    properties = product(
        setting("port", "80", "uint16", 'ovf:qualifiers="MinValue(1),MaxValue(1024)"'),
        setting("mode", "a,b", attributes="""ovf:qualifiers='ValueMap{"a,b", "c"}'"""),
        setting("host", "x", attributes='ovf:qualifiers="MaxLen(63)"'),
        setting("odd", "long", attributes='ovf:qualifiers="MaxLen(2)"'),
    )
    result = run_import(envelope(system("box", properties)))
    assert result.spec("ApplianceClass")["properties"] == {
        "port": {"type": "integer", "min": 1, "max": 1024, "default": 80},
        "mode": {"type": "string", "values": ["a,b", "c"], "default": "a,b"},
        "host": {"type": "string", "pattern": "(?s).{0,63}", "default": "x"},
        "odd": {"type": "string", "default": "long"},
    }
    assert 'from property "odd": MaxLen' in result.stderr


def test_a_password_goes_only_to_a_secret(run_import):
    result = run_import(
        envelope(system("box", product(setting("pw", "hunter2", attributes='ovf:password="true"'))))
    )
    assert [each["kind"] for each in result.objects if "hunter2" in str(each)] == ["Secret"]
    assert "hunter2" not in result.stderr
    vm = result.instances["vm.0"]
    assert vm.guest.has_secrets
    assert environment(vm) == {"pw": "hunter2"}


@pytest.mark.parametrize(
    ("options", "memory", "tier", "nics"), [((), 256, "m", 0), (("--configuration", "large"), 1024, "l", 1)]
)
def test_deployment_options(run_import, options, memory, tier, nics):
    choices = """<DeploymentOptionSection><Configuration ovf:id="small"/>
      <Configuration ovf:id="medium" ovf:default="true"/><Configuration ovf:id="large"/></DeploymentOptionSection>"""
    hardware = (
        item(2, 4, 'ovf:configuration="medium large"', VirtualQuantity=256)
        + item(2, 4, 'ovf:configuration="large"', VirtualQuantity=1, AllocationUnits="byte * 2 ^ 30")
        + item(9, 10, 'ovf:configuration="large"', Connection="LAN")
    )
    tiers = product(setting("tier", "m", inner='<Value ovf:value="l" ovf:configuration="large"/>'))
    result = run_import(envelope(choices, system("box", tiers, hardware=hardware)), *options)
    vm = result.instances["vm.0"]
    assert (vm.group.hardware.memory, environment(vm), len(vm.nics)) == (memory * 2**20, {"tier": tier}, nics)
    assert "--configuration chooses small" in result.stderr


def test_networks_can_be_mapped(run_import):
    hardware = (
        nic(8, Address="00:50:56:00:00:01")
        + nic(9, "Site net")
        + nic(10, "Site net", AutomaticAllocation="false")
    )
    text = envelope(system(hardware=hardware))
    result = run_import(text, "--network", "LAN=pod", "--network", "Site net=vlan20")
    vm = result.instances["vm.0"]
    assert (vm.group.spec.machine.management_nic, vm.guest.management_mac) == (True, "00:50:56:00:00:01")
    assert [each.wire.network and each.wire.network.attachment for each in vm.nics] == ["vlan20", None]
    assert (
        run_import(text, "--network", "LAN=10.9.0.0/24").instances["vm.0"].nics[0].dhcp_address
        == "10.9.0.1/24"
    )
    assert "only a system's first NIC" in run_import(text, "--network", "Site net=pod").refusal
    assert "it has: LAN, Site net" in run_import(text, "--network", "lan=pod").refusal


def test_whatever_is_not_read_is_listed(run_import):
    hardware = (
        item(8, 35, ElementName="Sound card")
        + nic(9, ResourceSubType="VmxNet3", Reservation=5)
        + '<vmw:ExtraConfig vmw:key="guestinfo.token" vmw:value="hunter2"/>'
    )
    sections = "<EulaSection><License>Terms</License></EulaSection><InstallSection><Info/></InstallSection>"
    text = envelope(
        system("box", sections, hardware=hardware), files='<File ovf:id="x" ovf:href="icon.png"/>'
    )
    notes = run_import(text).stderr
    for word in (
        "Sound card",
        "vmxnet3",
        "Reservation",
        "guestinfo.token",
        "licence",
        "InstallSection",
        "icon.png",
    ):
        assert word in notes
    assert 'network "Site net"' in notes
    assert "hunter2" not in notes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (envelope(system(disk="gone")), 'line 13: HostResource "ovf:/disk/gone" names no disk'),
        (envelope(collection("a", system(), system())), 'the id "box" is repeated'),
        (envelope(system(), capacity="bananas"), "is not a unit of bytes"),
        (envelope(system(), capacity="2^60"), "is larger than 64Ti"),
        (envelope(system()).replace('ovf:fileRef="f1"', 'ovf:parentRef="d1"'), "is its own parent"),
        (envelope(system(), version=3), "is not the namespace of OVF 1 or 2"),
        (envelope(), "describes no VirtualSystem"),
        (envelope(collection("a", system(), *(collection(n) for n in range(500)))), "at most 500 classes"),
        (envelope(system(hardware="".join(nic(n) for n in range(10, 50)))), "has 40 NICs"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_faulty_descriptor_is_refused_with_its_cause(run_import, text, cause):
    assert cause in run_import(text).refusal
