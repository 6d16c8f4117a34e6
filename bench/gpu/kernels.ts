// Each has twins of the same name in peers.py, which makes the same data.
import type { Range } from 'abreast';

export type Numbers = { readonly length: number; [index: number]: number };
type Typed = Float32Array | Float64Array | Int32Array;

export interface GpuKernel {
  readonly range: Range;
  /** The last is the output. */
  arrays(): Typed[];
  /** Takes the indices, and then the arrays. */
  readonly body: (...given: never[]) => void;
  /** Whether it does little but move its arrays. */
  readonly streams?: boolean;
}

const N = 1 << 25;
const fraction = (_: number, k: number): number => (k % 1021) / 1021;
const doubles = (length: number): Float64Array => new Float64Array(length).map(fraction);
const floats = (length: number): Float32Array => new Float32Array(length).map(fraction);

export const kernels: Record<string, GpuKernel> = {
  triad: {
    range: N,
    streams: true,
    arrays: () => [doubles(N), doubles(N), new Float64Array(N)],
    body(i: number, a: Numbers, b: Numbers, out: Numbers) {
      out[i] = a[i] + 3.5 * b[i];
    },
  },
  saxpy: {
    range: N,
    streams: true,
    arrays: () => [floats(N), floats(N), new Float32Array(N)],
    body(i: number, x: Numbers, y: Numbers, out: Numbers) {
      out[i] = 2.5 * x[i] + y[i];
    },
  },
  stencil: {
    range: [
      { start: 1, end: 4095 },
      { start: 1, end: 8191 },
    ],
    streams: true,
    arrays: () => [doubles(N), new Float64Array(N)],
    body(y: number, x: number, a: Numbers, out: Numbers) {
      const i = y * 8192 + x;
      out[i] = 0.25 * (a[i - 1] + a[i + 1] + a[i - 8192] + a[i + 8192]);
    },
  },
  hash: {
    range: N,
    arrays: () => [new Int32Array(N)],
    body(i: number, out: Numbers) {
      let h = i;
      for (let k = 0; k < 32; k++) h = Math.imul(h ^ (h >>> 15), 0x2c1b3c6d) + k;
      out[i] = h;
    },
  },
  mandelbrot: {
    range: [4096, 4096],
    arrays: () => [new Int32Array(4096 * 4096)],
    body(row: number, column: number, out: Numbers) {
      const [cx, cy] = [column * (3 / 4096) - 2, row * (3 / 4096) - 1.5];
      let [x, y, steps] = [0, 0, 0];
      for (; steps < 256 && x * x + y * y <= 4; steps++) [x, y] = [x * x - y * y + cx, 2 * x * y + cy];
      out[row * 4096 + column] = steps;
    },
  },
  nBody: {
    range: 65536,
    arrays: () => [doubles(3 * 65536), new Float64Array(65536)],
    body(i: number, p: Numbers, out: Numbers) {
      let force = 0;
      for (let j = 0; j < 4096; j++) {
        const [dx, dy, dz] = [p[3 * j] - p[3 * i], p[3 * j + 1] - p[3 * i + 1], p[3 * j + 2] - p[3 * i + 2]];
        const square = dx * dx + dy * dy + dz * dz + 0.01;
        force += dx / (square * Math.sqrt(square));
      }
      out[i] = force;
    },
  },
  matrixProduct: {
    range: [2048, 2048],
    arrays: () => [doubles(2048 * 2048), doubles(2048 * 2048), new Float64Array(2048 * 2048)],
    body(y: number, x: number, a: Numbers, b: Numbers, out: Numbers) {
      let sum = 0;
      for (let k = 0; k < 2048; k++) sum += a[y * 2048 + k] * b[k * 2048 + x];
      out[y * 2048 + x] = sum;
    },
  },
  firFilter: {
    range: N,
    arrays: () => [doubles(N + 64), doubles(64), new Float64Array(N)],
    body(i: number, signal: Numbers, taps: Numbers, out: Numbers) {
      let sum = 0;
      for (let k = 0; k < 64; k++) sum += signal[i + k] * taps[k];
      out[i] = sum;
    },
  },
  gather: {
    range: N,
    arrays: () => [
      floats(1 << 20),
      new Int32Array(N).map((_, k) => Math.imul(k, 0x2c1b3c6d) >>> 12),
      new Float32Array(N),
    ],
    body(i: number, table: Numbers, picks: Numbers, out: Numbers) {
      out[i] = table[picks[i]];
    },
  },
};
