"""Prometheus metrics. Every label's values are fixed when the server starts."""

from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess

from hf_offensive.serving.replies import Reply


class Metrics:
    def __init__(self, *, workers: int) -> None:
        self._registry = own = CollectorRegistry()
        requests = Counter("hf_offensive_requests", "Requests.", ["route", "status"], registry=own)
        seconds = Histogram("hf_offensive_request_seconds", "Time to reply.", ["route"], registry=own)
        decisions = Counter(
            "hf_offensive_decisions",
            "Texts, by the label that decided.",
            ["policy", "language", "decision", "label"],
            registry=own,
        )
        flags = Counter("hf_offensive_flags", "Flagged labels.", ["policy", "language", "label"], registry=own)
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)
        self._decisions, self._flags = cache(decisions.labels), cache(flags.labels)
        if workers > 1:
            self._registry = CollectorRegistry()
            multiprocess.MultiProcessCollector(self._registry)

    def count(self, path: str, reply: Reply, seconds: float) -> None:
        self._requests(path, reply.status).inc()
        self._seconds(path).observe(seconds)
        for policy, language, decision, label, flagged, texts in reply.tallies:
            self._decisions(policy, language, decision, label).inc(texts)
            for name in flagged:
                self._flags(policy, language, name).inc(texts)

    def text(self) -> bytes:
        return generate_latest(self._registry)
