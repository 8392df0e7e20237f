from contextlib import contextmanager

import pytest

from sketerm_async import LiveSessionError


@contextmanager
def fails(code, match=None):
    with pytest.raises(LiveSessionError, match=match) as caught:
        yield
    assert caught.value.code == code, caught.value.message
