"""What the operator counts as it works. docs/operator.md lists every metric."""

from prometheus_client import Counter, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

_SECONDS = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

QUEUE_WAIT = Histogram("gridwire_queue_wait_seconds", "From a change to its reconcile.", buckets=_SECONDS)
RECONCILES = Counter("gridwire_reconciles", "Reconciles, by how they ended.", ["kind", "result"])
RECONCILE_TIME = Histogram("gridwire_reconcile_seconds", "Time in one reconcile.", buckets=_SECONDS)
COMPILES = Counter("gridwire_compiles", "Applications compiled.")
ACTIONS = Counter("gridwire_actions", "Changes made to children.", ["kind", "effect"])
REQUESTS = Counter("gridwire_api_requests", "API requests. Code 0 means no answer.", ["method", "code"])
REQUEST_TIME = Histogram("gridwire_api_request_seconds", "Time to an answer.", ["method"], buckets=_SECONDS)
LISTS = Counter("gridwire_watch_lists", "Full lists made to start or to heal a watch.", ["kind"])
GUEST_POLLS = Counter("gridwire_guest_polls", "Status requests to guests.", ["result"])


def count_request(method: str, code: int, seconds: float) -> None:
    REQUESTS.labels(method, code).inc()
    REQUEST_TIME.labels(method).observe(seconds)
