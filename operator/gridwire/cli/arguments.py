"""kubectl takes its connection flags before the verb too."""

_CONNECTION_FLAGS = ("-n", "--namespace", "--context", "--kubeconfig", "--as", "--as-group", "--as-uid")


def verb_first(arguments: list[str]) -> list[str]:
    """`-n shop status web` becomes `status web -n shop`."""
    start = 0
    while start < len(arguments) and arguments[start].partition("=")[0] in _CONNECTION_FLAGS:
        start += 1 if "=" in arguments[start] else 2
    flags, rest = arguments[:start], arguments[start:]
    end = rest.index("--") if "--" in rest else len(rest)
    return [*rest[:end], *flags, *rest[end:]] if rest else arguments
