import itertools
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import schedkit as sk


@pytest.mark.parametrize("tasks", [10, 120, 5000])
def test_gantt_labels_never_collide(tasks, write, monkeypatch):
    schedule = sk.solve(sk.read(f"lognormal:tasks={tasks}", 4, "power:rate=0.8"), "snpt")
    ax, drawn, draw = Figure((6, 3)).subplots(), {}, Text.draw

    def record(text, renderer):
        if text in ax.texts and text.get_text().isdigit():
            drawn[text] = text.get_window_extent(renderer)
        draw(text, renderer)

    monkeypatch.setattr(Text, "draw", record)
    assert sk.plot_gantt(schedule, ax) is ax
    sk.save_chart(ax, "gantt.png")
    assert drawn or tasks == 5000
    assert not any(a.overlaps(b) for a, b in itertools.combinations(drawn.values(), 2))
    assert ax.yaxis_inverted()


def test_gantt_shows_copies_and_saved_time(root):
    problem = sk.read(root / "examples/graphs/P4.json", duplicate=True, curve="power:rate=0.9")
    labels = sk.plot_gantt(sk.solve(problem, "dsh")).get_legend_handles_labels()[1]
    assert {"duplicated task", "time saved by learning"} <= set(labels)


def test_the_profile_starts_at_the_share_of_wins():
    comparison = sk.compare("uniform:tasks=9", ["lpt", "search"], machines=3, runs=20)
    lpt, search = (line.get_ydata() for line in sk.plot_profile(comparison).lines)
    assert (lpt[0], lpt[-1], search[0]) == (comparison.summary[1].ties / 20, 1, 1)


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_every_chart_is_written(cli, write, suffix, start):
    write("t.txt", "9\n7\n6\n5.5\n5\n")
    for words in (
        "solve fft -m 3 -d ga-rl:generations=2 --gantt a.* --graph b.* --convergence c.*",
        "compare uniform -m 3 --runs 3 -d lpt -d rnd -d locality --chart d.* --profile e.*",
        "fit t.txt --chart f.*",
        "solve uniform:tasks=0 -m 2 --gantt g.* --graph h.*",
    ):
        assert cli(*words.replace("*", suffix).split()).status == 0
    assert all(Path(f"{name}.{suffix}").read_bytes().startswith(start) for name in "abcdefgh")
