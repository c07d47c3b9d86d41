"""What the editor asks of the server. Text goes out with its secret values hidden, and comes in restored."""

import asyncio
import base64
import binascii
import contextlib
import difflib
import time
from collections.abc import Sequence

from gridwire.compiler.sources import BundledCatalog, FileSources, Sources
from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.kube.errors import Forbidden, KubeError, Unreachable
from gridwire.kube.published import read_settings
from gridwire.manage.applications.reading import managed_by, read_application
from gridwire.manifests.records import read_ledger
from gridwire.model import kinds
from gridwire.model.application import ApplicationSpec
from gridwire.model.assembly import AssemblySpec
from gridwire.model.crds import structural_schema
from gridwire.model.faults import Invalid
from gridwire.model.files import parse_manifests, read_manifests
from gridwire.model.kinds import Object
from gridwire.model.scaling import BUILT_IN_WATCHES
from gridwire.model.settings import Settings
from gridwire.model.yaml_text import dump_documents
from gridwire.planner.inventory import names_of
from gridwire.ui import deployment
from gridwire.ui.analysis import Classes, analyse, scope_id
from gridwire.ui.answers import Analysis, File, Findings, Opened, Plan, Session, Versions
from gridwire.ui.clusters import Clusters
from gridwire.ui.files import Content, Files
from gridwire.ui.secret_values import Vault
from gridwire.ui.stored import as_written, version_of

SOURCE = "source"
"""The origin of faults in the YAML itself."""
_OUTAGE_SECONDS = 30
"""A cluster that does not answer must not hold up every edit."""


class Editing:
    def __init__(self, clusters: Clusters, files: Files) -> None:
        self._clusters = clusters
        self._files = files
        self._vault = Vault()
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
        return self._files.write(file, self._vault.restore(text), version)

    async def upload(self, file: str, data: str) -> File:
        try:
            content = await asyncio.to_thread(Content.of, base64.b64decode(data, validate=True), file)
        except binascii.Error:
            raise GridwireError("data: must be base64") from None
        return await self._shown_file(content, file)

    async def download(self, text: str) -> str:
        """For a file, and so with the secret values that the manifest had in it."""
        return self._vault.restore(text)

    async def open_application(self, context: str, namespace: str, name: str) -> Opened:
        """The Application, and after it the namespace's own assemblies and classes that it uses."""
        kube = await self._clusters.client(context)
        self._clusters.forget(context)
        sources = await self._clusters.sources(context)
        application, settings = await asyncio.gather(read_application(kube, namespace, name), _settings(kube))

        def gather() -> Opened:
            classes = Classes(sources, settings)
            classes.add_application(application, {})
            own = [
                definition.obj
                for class_name in sources.class_names(namespace)
                for definition in sources.definitions(namespace, class_name)
                if scope_id(definition.obj) in classes.by_id and namespace not in settings.catalogs
            ]
            objects = [application, *own]
            return Opened(
                text=self._shown(objects, sources, namespace),
                versions={scope_id(obj): version_of(obj) for obj in objects},
                managed_by=managed_by(application),
            )

        return await asyncio.to_thread(gather)

    async def analyse(
        self, text: str, context: str, namespace: str, file: str = "", check: bool = True
    ) -> Analysis | Findings:
        try:
            objects = await self._objects(text, namespace)
        except Invalid as invalid:
            return Findings(faults=list(invalid.faults), notes=[])
        notes = []
        until, outage = self._outages.get(context, (0.0, ""))
        if time.monotonic() < until:
            notes.append(outage)
        elif context:
            try:
                kube, live = await self._clusters.client(context), await self._clusters.sources(context)
                settings, pins = await asyncio.gather(_settings(kube), _pins(kube, objects))
                return await asyncio.to_thread(analyse, objects, live, settings, namespace, pins, check)
            except KubeError as error:
                notes.append(f"Checked against the bundled catalog, and not the cluster: {error}")
                if isinstance(error, Unreachable):
                    self._outages[context] = time.monotonic() + _OUTAGE_SECONDS, notes[0]
        offline = await asyncio.to_thread(self._offline, file, namespace)
        result = await asyncio.to_thread(analyse, objects, offline, Settings(), namespace, {}, check)
        result.notes[:0] = notes
        return result

    async def plan(self, text: str, context: str, namespace: str, seen: Versions) -> Plan:
        kube, sources = await self._clusters.client(context), await self._clusters.sources(context)
        writes = await deployment.read_writes(kube, await self._objects(text, namespace))

        def difference() -> list[str]:
            changed = [write for write in writes if write.live and not write.is_secret]
            before = self._shown([write.live for write in changed if write.live], sources, namespace)
            new_classes = FileSources([write.given for write in writes], sources)
            after = self._shown([write.body for write in changed], new_classes, namespace)
            return list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:]

        return await deployment.plan(kube, writes, seen, await asyncio.to_thread(difference))

    async def deploy(self, text: str, context: str, namespace: str, planned: Versions) -> Versions:
        kube = await self._clusters.client(context)
        self._clusters.forget(context)
        return await deployment.deploy(kube, await self._objects(text, namespace), planned)

    async def _objects(self, text: str, namespace: str) -> list[Object]:
        return await asyncio.to_thread(parse_manifests, self._vault.restore(text), SOURCE, namespace)

    def _shown(self, objects: Sequence[Object], sources: Sources, namespace: str) -> str:
        return self._vault.hide(dump_documents(map(as_written, objects)), SOURCE, sources, namespace)

    async def _shown_file(self, content: Content, file: str) -> File:
        sources = await asyncio.to_thread(self._offline, file, "default")
        text = await asyncio.to_thread(self._vault.hide, content.text, file, sources, "default")
        return File(text=text, version=content.version, newline=content.newline)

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


async def _pins(kube: Client, objects: Sequence[Object]) -> dict[str, dict[str, str]]:
    pins = {}
    for names in (names_of(obj) for obj in objects if obj["kind"] == kinds.APPLICATION.name):
        with contextlib.suppress(Forbidden, Invalid):
            if stored := await kube.find(kinds.CONFIG_MAP, names.namespace, names.ledger):
                pins[names.application] = read_ledger(stored).allocations.pins
    return pins
