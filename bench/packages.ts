// Loops that call npm packages, unchanged, against the same loops in V8. Each call is a default `parallelFor`, so
// capture and copying count. Names of packages select among them, and `--items=N` sets the size.
import assert from 'node:assert/strict';
import { explain, info, parallelFor } from '../dist';
import { Random } from './random';

const ITEMS = Number(process.argv.find((arg) => arg.startsWith('--items='))?.split('=')[1] ?? 1 << 20);
/** Milliseconds before the timed rounds, in which V8 optimises its loop and abreast decides to compile. */
const WARM_UP_TIME = 2000;
const ROUNDS = 9;
const TARGET = 5;

type Body = (i: number) => void;

interface Case {
  readonly name: string;
  /** Only the first case of each package counts in the mean. */
  readonly isVariant?: boolean;
  /** Makes a body that puts up to three numbers for each item in `out`. */
  make(out: Float64Array): Promise<Body>;
}

const inputs = (low: number, high: number): Float64Array => new Random().fill(new Float64Array(3 * ITEMS), low, high);

const CASES: readonly Case[] = [
  {
    name: 'simplex-noise',
    async make(out) {
      const { createNoise3D } = await import('simplex-noise');
      const random = new Random();
      const noise = createNoise3D(() => random.between(0, 1));
      return (i) => {
        out[i] = noise((i & 1023) / 64, (i >> 10) / 64, 0.5);
      };
    },
  },
  {
    name: 'gl-matrix',
    async make(out) {
      const { mat4, quat, vec3 } = await import('gl-matrix');
      const [points, camera] = [inputs(-10, 10), mat4.perspective(mat4.create(), 1, 1.5, 0.1, 100)];
      const [model, turn, point] = [mat4.create(), quat.create(), vec3.create()];
      const [axis, corner] = [vec3.fromValues(0, 0.6, 0.8), vec3.fromValues(1, 1, 1)];
      return (i) => {
        vec3.set(point, points[3 * i], points[3 * i + 1], points[3 * i + 2]);
        mat4.fromRotationTranslation(model, quat.setAxisAngle(turn, axis, i * 1e-4), point);
        vec3.transformMat4(point, corner, mat4.multiply(model, camera, model));
        out[3 * i] = point[0];
        out[3 * i + 1] = point[1];
        out[3 * i + 2] = point[2];
      };
    },
  },
  {
    name: 'three',
    async make(out) {
      // @ts-expect-error -- it comes without declarations
      const { Matrix4, Quaternion, Vector3 } = await import('three');
      const [points, axis, scale] = [inputs(-10, 10), new Vector3(0, 0.6, 0.8), new Vector3(1, 2, 1)];
      const [model, turn, point] = [new Matrix4(), new Quaternion(), new Vector3()];
      return (i) => {
        model.compose(point.fromArray(points, 3 * i), turn.setFromAxisAngle(axis, i * 1e-4), scale).invert();
        point
          .set(1, 1, 1)
          .applyMatrix4(model)
          .normalize()
          .toArray(out, 3 * i);
      };
    },
  },
  {
    name: 'three, one product',
    isVariant: true,
    async make(out) {
      // @ts-expect-error -- it comes without declarations
      const { Matrix4, Vector3 } = await import('three');
      const [points, model, point] = [inputs(-10, 10), new Matrix4().makeRotationX(1), new Vector3()];
      return (i) =>
        void point
          .fromArray(points, 3 * i)
          .applyMatrix4(model)
          .toArray(out, 3 * i);
    },
  },
  {
    name: '@turf/distance',
    async make(out) {
      const { distance } = await import('@turf/distance');
      const [places, home] = [inputs(-80, 80), [-0.13, 51.51]];
      return (i) => {
        out[i] = distance([places[2 * i], places[2 * i + 1]], home);
      };
    },
  },
  {
    name: '@turf/distance, features',
    isVariant: true,
    async make(out) {
      const { distance } = await import('@turf/distance');
      const [places, home] = [inputs(-80, 80), [-0.13, 51.51]];
      const features = Array.from({ length: ITEMS }, (_, i) => ({
        type: 'Feature' as const,
        properties: {},
        geometry: { type: 'Point' as const, coordinates: [places[2 * i], places[2 * i + 1]] },
      }));
      return (i) => {
        out[i] = distance(features[i], home);
      };
    },
  },
  {
    name: 'culori',
    async make(out) {
      // @ts-expect-error -- it comes without declarations
      const { converter } = await import('culori');
      const [pixels, toOklab] = [inputs(0, 1), converter('oklab')];
      return (i) => {
        const { l, a, b } = toOklab({ mode: 'rgb', r: pixels[3 * i], g: pixels[3 * i + 1], b: pixels[3 * i + 2] });
        out[3 * i] = l;
        out[3 * i + 1] = a;
        out[3 * i + 2] = b;
      };
    },
  },
];

function millisecondsOf(run: () => void): number {
  const start = performance.now();
  run();
  return performance.now() - start;
}

/** The best time of a warm call, and of the slowest call before that, which is the one that compiles. */
function timesOf(run: () => void): { best: number; slowest: number } {
  let slowest = 0;
  for (const start = performance.now(); performance.now() - start < WARM_UP_TIME;)
    slowest = Math.max(slowest, millisecondsOf(run));
  return { best: Math.min(...Array.from({ length: ROUNDS }, () => millisecondsOf(run))), slowest };
}

const printRow = ([name, ...cells]: string[]): void =>
  console.log(name.padEnd(26) + cells.map((cell) => cell.padStart(12)).join(''));

async function measure({ name, make }: Case): Promise<number> {
  const out = new Float64Array(3 * ITEMS);
  const body = await make(out);
  // Each case gets a loop of its own, so that V8 inlines the body as it would in a user's loop.
  const loop = new Function('n', 'body', `/* ${name} */ for (let i = 0; i < n; i++) body(i);`);
  const inV8 = timesOf(() => loop(ITEMS, body)).best;
  const expected = out.slice();
  const { best, slowest } = timesOf(() => parallelFor(ITEMS, body));
  out.fill(0);
  const [{ engine, lanes }] = explain(() => parallelFor(ITEMS, body));
  assert.deepEqual(out, expected, `${name} differs from V8`);
  const times = [inV8, best, slowest].map((time) => time.toFixed(2));
  printRow([name, ...times, engine === 'js' ? 'none' : String(lanes), `${(inV8 / best).toFixed(1)}x`]);
  return inV8 / best;
}

async function main(): Promise<void> {
  const chosen = CASES.filter(({ name }) => process.argv.includes(name.split(',')[0]));
  console.log(`Node ${process.versions.node}, ${info().threads} threads, ms for ${ITEMS} items`);
  printRow(['', 'V8', 'abreast', 'compiling', 'lanes', 'speed-up']);
  const counted: number[] = [];
  for (const each of chosen.length > 0 ? chosen : CASES) {
    const speedUp = await measure(each);
    if (!each.isVariant) counted.push(speedUp);
  }
  const mean = counted.reduce((product, speedUp) => product * speedUp) ** (1 / counted.length);
  console.log(`Geometric mean over ${counted.length} packages: ${mean.toFixed(1)}x (target ${TARGET}x)`);
}

void main();
