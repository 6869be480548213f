"""Several processes find what one does."""

from carrycheck import forking


def test_each_shared_item_is_taken_once():
    with forking.shared(range(1000)) as items, forking.forked(lambda: list(items)) as theirs:
        assert sorted([*items, *theirs()]) == list(range(1000))


def test_the_report_does_not_depend_on_the_cores(fork, monkeypatch):
    def files(*calls):
        body = "".join(f"\t{call}()\n" for call in calls)
        return {f"f{n}.go": f"package app\n\nfunc run{n}() {{\n{body}}}\n" for n in range(60)}

    broken = {f"f{n}.go": f"package app\n\nfunc run{n}() {{\n\tif {{\n}}\n" for n in (3, 14, 25, 36)}
    fork.sync(files("start"), files("guard", "start"), files("start", "stop"), broken)
    monkeypatch.setattr(forking, "cores", lambda: 3)
    report = fork.verify("carries", parallel=True)
    assert len(report.findings) >= 56
    assert len(report.not_checked) == 4
    assert report == fork.verify("carries")
