"""Simulated boards on pseudo-terminals: a thread that prints, and firmware under QEMU."""

import os
import re
import subprocess
import threading
import time
import tty
from contextlib import contextmanager, suppress


@contextmanager
def printing(texts, pause=0.002, unplug=False):
    """A port on which each text appears in turn, from a moment after now. `unplug` then takes it away."""
    board, host = os.openpty()
    tty.setraw(host)
    os.set_blocking(board, False)
    stop = threading.Event()

    def work():
        stop.wait(0.3)  # opening a port discards what it holds
        for text in texts:
            if stop.wait(pause):
                break
            with suppress(BlockingIOError):  # a UART does not wait for its reader either
                os.write(board, text.encode("latin-1"))
        if unplug:
            time.sleep(0.2)
        else:
            stop.wait()
        os.close(board)

    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield os.ttyname(host)
    finally:
        stop.set()
        thread.join()
        os.close(host)


@contextmanager
def under_qemu(*command):
    """The port of a simulated chip's first UART."""
    quiet = ["-display", "none", "-monitor", "none", "-serial", "pty"]
    with subprocess.Popen([*map(str, command), *quiet], stdout=subprocess.PIPE, text=True) as qemu:
        try:
            yield re.search(r"/dev/pts/\d+", qemu.stdout.readline())[0]
        finally:
            qemu.kill()
