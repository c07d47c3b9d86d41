# Any Debian from 12 on, or a derivative whose python3 is at least 3.11.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS runtime
# The chart's DaemonSet runs nft from this image too.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends python3 nftables \
    && rm -rf /var/lib/apt/lists/*

FROM runtime AS build
# For a mirror of the Python index.
ARG PIP_INDEX_URL
ARG PIP_CERT
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends python3-venv
COPY . /source
# py-rattler serves only the sandbox.
RUN python3 -m venv /opt/gridwire \
    && /opt/gridwire/bin/pip install --no-cache-dir /source \
    && /opt/gridwire/bin/pip uninstall --yes py-rattler setuptools pip

FROM runtime
COPY --from=build /opt/gridwire /opt/gridwire
ENV PATH=/opt/gridwire/bin:/usr/sbin:/usr/bin:/sbin:/bin
# kopf asks for the user's name, and fails if the user ID has none.
ENV USER=gridwire
# A number, so that the kubelet can tell that it is not root.
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["gridwire", "operator"]
