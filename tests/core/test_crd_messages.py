"""What the API server says when it refuses a field."""

import json

import pytest

from tests.core.samples import appliance, application, boot


@pytest.mark.parametrize(
    ("obj", "expected"),
    [
        (
            appliance("one", volumes={"boot": boot(source={"registry": {"url": "quay.example/a:1"}})}),
            "must be an image URL that begins with docker://",
        ),
        (appliance("one", version="v1"), "must be a version such as 1.2.0"),
        (application({"a": {"class": "one", "identity": {"uuid": "12"}}}), "must be a UUID"),
        (application({"a": {"class": "one"}}, expose={"www": {"to": "a:in"}}), "must be MEMBER.TERMINAL"),
    ],
)
def test_a_refusal_is_in_words(namespace, obj, expected):
    text = json.dumps(obj | {"metadata": {"name": "one"}})
    said = namespace.kubectl("create", "--dry-run=server", "-f-", input=text, check=False).stderr
    assert expected in said
    assert "should match" not in said
