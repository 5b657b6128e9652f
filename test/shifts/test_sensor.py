import numpy as np

from support.script import Script


def test_a_healthy_shift(play):
    played = play(Script(2, angle=np.sin))
    assert played.dropped == 0
    assert len(played.errors) == 390
    assert played.errors.max() < 0.3
