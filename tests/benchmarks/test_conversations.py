import pytest

from tests.benchmarks import conversations


@pytest.mark.slow
def test_both_programs_complete_the_workload(monkeypatch, capsys):
    monkeypatch.setattr(conversations, "WORKLOADS", [(60, 0.001)])
    conversations.main(["--repeats", "1"])
    assert capsys.readouterr().out.count("| 60 at 1 ms |") == 2
