import numpy as np
from scipy.special import ndtri

from voxtrace.evaluation.curve import det_curve
from voxtrace.evaluation.plots import det_figure


def test_gaussian_scores_give_a_straight_line_and_names_stay_text():
    noise = ndtri(np.linspace(0, 1, 5002)[1:-1])
    figure = det_figure([("_a $\\bad$", det_curve(noise + 3, noise)), ("b", det_curve(noise + 2, noise))])
    figure.draw_without_rendering()
    (axes,) = figure.axes
    for line, distance in zip(axes.lines, (3, 2), strict=False):
        x, y = line.get_data()
        inside = (x > -2.5) & (y > -2.5)
        assert inside.sum() > 100
        np.testing.assert_allclose((x + y)[inside], -distance, atol=0.05)
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["_a $\\bad$", "b"]
