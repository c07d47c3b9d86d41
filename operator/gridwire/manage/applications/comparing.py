"""What revisions held, for comparing them."""

from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.manage.applications.reading import read_application, read_observed
from gridwire.model import kinds
from gridwire.model.kinds import Object
from gridwire.planner.desired import read_records


async def read_revisions(kube: Client, namespace: str, name: str, *numbers: int) -> list[list[Object]]:
    """For each, the Application and then the classes that it used. Never the values of its Secrets."""
    application = await read_application(kube, namespace, name)
    stored = read_records(await read_observed(kube, application)).revisions
    found = []
    for number in numbers:
        if number not in stored or (revision := stored[number].read()) is None:
            raise GridwireError(f"Application {name} has no revision {number} that can be read")
        classes = [
            {"apiVersion": kinds.APPLICATION.api_version, **each.model_dump()}
            for each in revision.definitions
        ]
        found.append([application | {"spec": revision.spec}, *classes])
    return found
