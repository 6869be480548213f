import pytest


@pytest.fixture
def news(fork):
    """What the check says when upstream changes some files: severity, rule and message."""

    def run(old, new, carried=None):
        report = fork.sync(old, base=carried, upstream=new, head=carried).verify("rollout")
        assert not report.not_checked
        return [(each.severity.value, each.rule, each.message) for each in report.findings]

    return run
