from tests.deploy.support import ROOT, helm


def test_the_plain_chart_powers_on_as_many_machines_as_the_demo(cluster, namespace):
    helm("install", "demo", ROOT / "benchmarks/peer-chart", f"--namespace={namespace}", cluster=cluster)

    def phases():
        return [each["status"]["phase"] for each in namespace.list("vmi")]

    namespace.wait(lambda: phases() == ["Running"] * 5, "five machines")
