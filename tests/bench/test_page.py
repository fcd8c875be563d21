import subprocess

import pytest

from bench import __main__ as bench


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Runs the command as if each named section had printed the given text."""
    monkeypatch.setattr(bench, "_PAGE", tmp_path / "performance.md")

    def run(status=0, **printed):
        def section(command, **_):
            return subprocess.CompletedProcess(command, status, printed[command[-1][6:]])

        monkeypatch.setattr(subprocess, "run", section)
        monkeypatch.setattr("sys.argv", ["bench", *printed])
        monkeypatch.setattr(bench, "_machine", lambda: "a machine")
        bench.main()
        return bench._PAGE.read_text("utf-8")

    return run


def test_a_rerun_rewrites_only_its_own_section_and_keeps_the_order(run):
    run(soak="## Soak\n\nflat", recall="## Recall\n\nslow")
    page = run(recall="## Recall\n\nquick")
    assert "slow" not in page and page.index("quick") < page.index("flat")
    assert page.count("a machine") == 2


def test_a_section_that_is_skipped_or_crashes_keeps_its_figures(run):
    before = run(recall="## Recall\n\nquick")
    assert run(recall="## Recall\n\nNot measured: no data.") == before
    with pytest.raises(SystemExit, match="Failed: recall"):
        run(status=1, recall="")
    assert bench._PAGE.read_text("utf-8") == before


def test_a_missed_target_is_published_and_fails_the_run(run):
    with pytest.raises(SystemExit, match="Failed: soak"):
        run(status=1, soak="## Soak\n\n**missed**")
    assert "**missed**" in bench._PAGE.read_text("utf-8")
