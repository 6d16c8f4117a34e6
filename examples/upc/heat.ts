// Heat spreads over a square plate from its top edge. Each thread owns a band of rows, and reads its neighbours' edges.
// Usage: node scripts/run.mjs examples/upc/heat.ts [threads] [side]
import { barrier, forall, MYTHREAD, sharedArray, THREADS, type SharedArray } from 'abreast/upc';
import { compare, type Outcome } from './compare';

const STEPS = 400;
const HOT = 100;

type Plate = SharedArray<Float64ArrayConstructor>;

function relax(i: number, to: Plate, from: Plate, side: number): void {
  const x = i % side;
  if (x === 0 || x === side - 1) return;
  to.set(i, 0.25 * (from.get(i - side) + from.get(i + side) + from.get(i - 1) + from.get(i + 1)));
}

export default function heat(side: number): Outcome {
  const block = Math.ceil(side / THREADS) * side;
  let [from, to] = [0, 1].map(() => sharedArray(Float64Array, [side, side], { block }));
  for (const plate of [from, to]) forall(side, plate, (x) => plate.set(x, HOT));
  barrier();

  const start = performance.now();
  for (let step = 0; step < STEPS; step++) {
    forall({ start: side, end: side * (side - 1) }, to, relax, { args: [to, from, side] });
    barrier();
    [from, to] = [to, from];
  }
  return { milliseconds: performance.now() - start, values: MYTHREAD === 0 ? from.read() : undefined };
}

function serial(side: number): Float64Array {
  let [from, to] = [0, 1].map(() => new Float64Array(side * side).fill(HOT, 0, side));
  for (let step = 0; step < STEPS; step++) {
    for (let y = 1; y < side - 1; y++) {
      for (let i = y * side + 1; i < (y + 1) * side - 1; i++)
        to[i] = 0.25 * (from[i - side] + from[i + side] + from[i - 1] + from[i + 1]);
    }
    [from, to] = [to, from];
  }
  return from;
}

if (require.main === module) compare(__filename, 1000, serial);
