"""Properties that hold for every input."""

import re
from pathlib import Path
from xml.sax.saxutils import escape

from hypothesis import given, settings
from hypothesis import strategies as st

from gridwire.importers.adl_syntax import parse_adl
from tests.importers.descriptors import collection, envelope, nic, product, setting, system

quick = settings(max_examples=25)
texts = st.text(st.characters(exclude_categories=("Cc", "Cs", "Cn")), min_size=1, max_size=70)
names = texts | st.sampled_from(["LAN", "lan", "a-b", "a_b", "a.b", "on", "1", "_", "-", "vm", "x" * 90])
RICH_OVF = envelope(
    collection(
        "app",
        '<StartupSection><Item ovf:id="box" ovf:order="1" ovf:startDelay="5"/></StartupSection>',
        product(setting("n", "3", "uint8", 'ovf:qualifiers="MinValue(1)"')),
        collection("inner", system("box", product(setting("m", "${n}")), hardware=nic(9))),
    )
)
SAMPLES = [
    RICH_OVF,
    *(
        Path(__file__).with_name(name).read_text(encoding="utf-8")
        for name in ("store.adl", "library.sdf.xml")
    ),
]


def attribute(text):
    return escape(text, {'"': "&quot;"})


@quick
@given(st.lists(names, min_size=1, max_size=4, unique=True), texts.filter(lambda text: "${" not in text))
def test_any_names_give_distinct_machines_with_their_properties(run_import, titles, value):
    properties = product(*(setting(attribute(each), attribute(value)) for each in titles))
    systems = (system(attribute(each), properties, hardware=nic(9, escape(each))) for each in titles)
    instances = run_import(envelope(collection(attribute(titles[0]), *systems))).instances
    assert len(instances) == len(titles)
    for instance in instances.values():
        keys = instance.group.spec.machine.ovf_keys
        assert {keys.get(p.name, p.name): p.text for p in instance.guest.properties} == dict.fromkeys(
            titles, value
        )


@quick
@given(st.data())
def test_an_unknown_element_anywhere_in_xml_is_listed(run_import, data):
    sample = data.draw(st.sampled_from([RICH_OVF, SAMPLES[2]]))
    places = [match.start() for match in re.finditer(r"</(?!Info|keypair|availabilityZone)", sample)]
    at = data.draw(st.sampled_from(places))
    result = run_import(f"{sample[:at]}<Novelty/>{sample[at:]}")
    assert result.exit_code == 0
    assert "Novelty" in result.stderr


@settings(max_examples=80)
@given(st.sampled_from(SAMPLES), st.data())
def test_a_damaged_file_gives_valid_manifests_or_a_refusal(run_import, sample, data):
    word = data.draw(st.sampled_from(list(re.finditer(r"[\w.$]+|[{}=]", sample))))
    other = data.draw(st.sampled_from(["", "0", "-1", "9" * 30, "é", "${x}", "$.", '"', "\n", "{"]))
    result = run_import(sample[: word.start()] + other + sample[word.end() :])
    assert result.objects if result.exit_code == 0 else result.refusal


@quick
@given(
    st.dictionaries(
        st.from_regex(r"[a-z_]{1,8}", fullmatch=True), texts.filter(lambda text: "\\" not in text)
    )
)
def test_adl_attributes_read_back(attributes):
    quoted = (key + '="' + value.replace('"', '\\"') + '"' for key, value in attributes.items())
    (statement,) = parse_adl(f"property p: {', '.join(quoted)} # remark".encode(), "file")
    assert (statement.kind, statement.name, statement.attributes) == ("property", "p", attributes)
