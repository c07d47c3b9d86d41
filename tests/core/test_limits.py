"""Input that would cost too much is refused. benchmarks/ has the times."""

import pytest

from gridwire.model import limits
from tests.core.samples import appliance, application, assembly, compiled, faults, guests

DOUBLING = '{% set a = "xxxxxxxx" %}' + "{% set a = a ~ a %}" * 60 + "{{ a }}"
BOMBS = {
    "loops": "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
    "filtered loops": "{% for a in range(99999) %}{% for b in range(99999) if false %}{% endfor %}{% endfor %}",
    "output": "{% for a in range(99999) %}" + "x" * 50_000 + "{% endfor %}",
    "doubling": DOUBLING,
    "nested lists": "{% set a = [1] %}" + "{% set a = [a, a] %}" * 60 + "{{ a }}",
    "repetition": '{{ "x" * 10000000000 }}',
    "power": "{{ 9 ** 9 ** 9 ** 9 }}",
    "squaring": "{% set a = 99999 %}" + "{% set a = a * a %}" * 60,
    "formatting": '{{ "%9999999999s" % "x" }}',
    "format method": '{{ "{:9999999999}".format(1) }}',
    "padding": '{{ "x".ljust(9999999999) }}',
    "indent": '{{ "a\\nb" | indent(9999999999) }}',
    "replace": '{% set a = range(9999) | join %}{{ a | replace("", a) }}',
    "join": "{% set a = range(9999) | join %}{{ a | join(a) }}",
    "mapped": '{% set a = range(999) | join %}{{ range(9999) | map("replace", "", a) | list }}',
    "macro": "{% macro m() %}{{ m() }}{{ m() }}{% endmacro %}{{ m() }}",
    "recursive loop": "{% for a in [1] recursive %}{{ loop([1, 1]) }}{% endfor %}",
    "include": '{% include "/etc/passwd" %}',
    "attribute": "{{ instance.__class__.__mro__ }}",
    "parentheses": "{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}",
    "tokens": "{{a}}" * 20_000,
}


def with_template(template):
    return [appliance("one", files={"/f": {"template": template}}), application({"a": {"class": "one"}})]


def expanding(depth, fan, leaf):
    objects = [leaf]
    for level in range(depth):
        members = {f"m{index}": {"class": objects[-1]["metadata"]["name"]} for index in range(fan)}
        objects.append(assembly(f"level{level}", members=members))
    return [*objects, application({"top": {"class": f"level{depth - 1}"}})]


@pytest.mark.parametrize("name", BOMBS)
def test_a_template_bomb_is_refused(name):
    (fault,) = faults(with_template(BOMBS[name]))
    assert fault.startswith("ApplianceClass/one: spec.files[/f].template: ")


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (
            '{{ "a b" | quote }} {{ {"k": [1, true]} | tojson }} {{ true }} {{ 7 % 4 * 2 ** 2 }}',
            "'a b' {\"k\": [1, true]} true 12",
        ),
        ('{% for k, v in {"a": 1, "b": 2}.items() %}{{ k }}{{ loop.index }}{{ v }}{% endfor %}', "a11b22"),
        ('{% set xs = "c,a,b".split(",") | sort %}{{ xs[1:] | join("-") }} {{ xs[0] }}', "b-c a"),
        ('{{ [{"a": 1}, {"a": 2}] | map(attribute="a") | select("gt", 1) | list | length }}', "1"),
        ("{{ instance.other | default(instance.name) }} {{ nothing is defined }}", "a.0 false"),
    ],
)
def test_ordinary_templates_work(template, expected):
    assert guests(compiled(with_template(template)))["a.0"].files[0].content == expected


def test_millions_of_instances_are_refused():
    (fault,) = faults(expanding(7, 10, appliance("leaf")))
    assert f"more than {limits.INSTANCES:,} instances" in fault


def test_millions_of_empty_assemblies_are_refused():
    (fault,) = faults(expanding(9, 10, assembly("leaf")))
    assert f"more than {limits.EXPANDED_PARTS:,} parts" in fault


def test_nesting_is_allowed_up_to_its_limit():
    (instance,) = compiled(expanding(limits.NESTING_DEPTH, 1, appliance("leaf"))).instances
    assert instance.name == "top" + ".m0" * limits.NESTING_DEPTH + ".0"
    assert "nest deeper" in faults(expanding(limits.NESTING_DEPTH + 1, 1, appliance("leaf")))[0]


def test_a_backtracking_pattern_costs_nothing():
    one = appliance("one", properties={"p": {"pattern": "(a+)+b"}})
    (fault,) = faults([one, application({"a": {"class": "one", "properties": {"p": "a" * 4000}}})])
    assert "must match the pattern" in fault


def test_configuration_too_large_for_a_config_map_is_refused():
    files = {f"/f{index}": {"content": "x" * limits.TEXT_CHARS} for index in range(6)}
    (fault,) = faults([appliance("one", files=files), application({"a": {"class": "one"}})])
    assert f"more than {limits.GUEST_CONFIG_BYTES:,} bytes" in fault
