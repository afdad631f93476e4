import numpy as np
import pytest

import schedkit as sk


# From the learningCurve R package's documentation, and from textbook exercises.
@pytest.mark.parametrize(
    ("theory", "rate", "first", "unit", "own", "total"),
    [
        ("unit", 0.8, 100, 125, 21.13225, None),
        ("unit", 0.85, 100, 125, 32.23647, 5201.085),
        ("unit", 0.9, 100, 125, 48.00243, None),
        ("unit", 0.8, 1, 18, None, 9.716),
        ("cumavg", 0.85, 100, 125, 24.70136, 4029.559),
        ("cumavg", 0.885, 110, 2200, 23.34001, None),
        ("cumavg", 0.8, 100, 16, None, 655.36),
    ],
)
def test_published_values(theory, rate, first, unit, own, total):
    times = first * sk.PowerCurve(rate=rate, theory=theory).factors(unit)
    assert own is None or times[-1] == pytest.approx(own, rel=1e-6)
    assert total is None or times.sum() == pytest.approx(total, rel=1e-4)


@pytest.mark.parametrize(
    ("spec", "factors"),
    [
        ("none", [1, 1, 1]),
        ("power:exponent=-1", [1, 1 / 2, 1 / 3]),
        ("power:rate=0.5,floor=0.4", [1, 0.7, 0.6]),
        ("exponential:rate=0.5,floor=0.2", [1, 0.6, 0.4]),
        ("measured:times=10/5/20", [1, 0.5, 2]),
    ],
)
def test_specs(spec, factors):
    assert sk.Registry().curve(spec).factors(3) == pytest.approx(factors)


def test_measured_averages_interpolates_shifts_and_holds(write):
    file = write("t.csv", "Trial;Time (s)\n8;4\n5;9,5\n5;10,5\n9;12\n")
    assert sk.MeasuredCurve(file=file).factors(7) == pytest.approx(
        [1, 0.8, 0.6, 0.4, 1.2, 1.2, 1.2]
    )


@pytest.mark.parametrize(
    "spec",
    [
        "power",
        "power:rate=80",
        "power:rate=nan",
        "power:rate=0.8,exponent=-1",
        "power:rate=0.5,theory=cumavg",
        "exponential:rate=0.9,floor=2",
        "measured",
        "measured:times=0/1",
        "measured:times=1/x",
        "measured:file=absent.csv",
    ],
)
def test_bad_curves_are_refused(spec):
    with pytest.raises(sk.InputError):
        sk.Registry().curve(spec)


@pytest.mark.parametrize(
    ("model", "curve"),
    [
        ("power", sk.PowerCurve(rate=0.8)),
        ("power with floor", sk.PowerCurve(rate=0.6, floor=0.3)),
        ("exponential", sk.ExponentialCurve(rate=0.93, floor=0.25)),
        ("isotonic", sk.MeasuredCurve([1, 1, 0.3], [1, 60, 61])),
    ],
)
def test_fit_recovers_the_curve_behind_noisy_timings(model, curve):
    truth = curve.factors(150)
    fits = sk.fit(40 * truth * np.random.default_rng(0).lognormal(0, 0.02, 150))
    assert fits.best.model == model
    assert fits.learns
    assert fits.best.curve.factors(150) == pytest.approx(truth, rel=0.07)
    assert sk.Registry().curve(fits.best.spec) == fits.best.curve


@pytest.mark.parametrize(
    "times", [[5] * 9, np.random.default_rng(1).normal(9, 1, 80), np.arange(1, 30)]
)
def test_fit_says_when_there_is_no_learning(times):
    assert "no learning" in sk.render(sk.fit(times))


def test_fit_prints_a_spec_that_works(cli, write):
    printed = cli("fit", write("t.txt", "100\n80\n70.21\n64\n59.56\n56.17\n")).out
    assert "80.0%" in printed
    assert cli("solve", "t.txt", "-m", 2, *printed.splitlines()[-1].split()).status == 0
