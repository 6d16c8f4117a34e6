import math

import numpy as np
from numba import prange

from twin import THREADS, kernel


@kernel
def webMercator(n, world_size, places, pixels):
    for i in prange(n):
        north = math.log(math.tan(math.pi / 4 + places[2 * i + 1] * math.pi / 360))
        pixels[2 * i] = (places[2 * i] + 180) / 360 * world_size
        pixels[2 * i + 1] = (0.5 - north / (2 * math.pi)) * world_size


@kernel
def geohash(n, latitudes, longitudes, cells):
    for i in prange(n):
        latitude, longitude = latitudes[i], longitudes[i]
        west, east, south, north, cell = -180.0, 180.0, -90.0, 90.0, 0
        for _ in range(15):
            meridian, parallel = (west + east) / 2, (south + north) / 2
            is_east, is_north = longitude >= meridian, latitude >= parallel
            cell = cell << 2 | is_east << 1 | is_north
            west = meridian if is_east else west
            east = east if is_east else meridian
            south = parallel if is_north else south
            north = north if is_north else parallel
        cells[i] = cell


@kernel
def viewshed(size, mast_x, mast_y, eye, ground, visible):
    """The threads take rows in turn, since prange would give each one stretch."""
    for thread in prange(THREADS):
        for y in range(thread, size, THREADS):
            for x in range(size):
                dx, dy = x - mast_x, np.int64(y) - mast_y
                rise, steps, seen = ground[y * size + x] - eye, max(abs(dx), abs(dy)), 1
                for step in range(1, steps):
                    t = step / steps
                    row, column = int(mast_y + dy * t + 0.5), int(mast_x + dx * t + 0.5)
                    if ground[np.uint64(row * size + column)] > eye + rise * t:
                        seen = 0
                        break
                visible[y * size + x] = seen
