"""What the editor asks of the server."""

import asyncio
import base64
import binascii
import contextlib
import dataclasses
import time
from collections.abc import Sequence
from typing import Literal

from gridwire.compiler.sources import BundledCatalog, FileSources, Sources, bundled_catalogs
from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.kube.errors import Forbidden, KubeError, Unreachable
from gridwire.kube.published import read_settings
from gridwire.manage.applications.reading import managed_by, read_application
from gridwire.manage.applications.validation import Pins
from gridwire.manifests.records import read_ledger
from gridwire.model import kinds
from gridwire.model.application import ApplicationSpec
from gridwire.model.assembly import AssemblySpec
from gridwire.model.crds import structural_schema
from gridwire.model.faults import Invalid
from gridwire.model.files import read_manifests
from gridwire.model.kinds import Object
from gridwire.model.scaling import BUILT_IN_WATCHES
from gridwire.model.settings import Settings
from gridwire.planner.inventory import names_of
from gridwire.ui import deployment, findings
from gridwire.ui.analysis import describe, scope_id
from gridwire.ui.answers import File, Findings, Opened, Plan, Session, Versions
from gridwire.ui.clusters import Clusters
from gridwire.ui.files import Content, Files, encode
from gridwire.ui.merging import Bases
from gridwire.ui.secret_values import find_secrets
from gridwire.ui.stored import difference, text_of

_PATIENCE_SECONDS = 5
_OUTAGE_SECONDS = 30
"""A cluster that does not answer must not hold up every edit."""
_MOST_WORKS = 50


