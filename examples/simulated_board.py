"""A simulated board with a load cell, to try `mcugen capture` on. It needs Linux or macOS.

It prints counts to the serial port `board.tty`, in this folder. Type a weight in grams to put it on the
scale, and press Ctrl-D to finish.
"""

import contextlib
import os
import random
import select
import sys
import tty
from pathlib import Path

PORT = Path("board.tty")
SAMPLES_PER_SECOND = 80  # as an HX711 gives
ZERO, COUNTS_PER_GRAM, NOISE = -84_000, 419.3, 40


def run(board: int) -> None:
    grams = 0.0
    while True:
        if select.select([sys.stdin], [], [], 1 / SAMPLES_PER_SECOND)[0]:
            if not (typed := sys.stdin.readline()):
                return
            try:
                grams = float(typed)
            except ValueError:
                print("Type a number of grams.")
        counts = round(random.gauss(ZERO + COUNTS_PER_GRAM * grams, NOISE))
        with contextlib.suppress(BlockingIOError):  # a UART does not wait for its reader either
            os.write(board, f"counts:{counts}\r\n".encode())


if __name__ == "__main__":
    board, port = os.openpty()
    tty.setraw(port)
    os.set_blocking(board, False)
    PORT.symlink_to(os.ttyname(port))
    try:
        print(f"A simulated scale is on {PORT}. Type a weight in grams to put it on.", flush=True)
        run(board)
    finally:
        PORT.unlink()
