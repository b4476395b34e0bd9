"""What `/metrics` reports. Each app has its own registry, to which other parts of the server may add."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector

_SECONDS = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.model = Info("hive_judge_model", "The model in use.", registry=registry)
        self.questions = Counter(
            "hive_judge_questions", "Questions, by what became of them.", ["question", "outcome"], registry=registry
        )
        self.seconds = Histogram(
            "hive_judge_answer_seconds",
            "Time from a question's arrival to its answer.",
            ["question"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.waiting = Gauge("hive_judge_waiting", "Questions waiting for a worker.", registry=registry)
        self.log_failures = Counter("hive_judge_log_failures", "Answers that could not be logged.", registry=registry)
