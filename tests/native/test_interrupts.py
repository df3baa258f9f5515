import signal

import pytest

from tests.native.processes import AS_A_KERNEL_MODULE, output_of, start

# An import hook holds Numba half imported until Ctrl-C has arrived, so no clock decides when.
INTERRUPT_AND_CALL_AGAIN = """
import signal, sys, threading
from bpetok.native import kernel

@kernel
def double(number: int) -> int:
    return 2 * number

arrived = threading.Event()

def interrupt_once(*_):
    if not arrived.is_set():
        arrived.set()
        raise KeyboardInterrupt

class PressCtrlC:
    def find_spec(self, name, *_):
        while name == "numba.core.decorators" and not arrived.is_set():
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            arrived.wait(0.1)

signal.signal(signal.SIGINT, interrupt_once)
sys.meta_path.insert(0, PressCtrlC())
try:
    double(1)
except KeyboardInterrupt:
    print("interrupted")
print(double(21))
"""


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_during_the_first_compile_leaves_later_calls_working(tmp_path):
    process = start(AS_A_KERNEL_MODULE + INTERRUPT_AND_CALL_AGAIN, BPETOK_CACHE_DIR=tmp_path)
    assert output_of(process).split() == ["interrupted", "42"]
