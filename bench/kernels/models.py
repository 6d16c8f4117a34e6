import math

import numpy as np
from numba import prange

from twin import kernel

WINDOWS_TO_A_BLOCK = 256
PENDULUMS_TO_A_BLOCK = 8


@kernel
def americanPut(n, steps, rate, spots, strikes, years, volatilities, puts):
    for i in prange(n):
        strike, dt = strikes[i], years[i] / steps
        move = volatilities[i] * math.sqrt(dt)
        up, growth = math.exp(move), math.exp(rate * dt)
        chance = (growth - 1 / up) / (up - 1 / up)
        up_weight, down_weight = chance / growth, (1 - chance) / growth
        prices, values = np.empty(steps + 1), np.empty(steps + 1)
        for k in range(steps + 1):
            prices[k] = spots[i] * math.exp((2 * k - steps) * move)
            values[k] = max(strike - prices[k], 0.0)
        for step in range(steps, 0, -1):
            for k in range(step):
                price = prices[k] * up
                prices[k] = price
                values[k] = max(down_weight * values[k] + up_weight * values[k + 1], strike - price)
        puts[i] = values[0]


# Each sum must keep its order, so the vectors run across a block of windows. The outputs hold the sums meanwhile.
@kernel
def bollingerBands(n, period, prices, upper, lower):
    for block in prange((n + WINDOWS_TO_A_BLOCK - 1) // WINDOWS_TO_A_BLOCK):
        first = block * WINDOWS_TO_A_BLOCK
        count, means, squares = min(WINDOWS_TO_A_BLOCK, n - first), upper[first:], lower[first:]
        for i in range(count):
            means[i], squares[i] = 0.0, 0.0
        for k in range(period):
            shifted = prices[first + k :]
            for i in range(count):
                means[i] += shifted[i]
        for i in range(count):
            means[i] /= period
        for k in range(period):
            shifted = prices[first + k :]
            for i in range(count):
                deviation = shifted[i] - means[i]
                squares[i] += deviation * deviation
        for i in range(count):
            mean, band = means[i], 2 * math.sqrt(squares[i] / period)
            means[i], squares[i] = mean + band, mean - band


@kernel
def bounceParticles(n, dt, gravity, bounce, xs, ys, vxs, vys, next_xs, next_ys, next_vxs, next_vys):
    for i in prange(n):
        vx, vy = np.float64(vxs[i]), vys[i] - gravity * dt
        x, y = xs[i] + vx * dt, ys[i] + vy * dt
        next_xs[i] = -x if x < 0 else 2 - x if x > 1 else x
        next_ys[i] = -y if y < 0 else y
        next_vxs[i] = vx * -bounce if (x < 0) | (x > 1) else vx
        next_vys[i] = vy * -bounce if y < 0 else vy


# A block of pendulums steps together, so that one's sine need not wait for another's.
@kernel
def pendulums(n, steps, dt, damping, lengths, releases, angles, speeds):
    for block in prange((n + PENDULUMS_TO_A_BLOCK - 1) // PENDULUMS_TO_A_BLOCK):
        first = block * PENDULUMS_TO_A_BLOCK
        count, angle, speed = min(PENDULUMS_TO_A_BLOCK, n - first), angles[first:], speeds[first:]
        pull = np.empty(PENDULUMS_TO_A_BLOCK)
        for i in range(count):
            pull[i], angle[i], speed[i] = 9.81 / lengths[first + i], releases[first + i], 0.0
        for _ in range(steps):
            for i in range(count):
                speed[i] -= (pull[i] * math.sin(angle[i]) + damping * speed[i]) * dt
                angle[i] += speed[i] * dt
