"""Sets a kernel timer that kills the referee. Untrusted code can pause the referee, but not this timer."""

import ctypes
import math
import signal
import time


class _SigEvent(ctypes.Structure):
    _fields_ = (
        ("value", ctypes.c_void_p),
        ("signal", ctypes.c_int),
        ("notify", ctypes.c_int),  # 0 is SIGEV_SIGNAL
        ("padding", ctypes.c_char * 64),
    )


class Watchdog:
    """Kills this process after some seconds, even while it is stopped. The signal of `alarm` would not."""

    def __init__(self, seconds: float) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._timer = ctypes.c_void_p()
        event = _SigEvent(signal=signal.SIGKILL)
        interval_and_delay = (ctypes.c_long * 4)(0, 0, math.ceil(seconds), 0)
        if self._libc.timer_create(
            time.CLOCK_MONOTONIC, ctypes.byref(event), ctypes.byref(self._timer)
        ) or self._libc.timer_settime(self._timer, 0, interval_and_delay, None):
            raise OSError(ctypes.get_errno(), "cannot set the referee's timer")

    def cancel(self) -> None:
        self._libc.timer_delete(self._timer)
