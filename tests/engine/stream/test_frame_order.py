"""A stream must not end on a frame that a newer one has overtaken."""

from sketerm_async._engine.stream.screencast import FrameOrder


def test_an_older_frame_is_dropped_but_a_clock_may_be_set_back():
    order = FrameOrder()
    taken = [5000.1, 5000.46, 5000.41, 5000.46, 1400.5, 1400.6]
    kept = [at for at in taken if not order.is_overtaken(at)]
    assert kept == [5000.1, 5000.46, 5000.46, 1400.5, 1400.6]
