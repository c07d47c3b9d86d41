"""Reaches the API server that one kubeconfig file names."""

import functools

import urllib3


def client(kubeconfig):
    # A sandbox writes its kubeconfig anew at each start.
    return _client(kubeconfig, kubeconfig.stat().st_mtime_ns)


@functools.cache
def _client(kubeconfig, _version):
    # Importing it takes longer than most runs of one test.
    from kubernetes import config

    return config.new_client_from_config(str(kubeconfig), persist_config=False)


def authorization(kubeconfig):
    return {each["key"]: each["value"] for each in client(kubeconfig).configuration.auth_settings().values()}


def stream(kubeconfig, path):
    """The unread answer to a GET, for watches and logs."""
    api = client(kubeconfig)
    response = api.rest_client.pool_manager.request(
        "GET",
        api.configuration.host + path,
        headers=authorization(kubeconfig),
        preload_content=False,
        timeout=urllib3.Timeout(connect=30, read=None),
    )
    assert response.status == 200, f"GET {path}: {response.status} {response.data}"
    return response