class Editing:
    def __init__(self, clusters: Clusters, files: Files) -> None:
        self._clusters = clusters
        self._files = files
        self._bases = Bases()
        self._works: dict[str, Object] = {}
        self._outages: dict[str, tuple[float, str]] = {}

    async def session(self) -> Session:
        contexts, problem = [], None
        try:
            contexts = self._clusters.contexts()
        except KubeError as error:
            problem = str(error)
        schemas = {
            "Application": structural_schema(ApplicationSpec),
            "Assembly": structural_schema(AssemblySpec),
        }
        files, watches = list(self._files.paths), list(BUILT_IN_WATCHES)
        return Session(contexts=contexts, problem=problem, files=files, schemas=schemas, watches=watches)

    async def open_file(self, file: str) -> File:
        return await self._shown_file(await asyncio.to_thread(self._files.read, file), file)

    async def save_file(self, file: str, text: str, version: str) -> str:
        """Returns the new version. Not in a thread, so that two saves cannot both find the one they expect."""
        return self._files.write(file, text, version)

    async def upload(self, file: str, data: str) -> File:
        try:
            content = await asyncio.to_thread(Content.of, base64.b64decode(data, validate=True), file)
        except binascii.Error:
            raise GridwireError("data: must be base64") from None
        return await self._shown_file(content, file)

    async def download(
        self, text: str, encoding: Literal["utf-8", "utf-16-le", "utf-16-be"], has_bom: bool
    ) -> str:
        """The file's bytes, in base64."""
        return base64.b64encode(encode(text, encoding, has_bom)).decode()

    async def keep_work(self, key: str, work: Object) -> None:
        """What a tab needs after a reload. It may hold secrets, which a browser's own storage would put on disk."""
        self._works.pop(key, None)
        self._works = dict([*self._works.items(), (key, work)][-_MOST_WORKS:])

    async def kept_work(self, key: str) -> Object | None:
        return self._works.get(key)

    async def open_application(self, context: str, namespace: str, name: str) -> Opened:
        """The Application, and after it the namespace's own assemblies and classes that it uses."""
        kube = await self._clusters.client(context)
        self._clusters.forget(context)
        sources = await self._clusters.sources(context)
        application, settings = await asyncio.gather(read_application(kube, namespace, name), _settings(kube))
        pins = await _pins(kube, [application])

        def gather() -> Opened:
            drawing = describe([application], sources, settings, pins)
            own = [
                definition.obj
                for class_name in sources.class_names(namespace)
                for definition in sources.definitions(namespace, class_name)
                if scope_id(definition.obj) in drawing.classes and namespace not in settings.catalogs
            ]
            text = text_of([application, *own])
            return Opened(
                text=text,
                secrets=find_secrets(text, sources, namespace),
                versions=self._bases.remember([application, *own]),
                managed_by=managed_by(application),
                drawing=drawing,
            )

        return await asyncio.to_thread(gather)

    async def analyse(
        self, text: str, context: str, namespace: str, file: str = "", check: bool = True
    ) -> Findings:
        """Without `check`, nothing is compiled."""
        source = await asyncio.to_thread(findings.Source, text, namespace)
        until, note = self._outages.get(context, (0.0, ""))
        if time.monotonic() >= until:
            try:
                if context:
                    return await self._analyse_live(source, context, check)
                note = ""
            except (KubeError, TimeoutError) as error:
                note = f"Checked against the bundled catalog, and not the cluster: {str(error) or 'it does not answer'}"
                if isinstance(error, Unreachable | TimeoutError):
                    self._outages[context] = time.monotonic() + _OUTAGE_SECONDS, note
        offline = await asyncio.to_thread(self._offline, file, namespace)
        result = await asyncio.to_thread(
            source.findings, offline, Settings(catalogs=bundled_catalogs()), {}, check
        )
        result.notes[:0] = [note] if note else []
        return result

    async def plan(self, text: str, context: str, namespace: str, seen: Versions) -> Plan:
        kube, sources = await self._clusters.client(context), await self._clusters.sources(context)
        source = await asyncio.to_thread(findings.Source, text, namespace)
        writes = await deployment.read_writes(kube, await asyncio.to_thread(source.deployable))
        changed = [write for write in writes if write.live and not write.is_secret]
        before, after = [write.live for write in changed if write.live], [write.body for write in changed]
        # A new class may make a value secret.
        classes = FileSources([write.given for write in writes if not write.live], sources)
        lines = await asyncio.to_thread(difference, before, after, classes, namespace)
        stale = [self._bases.stale(write, seen) for write in writes if write.is_stale(seen)]
        # An edit that the text already holds cannot be overwritten by it.
        stale = [each for each in stale if each.edits != []]
        self._bases.remember([write.live for write in writes if write.live])
        return await deployment.plan(kube, writes, seen, stale, lines, source.passed_over())

    async def deploy(
        self, text: str, context: str, namespace: str, planned: Versions, new_namespaces: Sequence[str] = ()
    ) -> Versions:
        kube = await self._clusters.client(context)
        objects = await asyncio.to_thread(lambda: findings.Source(text, namespace).deployable())
        try:
            return self._bases.remember(await deployment.deploy(kube, objects, planned, new_namespaces))
        finally:
            self._clusters.forget(context)

    async def _analyse_live(self, source: findings.Source, context: str, check: bool) -> Findings:
        kube, live = await self._clusters.client(context), await self._clusters.sources(context)
        async with asyncio.timeout(_PATIENCE_SECONDS):
            settings, pins = await asyncio.gather(_settings(kube), _pins(kube, source.objects))
        return await asyncio.to_thread(source.findings, live, settings, pins, check)

    async def _shown_file(self, content: Content, file: str) -> File:
        sources = await asyncio.to_thread(self._offline, file, "default")
        secrets = await asyncio.to_thread(find_secrets, content.text, sources, "default")
        return File.model_validate(dataclasses.asdict(content) | {"secrets": secrets})

    def _offline(self, file: str, namespace: str) -> Sources:
        """The other files of the command line, over the bundled catalog."""
        objects = []
        for path in (path for name, path in self._files.paths.items() if name != file):
            # Its faults are shown when it is opened.
            with contextlib.suppress(Invalid):
                objects += read_manifests([path], namespace)
        return FileSources(objects, BundledCatalog())


async def _settings(kube: Client) -> Settings:
    """The defaults will do for drawing. A plan insists on the operator's own."""
    try:
        return await read_settings(kube)
    except Unreachable:
        raise
    except KubeError:
        return Settings()


async def _pins(kube: Client, objects: Sequence[Object]) -> Pins:
    pins = {}
    for names in (names_of(obj) for obj in objects if obj["kind"] == kinds.APPLICATION.name):
        with contextlib.suppress(Forbidden, Invalid):
            if stored := await kube.find(kinds.CONFIG_MAP, names.namespace, names.ledger):
                pins[names.namespace, names.application] = read_ledger(stored).allocations.pins
    return pins
