"""The operator's settings, where anyone who plans on its behalf can read them."""

import os

import orjson
from pydantic import TypeAdapter

from gridwire.kube.client import Client
from gridwire.kube.errors import Forbidden, KubeError, NotFound
from gridwire.model.kinds import CONFIG_MAP
from gridwire.model.settings import Settings

NAME = "gridwire-settings"
NAMESPACE_VARIABLE = "GRIDWIRE_OPERATOR_NAMESPACE"
_KEY = "settings.json"


async def publish_settings(kube: Client, settings: Settings) -> None:
    data = {_KEY: orjson.dumps(settings, default=str).decode()}
    known = await kube.find(CONFIG_MAP, settings.operator_namespace, NAME)
    if known is None:
        body = {"apiVersion": "v1", "kind": CONFIG_MAP.name, "metadata": {"name": NAME}, "data": data}
        await kube.create(CONFIG_MAP, settings.operator_namespace, body)
    elif known.get("data") != data:
        await kube.replace(CONFIG_MAP, settings.operator_namespace, {**known, "data": data})


async def read_settings(kube: Client, operator_namespace: str | None = None) -> Settings:
    """Never guesses: a plan made with other settings would show restarts that will not happen."""
    namespace = operator_namespace or os.environ.get(NAMESPACE_VARIABLE) or Settings().operator_namespace
    try:
        published = await kube.get(CONFIG_MAP, namespace, NAME)
    except (NotFound, Forbidden) as error:
        raise KubeError(
            f"cannot read the operator's settings in the namespace {namespace}: {error}. "
            f"If it runs in another, set {NAMESPACE_VARIABLE}."
        ) from error
    try:
        # A setting that an older operator does not publish has its default.
        return TypeAdapter(Settings).validate_json(published["data"][_KEY])
    except (KeyError, ValueError) as error:
        raise KubeError(
            f"the ConfigMap {namespace}/{NAME} was edited, or is from another version of the operator"
        ) from error
