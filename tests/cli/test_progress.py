from carrycheck.cli import progress


def test_a_log_gets_a_line_only_when_the_work_is_long(capsys, monkeypatch):
    with progress.bar() as advance:
        advance("Reading files", 1, 2000)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "_LOG_SECONDS", 0)
    with progress.bar() as advance:
        advance("Reading files", 1, 2000)
    assert capsys.readouterr().err == "carrycheck: Reading files: 1 of 2,000\n"
