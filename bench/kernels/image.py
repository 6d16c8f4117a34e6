import numpy as np
from numba import prange

from twin import THREADS, helper, kernel


@helper
def box(up, row, down, left, x, right):
    total = up[left] + up[x] + up[right] + row[left] + row[x] + row[right] + down[left] + down[x] + down[right]
    return np.uint16(total) // np.uint16(9)


@kernel
def blur(width, height, source, out):
    for y in prange(height):
        up, down = source[max(y - 1, 0) * width :], source[min(y + 1, height - 1) * width :]
        row, line = source[y * width :], out[y * width :]
        line[0] = box(up, row, down, 0, 0, 1)
        for x in range(width - 2):
            line[x + 1] = box(up, row, down, x, x + 1, x + 2)
        line[width - 1] = box(up, row, down, width - 2, width - 1, width - 1)


@helper
def saturate(value):
    return np.int32(min(np.rint(value), 255.0))


@helper
def tint(source, out):
    """A pixel is one word, so that loads and stores are dense."""
    words, results = source.view(np.int32), out.view(np.int32)
    for i in range(len(words)):
        pixel = words[i]
        r, g, b = pixel & 255, (pixel >> 8) & 255, (pixel >> 16) & 255
        results[i] = (
            saturate(0.393 * r + 0.769 * g + 0.189 * b)
            | saturate(0.349 * r + 0.686 * g + 0.168 * b) << 8
            | saturate(0.272 * r + 0.534 * g + 0.131 * b) << 16
            | (pixel >> 24) << 24
        )


@kernel
def sepia(pixels, source, out):
    for thread in prange(THREADS):
        begin, end = pixels * thread // THREADS * 4, pixels * (thread + 1) // THREADS * 4
        tint(source[begin:end], out[begin:end])


@kernel
def vignette(width, height, radius, source, out):
    for y in prange(height):
        row, line = source[y * width :], out[y * width :]
        for x in range(width):
            dx, dy = x - width / 2, y - height / 2
            line[x] = np.int32(row[x] * max(0.0, 1 - np.sqrt(dx * dx + dy * dy) / radius))


@kernel
def gradientRows(width, height, source, out):
    for y in prange(height - 1):
        row, down, line = source[y * width :], source[(y + 1) * width :], out[y * width :]
        for x in range(width - 1):
            across = np.uint8(max(row[x + 1], row[x]) - min(row[x + 1], row[x]))
            below = np.uint8(max(down[x], row[x]) - min(down[x], row[x]))
            line[x] = min(np.uint16(255), np.uint16(across + below))
