// Pictures and sound.
import type { Kernel } from '../kernel';
import { LIBM_TOLERANCE } from './tolerance';

function median(a: number, b: number, c: number): number {
  return Math.max(Math.min(a, b), Math.min(Math.max(a, b), c));
}

/** Removes specks with the median of each 3 by 3 square. The border stays as it is. */
export const medianFilter: Kernel = (random) => {
  const width = 960;
  const height = 540;
  const source = random.fill(new Uint8Array(width * height), 0, 256);
  const out = new Uint8Array(width * height);
  return {
    inputs: [width, height, source],
    outputs: [out],
    // Thirty minima and maxima, on four pixels to a 32-bit lane.
    needs: () => ({ bytes: 2 * out.length, integerOperations: (30 / 4) * out.length }),
    range: [height, width],
    body: (y, x) => {
      const p = y * width + x;
      if (x === 0 || y === 0 || x === width - 1 || y === height - 1) {
        out[p] = source[p];
        return;
      }
      const a = source[p - width - 1];
      const b = source[p - width];
      const c = source[p - width + 1];
      const d = source[p - 1];
      const e = source[p];
      const f = source[p + 1];
      const g = source[p + width - 1];
      const h = source[p + width];
      const i = source[p + width + 1];
      const low = Math.max(Math.min(a, b, c), Math.min(d, e, f), Math.min(g, h, i));
      const high = Math.min(Math.max(a, b, c), Math.max(d, e, f), Math.max(g, h, i));
      out[p] = median(low, median(median(a, b, c), median(d, e, f), median(g, h, i)), high);
    },
  };
};

/** A frame of video for a canvas, by BT.601. Each 2 by 2 square of pixels shares its colour. */
export const yuvToRgba: Kernel = (random) => {
  const width = 1920;
  const height = 1080;
  const luma = random.fill(new Uint8Array(width * height), 16, 236);
  const blue = random.fill(new Uint8Array(luma.length / 4), 96, 160);
  const red = random.fill(new Uint8Array(luma.length / 4), 96, 160);
  const rgba = new Uint8ClampedArray(4 * luma.length);
  return {
    inputs: [width, height, luma, blue, red],
    outputs: [rgba],
    needs: () => ({ bytes: 5.5 * luma.length, integerOperations: 24 * luma.length }),
    range: [height, width],
    body: (y, x) => {
      const p = y * width + x;
      const square = (y >> 1) * (width >> 1) + (x >> 1);
      const light = 298 * (luma[p] - 16) + 128;
      const u = blue[square] - 128;
      const v = red[square] - 128;
      rgba[4 * p] = (light + 409 * v) >> 8;
      rgba[4 * p + 1] = (light - 100 * u - 208 * v) >> 8;
      rgba[4 * p + 2] = (light + 516 * u) >> 8;
      rgba[4 * p + 3] = 255;
    },
  };
};

/** Smooths a picture but keeps its edges: a neighbour counts for less the more it differs. */
export const bilateralFilter: Kernel = (random) => {
  const width = 320;
  const height = 240;
  const radius = 2;
  const spaceFalloff = 1 / (2 * 1.5 ** 2);
  const toneFalloff = 1 / (2 * 0.3 ** 2);
  const source = random.fill(new Float64Array(width * height), 0, 1);
  const out = new Float64Array(width * height);
  const taps = (2 * radius + 1) ** 2 * out.length;
  return {
    inputs: [width, height, radius, spaceFalloff, toneFalloff, source],
    outputs: [out],
    // fdlibm's exp takes a division and about 25 other operations.
    needs: () => ({ divisions: taps + out.length, doubleOperations: 33 * taps }),
    tolerance: LIBM_TOLERANCE,
    range: [height, width],
    body: (y, x) => {
      const centre = source[y * width + x];
      let sum = 0;
      let weights = 0;
      for (let dy = -radius; dy <= radius; dy++) {
        for (let dx = -radius; dx <= radius; dx++) {
          if (y + dy < 0 || y + dy >= height || x + dx < 0 || x + dx >= width) continue;
          const value = source[(y + dy) * width + x + dx];
          const weight = Math.exp(-(dx * dx + dy * dy) * spaceFalloff - (value - centre) ** 2 * toneFalloff);
          sum += weight * value;
          weights += weight;
        }
      }
      out[y * width + x] = sum / weights;
    },
  };
};

/** The spectrum of each overlapping frame of a recording, by Cooley and Tukey's transform under a Hann window. */
export const shortTimeFourier: Kernel = (random) => {
  const frames = 1200;
  const size = 512;
  const hop = 256;
  const samples = random.fill(new Float32Array((frames - 1) * hop + size), -1, 1);
  const taper = new Float64Array(size);
  const reversed = new Int32Array(size);
  for (let k = 1; k < size; k++) {
    taper[k] = Math.sin((Math.PI * k) / size) ** 2;
    reversed[k] = (reversed[k >> 1] >> 1) + (k & 1) * (size / 2);
  }
  // The factors of the stage that joins runs of length `half` start at index `half`.
  const cosines = new Float64Array(size);
  const sines = new Float64Array(size);
  for (let half = 1; half < size; half *= 2) {
    for (let k = 0; k < half; k++) {
      cosines[half + k] = Math.cos((-Math.PI * k) / half);
      sines[half + k] = Math.sin((-Math.PI * k) / half);
    }
  }
  const real = new Float64Array(frames * size);
  const imaginary = new Float64Array(frames * size);
  return {
    inputs: [frames, size, hop, samples, taper, reversed, cosines, sines],
    outputs: [real, imaginary],
    // Each stage takes ten operations for a pair of points.
    needs: () => ({
      doubleOperations: 5 * Math.log2(size) * real.length,
      bytes: samples.byteLength + 2 * real.byteLength,
    }),
    range: frames,
    body: (frame) => {
      const start = frame * size;
      for (let k = 0; k < size; k++) {
        real[start + k] = samples[frame * hop + reversed[k]] * taper[reversed[k]];
        imaginary[start + k] = 0;
      }
      for (let half = 1; half < size; half *= 2) {
        for (let run = 0; run < size; run += 2 * half) {
          for (let k = 0; k < half; k++) {
            const a = start + run + k;
            const b = a + half;
            const re = real[b] * cosines[half + k] - imaginary[b] * sines[half + k];
            const im = real[b] * sines[half + k] + imaginary[b] * cosines[half + k];
            real[b] = real[a] - re;
            imaginary[b] = imaginary[a] - im;
            real[a] += re;
            imaginary[a] += im;
          }
        }
      }
    },
  };
};

/** Packs each sample into a byte for a telephone line, by G.711. */
export const muLaw: Kernel = (random) => {
  const n = 2_000_000;
  const samples = new Float32Array(n);
  for (let i = 0; i < n; i++) samples[i] = 0.9 * Math.sin(i / 20) + random.between(-0.15, 0.15);
  const codes = new Uint8Array(n);
  return {
    inputs: [n, samples],
    outputs: [codes],
    needs: () => ({ bytes: 5 * n, doubleOperations: 5 * n, integerOperations: 14 * n }),
    range: n,
    body: (i) => {
      const level = Math.round(samples[i] * 32767);
      const sign = level < 0 ? 0x80 : 0;
      const magnitude = Math.min(Math.abs(level), 32635) + 132;
      const exponent = 24 - Math.clz32(magnitude);
      const mantissa = (magnitude >> (exponent + 3)) & 0x0f;
      codes[i] = ~(sign | (exponent << 4) | mantissa);
    },
  };
};
