// Finance and simulation.
import type { Kernel } from '../kernel';
import { LIBM_TOLERANCE } from './tolerance';

/** The prices of American puts, on Cox, Ross and Rubinstein's binomial tree. */
export const americanPut: Kernel = (random) => {
  const n = 1000;
  const steps = 120;
  const rate = 0.03;
  const spots = random.fill(new Float64Array(n), 80, 120);
  const strikes = random.fill(new Float64Array(n), 80, 120);
  const years = random.fill(new Float64Array(n), 0.1, 2);
  const volatilities = random.fill(new Float64Array(n), 0.15, 0.5);
  const puts = new Float64Array(n);
  return {
    inputs: [n, steps, rate, spots, strikes, years, volatilities],
    outputs: [puts],
    // A node takes six operations, and a leaf about 30.
    needs: () => ({ doubleOperations: n * (3 * steps * steps + 30 * steps) }),
    tolerance: LIBM_TOLERANCE,
    range: n,
    body: (i) => {
      const dt = years[i] / steps;
      const move = volatilities[i] * Math.sqrt(dt);
      const up = Math.exp(move);
      const growth = Math.exp(rate * dt);
      const chance = (growth - 1 / up) / (up - 1 / up);
      const upWeight = chance / growth;
      const downWeight = (1 - chance) / growth;
      const prices = new Float64Array(steps + 1);
      const values = new Float64Array(steps + 1);
      for (let k = 0; k <= steps; k++) {
        prices[k] = spots[i] * Math.exp((2 * k - steps) * move);
        values[k] = Math.max(strikes[i] - prices[k], 0);
      }
      for (let step = steps; step > 0; step--) {
        for (let k = 0; k < step; k++) {
          prices[k] *= up;
          values[k] = Math.max(downWeight * values[k] + upWeight * values[k + 1], strikes[i] - prices[k]);
        }
      }
      puts[i] = values[0];
    },
  };
};

/** Two standard deviations above and below the moving average of a price. */
export const bollingerBands: Kernel = (random) => {
  const n = 600_000;
  const period = 20;
  const prices = new Float64Array(n + period - 1);
  prices[0] = 100;
  for (let t = 1; t < prices.length; t++) prices[t] = prices[t - 1] * random.between(0.999, 1.001);
  const upper = new Float64Array(n);
  const lower = new Float64Array(n);
  return {
    inputs: [n, period, prices],
    outputs: [upper, lower],
    needs: () => ({ doubleOperations: 4 * period * n, divisions: 2 * n, roots: n, bytes: 24 * n }),
    range: n,
    body: (i) => {
      let sum = 0;
      for (let k = 0; k < period; k++) sum += prices[i + k];
      const mean = sum / period;
      let squares = 0;
      for (let k = 0; k < period; k++) {
        const deviation = prices[i + k] - mean;
        squares += deviation * deviation;
      }
      const band = 2 * Math.sqrt(squares / period);
      upper[i] = mean + band;
      lower[i] = mean - band;
    },
  };
};

/** One frame for particles that fall in a box of side 1, and lose speed when they hit its floor or walls. */
export const bounceParticles: Kernel = (random) => {
  const n = 4_000_000;
  const dt = 1 / 60;
  const gravity = 9.81;
  const bounce = 0.8;
  const xs = random.fill(new Float32Array(n), 0, 1);
  const ys = random.fill(new Float32Array(n), 0, 1);
  const vxs = random.fill(new Float32Array(n), -3, 3);
  const vys = random.fill(new Float32Array(n), -3, 3);
  const nextXs = new Float32Array(n);
  const nextYs = new Float32Array(n);
  const nextVxs = new Float32Array(n);
  const nextVys = new Float32Array(n);
  return {
    inputs: [n, dt, gravity, bounce, xs, ys, vxs, vys],
    outputs: [nextXs, nextYs, nextVxs, nextVys],
    needs: () => ({ bytes: 32 * n, doubleOperations: 22 * n }),
    range: n,
    body: (i) => {
      let vx = vxs[i];
      let vy = vys[i] - gravity * dt;
      let x = xs[i] + vx * dt;
      let y = ys[i] + vy * dt;
      if (x < 0 || x > 1) {
        x = x < 0 ? -x : 2 - x;
        vx *= -bounce;
      }
      if (y < 0) {
        y = -y;
        vy *= -bounce;
      }
      nextXs[i] = x;
      nextYs[i] = y;
      nextVxs[i] = vx;
      nextVys[i] = vy;
    },
  };
};

/** Swings damped pendulums of many lengths from many angles, by the semi-implicit Euler method. */
export const pendulums: Kernel = (random) => {
  const n = 3000;
  const steps = 250;
  const dt = 0.01;
  const damping = 0.2;
  const lengths = random.fill(new Float64Array(n), 0.5, 2);
  const releases = random.fill(new Float64Array(n), -2.5, 2.5);
  const angles = new Float64Array(n);
  const speeds = new Float64Array(n);
  return {
    inputs: [n, steps, dt, damping, lengths, releases],
    outputs: [angles, speeds],
    // A sine takes about 35 operations.
    needs: () => ({ doubleOperations: 42 * steps * n }),
    tolerance: LIBM_TOLERANCE,
    range: n,
    body: (i) => {
      const pull = 9.81 / lengths[i];
      let angle = releases[i];
      let speed = 0;
      for (let step = 0; step < steps; step++) {
        speed -= (pull * Math.sin(angle) + damping * speed) * dt;
        angle += speed * dt;
      }
      angles[i] = angle;
      speeds[i] = speed;
    },
  };
};
