// One everyday loop each from maps, finance, simulation, sound and pictures.
import { total, type Kernel } from '../kernel';

/** Which places lie inside a border, by the number of edges that a ray crosses. */
export const pointInPolygon: Kernel = (random) => {
  const n = 200_000;
  const corners = 64;
  const borderX = new Float64Array(corners);
  const borderY = new Float64Array(corners);
  for (let c = 0; c < corners; c++) {
    const radius = random.between(0.6, 1);
    borderX[c] = radius * Math.cos((2 * Math.PI * c) / corners);
    borderY[c] = radius * Math.sin((2 * Math.PI * c) / corners);
  }
  const xs = random.fill(new Float64Array(n), -1, 1);
  const ys = random.fill(new Float64Array(n), -1, 1);
  const within = new Uint8Array(n);
  return {
    inputs: [n, corners, borderX, borderY, xs, ys],
    outputs: [within],
    // Each edge takes a comparison and a test of two masks. Only the few that a ray meets take more.
    needs: () => ({ doubleOperations: 2 * n * corners }),
    range: n,
    body: (i) => {
      const x = xs[i];
      const y = ys[i];
      let inside = false;
      for (let a = 0, b = corners - 1; a < corners; b = a++) {
        if (borderY[a] > y === borderY[b] > y) continue;
        const crossing = ((borderX[b] - borderX[a]) * (y - borderY[a])) / (borderY[b] - borderY[a]) + borderX[a];
        if (x < crossing) inside = !inside;
      }
      within[i] = inside ? 1 : 0;
    },
  };
};

/** The yield to maturity of each bond, by Newton's method. */
export const bondYield: Kernel = (random) => {
  const n = 100_000;
  const prices = random.fill(new Float64Array(n), 80, 120);
  const coupons = random.fill(new Float64Array(n), 1, 5);
  const periods = random.fill(new Int32Array(n), 4, 61);
  const yields = new Float64Array(n);
  return {
    inputs: [n, prices, coupons, periods],
    outputs: [yields],
    // About five rounds, with four operations for each period.
    needs: () => ({ doubleOperations: 5 * 4 * total(periods) }),
    range: n,
    body: (i) => {
      let rate = coupons[i] / prices[i];
      for (let round = 0; round < 50; round++) {
        const discount = 1 / (1 + rate);
        let value = 100;
        let slope = 0;
        for (let period = 0; period < periods[i]; period++) {
          const due = value + coupons[i];
          slope = slope * discount + due;
          value = due * discount;
        }
        const step = (value - prices[i]) / (slope * discount * discount);
        rate += step;
        if (Math.abs(step) < 1e-10) break;
      }
      yields[i] = rate;
    },
  };
};

/** One generation of Conway's Game of Life, on a board whose edges wrap. */
export const life: Kernel = (random) => {
  const width = 2000;
  const height = 1500;
  const cells = random.fill(new Uint8Array(width * height), 0, 1.5);
  const next = new Uint8Array(width * height);
  return {
    inputs: [width, height, cells],
    outputs: [next],
    // Eleven operations, on four cells to a 32-bit lane.
    needs: () => ({ bytes: 2 * cells.length, integerOperations: (11 / 4) * cells.length }),
    range: [height, width],
    body: (y, x) => {
      let around = 0;
      for (let dy = -1; dy <= 1; dy++) {
        for (let dx = -1; dx <= 1; dx++) {
          if (dy !== 0 || dx !== 0) around += cells[((y + dy + height) % height) * width + ((x + dx + width) % width)];
        }
      }
      next[y * width + x] = around === 3 || (around === 2 && cells[y * width + x] === 1) ? 1 : 0;
    },
  };
};

/** A recursive low-pass filter on each channel of a recording. Every sample waits for the one before it. */
export const biquad: Kernel = (random) => {
  const channels = 64;
  const length = 44_100;
  const [b0, b1, b2, a1, a2] = [0.0675, 0.135, 0.0675, -1.143, 0.4128];
  const samples = random.fill(new Float32Array(channels * length), -1, 1);
  const out = new Float32Array(channels * length);
  return {
    inputs: [channels, length, b0, b1, b2, a1, a2, samples],
    outputs: [out],
    // Four dependent steps lead from one output to the next, but every channel can wait at once.
    needs: () => ({ dependentSteps: 4 * length, doubleOperations: 11 * samples.length, bytes: 8 * samples.length }),
    range: channels,
    body: (channel) => {
      let z1 = 0;
      let z2 = 0;
      for (let t = channel * length; t < (channel + 1) * length; t++) {
        const x = samples[t];
        const y = b0 * x + z1;
        z1 = b1 * x - a1 * y + z2;
        z2 = b2 * x - a2 * y;
        out[t] = y;
      }
    },
  };
};

/** Turns a picture about its centre, with bilinear sampling. */
export const rotateImage: Kernel = (random) => {
  const width = 1920;
  const height = 1080;
  const cos = Math.cos(0.3);
  const sin = Math.sin(0.3);
  const source = random.fill(new Uint8Array(width * height), 0, 256);
  const out = new Uint8Array(width * height);
  return {
    inputs: [width, height, cos, sin, source],
    outputs: [out],
    // Seven pixels in eight fall inside the source, and each of those reads a pair from each of two rows.
    needs: () => ({ scatteredLoads: 2 * (7 / 8) * out.length, doubleOperations: 30 * out.length }),
    range: [height, width],
    body: (y, x) => {
      const u = cos * (x - width / 2) + sin * (y - height / 2) + width / 2;
      const v = cos * (y - height / 2) - sin * (x - width / 2) + height / 2;
      if (u < 0 || v < 0 || u >= width - 1 || v >= height - 1) {
        out[y * width + x] = 0;
        return;
      }
      const left = Math.floor(u);
      const top = Math.floor(v);
      const p = top * width + left;
      const upper = source[p] + (u - left) * (source[p + 1] - source[p]);
      const lower = source[p + width] + (u - left) * (source[p + width + 1] - source[p + width]);
      out[y * width + x] = upper + (v - top) * (lower - upper);
    },
  };
};
