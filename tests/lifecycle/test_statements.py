"""`gridwire statement` on what the operator has metered."""

import csv
import json
import subprocess
import sys
import time
from pathlib import Path

import pytest


def statement(app, *arguments):
    live = ["-n", app.ns.name, "--kubeconfig", app.ns.cluster.kubeconfig]
    return subprocess.run(
        [Path(sys.executable).with_name("gridwire"), "statement", *live, *arguments],
        capture_output=True,
        text=True,
    )


def test_a_statement_outlives_its_application_and_counts_nothing_twice(app):
    began = time.time()
    app.start()
    time.sleep(1.1)
    app.ns.cluster.operator.restart()
    app.ns.delete("gwapp", "app")
    app.ns.wait_gone("gwapp", "app")
    lived = time.time() - began

    lines = {each["instance"]: each for each in json.loads(statement(app, "app", "-o", "json").stdout)}
    assert sorted(name for name in lines if "image" not in name) == [
        "db.0",
        "lb.0",
        "volume rows",
        "web.0",
        "web.1",
    ]
    assert 1 <= lines["db.0"]["cpu_core_hours"] * 3600 <= lived + 1.01
    assert lines["db.0"]["storage_gib_hours"] > 0

    (row,) = csv.DictReader(
        statement(app, "--by", "namespace", "--price", "cpu=3600", "-o", "csv").stdout.splitlines()
    )
    assert float(row["cost"]) == pytest.approx(
        sum(each["cpu_core_hours"] for each in lines.values()) * 3600, abs=0.02
    )
    assert statement(app).stdout.splitlines()[-1].startswith("total")
    assert statement(app, "--to", "2020-01-01").stdout == "Nothing was used in that period.\n"
    assert "'--price': \"gpu\" is not one of" in statement(app, "--price", "gpu=1").stderr
