// Finds the edges in a picture, with abreast and with plain loops, and compares the two.
// Usage: npm start -- [picture.png] [--out edges.png]
import { explain, info, parallelFor } from 'abreast';
import { openFiles } from './support/png';
import { bestTime, time } from './support/timing';

const { picture, save } = openFiles();
const { width, height, data: rgba } = picture;

const grey = new Uint8ClampedArray(width * height);
const blurred = new Float32Array(width * height);
const edges = new Uint8ClampedArray(width * height);
const gaussian = new Uint8Array([1, 4, 6, 4, 1]);

/** The index of a pixel, or of the nearest one if it is outside the picture. */
function at(y: number, x: number): number {
  return Math.min(Math.max(y, 0), height - 1) * width + Math.min(Math.max(x, 0), width - 1);
}

function toGrey(y: number, x: number): void {
  const i = y * width + x;
  const brightness = 0.299 * rgba[4 * i] + 0.587 * rgba[4 * i + 1] + 0.114 * rgba[4 * i + 2];
  // On a mid-grey ground, both dark and light shapes in a transparent picture keep their outlines.
  grey[i] = 128 + ((brightness - 128) * rgba[4 * i + 3]) / 255;
}

function blur(y: number, x: number): void {
  let sum = 0;
  for (let dy = -2; dy <= 2; dy++) {
    for (let dx = -2; dx <= 2; dx++) sum += gaussian[dy + 2] * gaussian[dx + 2] * grey[at(y + dy, x + dx)];
  }
  blurred[y * width + x] = sum / 256;
}

function sobel(y: number, x: number): void {
  const left = blurred[at(y - 1, x - 1)] + 2 * blurred[at(y, x - 1)] + blurred[at(y + 1, x - 1)];
  const right = blurred[at(y - 1, x + 1)] + 2 * blurred[at(y, x + 1)] + blurred[at(y + 1, x + 1)];
  const above = blurred[at(y - 1, x - 1)] + 2 * blurred[at(y - 1, x)] + blurred[at(y - 1, x + 1)];
  const below = blurred[at(y + 1, x - 1)] + 2 * blurred[at(y + 1, x)] + blurred[at(y + 1, x + 1)];
  const dx = right - left;
  const dy = below - above;
  edges[y * width + x] = 2 * Math.sqrt(dx * dx + dy * dy);
}

function withPlainLoops(): void {
  for (let y = 0; y < height; y++) for (let x = 0; x < width; x++) toGrey(y, x);
  for (let y = 0; y < height; y++) for (let x = 0; x < width; x++) blur(y, x);
  for (let y = 0; y < height; y++) for (let x = 0; x < width; x++) sobel(y, x);
}

function withAbreast(): void {
  // `ensure` is optional. Without it, a picture too small to repay compiling is left to V8.
  parallelFor([height, width], toGrey, { ensure: 'native' });
  parallelFor([height, width], blur, { ensure: 'native' });
  parallelFor([height, width], sobel, { ensure: 'native' });
}

// abreast goes first, so that it finds none of V8's work in the arrays.
const firstCallMs = time(withAbreast);
const abreastMs = bestTime(withAbreast);
const plans = explain(withAbreast);
const result = edges.slice();

const v8Ms = bestTime(withPlainLoops);
const bitsMatch = Buffer.compare(Buffer.from(result.buffer), Buffer.from(edges.buffer)) === 0;

const file = save(result);
const lanes = [...new Set(plans.map((plan) => plan.lanes))].join(' and ');
const threads = Math.max(...plans.map((plan) => plan.threads));
const ms = (value: number) => `${value.toFixed(1).padStart(7)} ms`;

console.log(`Gaussian blur and Sobel edges, ${width} x ${height} pixels

  V8, plain loops      ${ms(v8Ms)}   warm
  abreast              ${ms(abreastMs)}   warm: ${(v8Ms / abreastMs).toFixed(1)}x V8's speed
  abreast, first call  ${ms(firstCallMs)}   includes compiling the three loops

  lanes: ${lanes} (${info().simd}), threads: ${threads}
  ${bitsMatch ? 'The bits match.' : 'The bits DO NOT match. That is a bug in abreast: please report it.'}

Wrote ${file}`);
if (!bitsMatch) process.exitCode = 1;
