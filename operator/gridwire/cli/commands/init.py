"""Write a first manifest to edit."""

import re
from pathlib import Path

import click

from gridwire.errors import GridwireError

_APPLICATION = """\
# Check it with `gridwire validate -f`, and see the other classes with `gridwire catalog list`.
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {{name: "{name}"}}
spec:
  properties:
    db_password: {{generate: true}}
  volumes:
    data: {{size: 1Gi}}              # It outlives the Application.
  members:
    balancer: {{class: system/balancer}}
    web:
      class: system/web
      replicas: 2
      properties:
        title: "{name}"
        db_password: {{from: db_password}}
    database:
      class: system/postgresql
      properties:
        password: {{from: db_password}}
      volumes: {{data: data}}
  connections:                     # Nothing passes but along these.
    - {{from: balancer.out, to: web.in}}
    - {{from: web.db, to: database.in}}
  expose:
    www: {{to: balancer.in}}
"""
_CLASS = """\
# Build its image with `gridwire image build -f`, and publish that with `gridwire image push -f`.
apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {{name: "{name}"}}
spec:
  terminals:
    in: {{direction: input, protocol: http}}
  properties:
    greeting: {{default: Hello}}
  volumes:
    boot:
      boot: true
      disposable: true             # A new image replaces it, so keep data on a placeholder.
      size: 1Gi
      source: {{registry: {{url: "docker://registry.example/{name}:1.0.0"}}}}
      build: {{packages: [{packages}]}}
  files:
    /srv/www/index.html:
      template: "{{{{ properties.greeting }}}} from {{{{ instance.name }}}}"
  hooks:
    start: busybox httpd -p 80 -h /srv/www      # Start your service here, in the background.
  readiness: {{terminal: in}}
---
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {{name: "{name}"}}
spec:
  members:
    server: {{class: "{name}"}}
  expose:
    www: {{to: server.in}}
"""


@click.command(help=f"{__doc__} It is a web application from the catalog, or a class of your own.")
@click.argument("name")
@click.option("--class", "own_class", is_flag=True, help="Write a class, and an Application that tries it.")
@click.option(
    "--package", "packages", multiple=True, help="A Debian package for the class's image. It implies --class."
)
@click.option(
    "-f", "--filename", type=click.Path(allow_dash=True), help="Where to write; by default, NAME.yaml."
)
def command(name: str, own_class: bool, packages: tuple[str, ...], filename: str | None) -> None:
    if not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", name):
        raise click.BadParameter("must be at most 63 lower-case letters, digits and -", param_hint="NAME")
    for package in (each for each in packages if not re.fullmatch(r"[a-z0-9][a-z0-9+.-]+", each)):
        raise click.BadParameter(f"{package!r} is not the name of a Debian package", param_hint="--package")
    template = _CLASS if own_class or packages else _APPLICATION
    text = template.format(name=name, packages=", ".join(f'"{each}"' for each in packages))
    if filename == "-":
        click.echo(text, nl=False)
        return
    path = Path(filename or f"{name}.yaml")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise GridwireError(f"{path}: {error.strerror}; nothing was written") from None
    click.echo(f"wrote {path}")
