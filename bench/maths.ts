// Each function of Math on one core, against V8's, at every wide vector level. Names of functions select among them.
import { configure, info, parallelFor } from '../dist';
import { Random } from './random';

/** Enough to hide the cost of a call, and few enough for the last cache. */
const ITEMS = 1 << 20;
const ROUNDS = 9;

type Range = readonly [low: number, high: number];

const TYPICAL: Record<string, readonly Range[]> = {
  exp: [[-20, 20]],
  expm1: [[-2, 2]],
  log: [[0, 1000]],
  log1p: [[-0.5, 10]],
  log2: [[0, 1000]],
  log10: [[0, 1000]],
  sin: [[-10, 10]],
  cos: [[-10, 10]],
  tan: [[-10, 10]],
  asin: [[-1, 1]],
  acos: [[-1, 1]],
  atan: [[-4, 4]],
  atan2: [
    [-10, 10],
    [-10, 10],
  ],
  sinh: [[-5, 5]],
  cosh: [[-5, 5]],
  tanh: [[-5, 5]],
  asinh: [[-5, 5]],
  acosh: [[1, 10]],
  atanh: [[-1, 1]],
  cbrt: [[-1000, 1000]],
  hypot: [
    [-10, 10],
    [-10, 10],
  ],
  pow: [
    [0, 100],
    [-4, 4],
  ],
};

function nanosecondsPerItem(run: () => void): number {
  let best = Infinity;
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    run();
    best = Math.min(best, performance.now() - start);
  }
  return (best * 1e6) / ITEMS;
}

const wide = info().simdLevels.filter((level) => level !== 'sse');
const levels = wide.length > 0 ? wide : info().simdLevels;
const printRow = (cells: string[]): void => console.log(cells.map((cell) => cell.padStart(10)).join(''));

function measure(name: string): string[] {
  const random = new Random();
  const operands = TYPICAL[name].map((range) => random.fill(new Float64Array(ITEMS), ...range));
  const args = [new Float64Array(ITEMS), ...operands];
  // Each function gets source of its own, so that V8 inlines it as it would in a user's loop.
  const statement = `out[i] = Math.${name}(${operands.length === 1 ? 'x[i]' : 'x[i], y[i]'});`;
  const loop = new Function('out', 'x', 'y', `for (let i = 0; i < out.length; i++) ${statement}`);
  const body = new Function('i', 'out', 'x', 'y', statement) as (i: number, ...arrays: Float64Array[]) => void;
  const inV8 = nanosecondsPerItem(() => loop(...args));
  const compiled = levels.flatMap((simd) => {
    configure({ simd });
    const time = nanosecondsPerItem(() => parallelFor(ITEMS, body, { args, threads: 1, ensure: 'parallel' }));
    return [time.toFixed(2), `${(inV8 / time).toFixed(1)}x`];
  });
  return [name, inV8.toFixed(2), ...compiled];
}

const names = Object.keys(TYPICAL);
const chosen = names.filter((name) => process.argv.includes(name));
console.log(`Node ${process.versions.node}, one core, ns an item`);
printRow(['', 'V8', ...levels.flatMap((level) => [level, 'speed-up'])]);
for (const name of chosen.length > 0 ? chosen : names) {
  try {
    printRow(measure(name));
  } catch (error) {
    printRow([name, `  ${(error as Error).message}`]);
    process.exitCode = 1;
  }
}
