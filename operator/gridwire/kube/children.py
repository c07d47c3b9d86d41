"""An Application's children, and answers to the planner's questions, from the API server and not from a cache."""

import asyncio
from collections.abc import Iterable, Sequence

from gridwire.kube.client import Client
from gridwire.kube.errors import ApiError, Conflict, Forbidden, NotFound, Unauthorized
from gridwire.model import kinds, labels
from gridwire.model.kinds import Kind, Object
from gridwire.model.questions import Answer, DryRun, Neighbours, Question, Read

Children = dict[Kind, dict[str, Object]]
_QUESTIONS_AT_ONCE = 8
_BAD_CONTENT = (400, 422)


async def read_children(
    kube: Client, namespace: str, application: str, of_kinds: Sequence[Kind] = kinds.CHILDREN
) -> Children:
    selector = f"{labels.APPLICATION}={application}"
    lists = await asyncio.gather(*(_list(kube, kind, namespace, selector) for kind in of_kinds))
    return {
        kind: {obj["metadata"]["name"]: obj for obj in objects}
        for kind, objects in zip(of_kinds, lists, strict=True)
    }


async def answer(kube: Client, namespace: str, questions: Iterable[Question]) -> dict[Question, Answer]:
    slots = asyncio.Semaphore(_QUESTIONS_AT_ONCE)

    async def one(question: Question) -> tuple[Question, Answer]:
        try:
            async with slots:
                return question, Answer(tuple(await _ask(kube, namespace, question)))
        except Unauthorized:
            raise
        except ApiError as error:
            if not isinstance(question, DryRun):
                return question, Answer() if isinstance(error, Forbidden) else Answer(error=str(error))
            if isinstance(error, Conflict | NotFound):
                return question, Answer()
            message = f"the cluster would refuse {question.kind.name} {question.name}: {error}"
            return question, Answer(error=message, is_invalid=error.code in _BAD_CONTENT)

    return dict(await asyncio.gather(*map(one, questions)))


async def _ask(kube: Client, namespace: str, question: Question) -> list[Object]:
    match question:
        case DryRun(kind=kind, body=body):
            send = kube.replace if "resourceVersion" in body["metadata"] else kube.create
            return [await send(kind, namespace, body, dry_run=True)]
        case Neighbours(application=application):
            selector = f"{labels.APPLICATION},{labels.APPLICATION}!={application}"
            return [
                each
                for kind in (kinds.VM, kinds.VMI)
                for each in await _list(kube, kind, namespace, selector)
            ]
        case Read(kind=kind, name=name, everywhere=everywhere):
            where = "" if everywhere else namespace
            if name:
                return list(filter(None, [await kube.find(kind, where, name)]))
            return await _list(kube, kind, where, question.labels, question.fields)


async def _list(kube: Client, kind: Kind, namespace: str, selector: str, fields: str = "") -> list[Object]:
    try:
        objects = await kube.list(kind, namespace, labels=selector, fields=fields)
    except NotFound:
        return []  # Its CRD is not installed.
    for obj in objects:
        obj["metadata"].pop("managedFields", None)
    return objects
