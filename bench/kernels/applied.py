import numpy as np
from numba import prange

from twin import helper, kernel


@kernel
def pointInPolygon(n, corners, border_x, border_y, xs, ys, within):
    for i in prange(n):
        x, y, inside = xs[i], ys[i], False
        bx, by = border_x[corners - 1], border_y[corners - 1]
        for a in range(corners):
            ax, ay = border_x[a], border_y[a]
            if (ay > y) != (by > y):
                inside ^= x < (bx - ax) * (y - ay) / (by - ay) + ax
            bx, by = ax, ay
        within[i] = inside


@kernel
def bondYield(n, prices, coupons, periods, yields):
    for i in prange(n):
        price, coupon = prices[i], coupons[i]
        rate = coupon / price
        for _ in range(50):
            discount, value, slope = 1 / (1 + rate), 100.0, 0.0
            for _period in range(periods[i]):
                due = value + coupon
                slope, value = slope * discount + due, due * discount
            step = (value - price) / (slope * discount * discount)
            rate += step
            if abs(step) < 1e-10:
                break
        yields[i] = rate


@helper
def lives(up, row, down, left, x, right):
    around = np.uint8(up[left] + up[x] + up[right] + row[left] + row[right] + down[left] + down[x] + down[right])
    return (around == 3) | ((around == 2) & (row[x] == 1))


@kernel
def life(width, height, cells, after):
    for y in prange(height):
        up, down = cells[(y + height - 1) % height * width :], cells[(y + 1) % height * width :]
        row, out = cells[y * width :], after[y * width :]
        out[0] = lives(up, row, down, width - 1, 0, 1)
        for x in range(width - 2):
            out[x + 1] = lives(up, row, down, x, x + 1, x + 2)
        out[width - 1] = lives(up, row, down, width - 2, width - 1, 0)


@kernel
def biquad(channels, length, b0, b1, b2, a1, a2, samples, out):
    for channel in prange(channels):
        own, filtered, z1, z2 = samples[channel * length :], out[channel * length :], 0.0, 0.0
        for t in range(length):
            x = own[t]
            y = b0 * x + z1
            z1, z2 = b1 * x - a1 * y + z2, b2 * x - a2 * y
            filtered[t] = y


@kernel
def rotateImage(width, height, cos, sin, source, out):
    for y in prange(height):
        line = out[y * width :]
        for x in range(width):
            u = cos * (x - width / 2) + sin * (y - height / 2) + width / 2
            v = cos * (y - height / 2) - sin * (x - width / 2) + height / 2
            if u < 0 or v < 0 or u >= width - 1 or v >= height - 1:
                line[x] = 0
                continue
            left, top = int(u), int(v)
            p = top * width + left
            a, b = np.int64(source[np.uint64(p)]), np.int64(source[np.uint64(p + 1)])
            c, d = np.int64(source[np.uint64(p + width)]), np.int64(source[np.uint64(p + width + 1)])
            upper, lower = a + (u - left) * (b - a), c + (u - left) * (d - c)
            line[x] = np.int32(upper + (v - top) * (lower - upper))
