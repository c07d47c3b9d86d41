from tests.deploy.support import CHARTS, helm, identities

CHART = CHARTS / "gridwire-example"


def test_a_release_scales_rolls_back_and_finds_its_data_again(cluster, namespace):
    def release(verb, *arguments):
        helm(verb, "notes", *arguments, f"--namespace={namespace}", cluster=cluster)

    def ready():
        return namespace.wait_condition("gwapp", "notes")["status"]["ready"]

    def data():
        password = namespace.get("secret", "notes-generated")["data"]
        claims = namespace.list("pvc")
        kept = [each["metadata"]["uid"] for each in claims if "ownerReferences" not in each["metadata"]]
        return password, kept

    release("install", CHART)
    assert ready() == "4/4"
    running, stored = identities(namespace, "vmi"), data()
    assert all(stored)

    release("upgrade", CHART, "--set=replicas=3")
    assert ready() == "5/5"
    release("rollback")
    assert ready() == "4/4"
    assert identities(namespace, "vmi") == running

    release("uninstall")
    namespace.wait(lambda: not namespace.list("gwapp") and not namespace.list("vm"), "the machines to go")
    release("install", CHART)
    assert ready() == "4/4"
    assert data() == stored
