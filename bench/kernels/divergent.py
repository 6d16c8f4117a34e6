import numpy as np
from numba import prange

from twin import THREADS, kernel


@kernel
def mandelbrot(width, height, max_steps, steps):
    """The threads take rows in turn, since prange would give each one stretch."""
    for thread in prange(THREADS):
        for y in range(thread, height, THREADS):
            for x in range(width):
                cr, ci = 3.0 * x / width - 2, 2.4 * y / height - 1.2
                zr, zi, step = 0.0, 0.0, 0
                while step < max_steps and zr * zr + zi * zi <= 4:
                    zr, zi = zr * zr - zi * zi + cr, 2 * zr * zi + ci
                    step += 1
                steps[y * width + x] = step


@kernel
def collatz(n, steps):
    for i in prange(n):
        value, step = np.int64(i + 1), 0
        while value != 1:
            value = value >> 1 if value & 1 == 0 else 3 * value + 1
            step += 1
        steps[i] = step
