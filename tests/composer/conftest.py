import numpy as np
import pytest

from ltlkit.envs import FiniteEnv, make_tables


@pytest.fixture
def line():
    """Makes a corridor from text: `.` is empty, `A` the start, a letter a label; entering one of `exits` ends it."""

    def make(text, exits="", names="abc"):
        cells = np.arange(len(text))
        moves = np.clip(cells[:, None] + [-1, 1], 0, len(text) - 1)
        labels = [{symbol} & set(names) for symbol in text]
        ends = np.array([symbol in exits for symbol in text])[moves]
        return FiniteEnv(make_tables(moves, labels, start=text.index("A"), terminated=ends), list(names))

    return make
