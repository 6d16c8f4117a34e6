// Times every public interface against the plain loop, with default options, and then the costs of a single call.
// Usage: node scripts/run.mjs bench/interfaces.ts [--most items] [part of an interface's name | calls]...
// Each line of a table comes from a process of its own, in which V8 sees one body and nothing is compiled yet.
import { execFileSync } from 'node:child_process';
import { freemem } from 'node:os';
import { parseArgs } from 'node:util';
import type * as Abreast from 'abreast';
import type * as Promises from 'abreast/promises';
import type * as Upc from 'abreast/upc';

const SIZES = [1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8];
/** The sides take turns until the plain loop has run for the first of these, or both together for the second. */
const PLAIN_MS = 40;
const CELL_MS = 300;
/** Calls are timed in batches of this many items, so that reading the clock does not count. */
const BATCH_ITEMS = 1e4;
const ALLOWED_RATIO = 1.1;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { most: { type: 'string', default: '1e8' }, child: { type: 'string' }, dear: { type: 'boolean' } },
});

// Loaded late, since loading is among the things timed.
const load = <T>(name: string) => module.require(name) as T;
const abreast = () => load<typeof Abreast>('abreast');

/** Both give whole numbers, whose sums do not depend on their grouping. */
const cheap = (x: number) => 2 * x + 1;
const dear = (x: number) => Math.floor(100 * Math.log(x + 2) * Math.sin(x));
const f = flags.dear ? dear : cheap;
const add = (a: number, b: number) => a + b;

type Numbers = Float32Array;

/** Both sides return their result: a number, or something that holds numbers. */
interface Sides {
  plain: () => unknown;
  parallel: () => unknown;
  /** Forgets what a side wrote. */
  clear?: () => unknown;
}

interface Interface {
  /** The default is all of SIZES. V8's heap sets the lower limits. */
  most?: number;
  make(n: number, x: Numbers): Sides;
}

function fill(n: number, x: Numbers | number[], out: Numbers | number[]): unknown {
  for (let i = 0; i < n; i++) out[i] = f(x[i]);
  return out;
}

/** For the interfaces that do what `fill` does. */
function filling<List extends Numbers | number[]>(n: number, x: List, run: (out: List) => unknown): Sides {
  const out = x.slice() as List;
  const parallel = () => {
    const pending = run(out);
    return pending instanceof Promise ? pending.then(() => out) : out;
  };
  return { plain: () => fill(n, x, out), parallel, clear: () => out.fill(0) };
}

const INTERFACES: Record<string, Interface> = {
  'fresh closure': {
    make(n, x) {
      const { parallelFor } = abreast();
      return filling(n, x, (out) => parallelFor(n, (i) => (out[i] = f(x[i]))));
    },
  },
  args: {
    make(n, x) {
      const { parallelFor } = abreast();
      // Written out, since a call of `f` would be a capture.
      const body = flags.dear
        ? (i: number, x: Numbers, out: Numbers) => (out[i] = Math.floor(100 * Math.log(x[i] + 2) * Math.sin(x[i])))
        : (i: number, x: Numbers, out: Numbers) => (out[i] = 2 * x[i] + 1);
      return filling(n, x, (out) => parallelFor(n, body, { args: [x, out] }));
    },
  },
  promises: {
    make(n, x) {
      const { parallelFor } = load<typeof Promises>('abreast/promises');
      const sides = filling(n, x, (out) => parallelFor(n, (i) => (out[i] = f(x[i]))));
      return { ...sides, plain: async () => sides.plain() };
    },
  },
  parallelReduce: {
    make(n, x) {
      const { parallelReduce } = abreast();
      const plain = () => {
        let sum = 0;
        for (let i = 0; i < n; i++) sum += f(x[i]);
        return sum;
      };
      return { plain, parallel: () => parallelReduce(n, (i) => f(x[i]), add, 0) };
    },
  },
  parallelScan: {
    make(n, x) {
      const { parallelScan } = abreast();
      const out = x.slice();
      const plain = () => {
        for (let i = 0, sum = 0; i < n; i++) out[i] = sum += f(x[i]);
        return out;
      };
      return { plain, parallel: () => parallelScan(n, (i) => f(x[i]), add, 0, out), clear: () => out.fill(0) };
    },
  },
  parallelMap: {
    make(n, x) {
      const { parallelMap } = abreast();
      return { plain: () => fill(n, x, new Float32Array(n)), parallel: () => parallelMap(x, (value) => f(value)) };
    },
  },
  parallelFilter: {
    make(n, x) {
      const { parallelFilter } = abreast();
      const plain = () => {
        const kept = new Float32Array(n);
        let count = 0;
        for (let i = 0; i < n; i++) if (f(x[i]) > 100) kept[count++] = x[i];
        return kept.slice(0, count);
      };
      return { plain, parallel: () => parallelFilter(x, (value) => f(value) > 100) };
    },
  },
  'plain arrays': {
    most: 1e7,
    make(n, typed) {
      const { parallelFor } = abreast();
      const x = Array.from(typed);
      return filling(n, x, (out) => parallelFor(n, (i) => (out[i] = f(x[i]))));
    },
  },
  objects: {
    most: 1e6,
    make(n, x) {
      const { parallelFor } = abreast();
      const points = Array.from(x, (value) => ({ x: value, y: 0 }));
      const plain = () => {
        for (let i = 0; i < n; i++) points[i].y = f(points[i].x);
        return points;
      };
      const parallel = () => {
        parallelFor(n, (i) => (points[i].y = f(points[i].x)));
        return points;
      };
      return { plain, parallel, clear: () => points.forEach((point) => (point.y = 0)) };
    },
  },
  'UPC forall': {
    make(n, values) {
      const { forall, sharedArray } = load<typeof Upc>('abreast/upc');
      const [x, out] = [sharedArray(Float32Array, n), sharedArray(Float32Array, n)];
      x.local.set(values);
      const parallel = () => {
        forall(n, out, (i) => out.set(i, f(x.get(i))));
        return out.local;
      };
      return { plain: () => fill(n, x.local, out.local), parallel, clear: () => out.local.fill(0) };
    },
  },
};

/** In ms. It waits only for a side that gives promises. */
async function timeCalls(call: () => unknown, calls: number): Promise<{ ms: number; result: unknown }> {
  let result;
  const start = performance.now();
  for (let k = 0; k < calls; k++) {
    result = call();
    if (result instanceof Promise) result = await result;
  }
  return { ms: performance.now() - start, result };
}

/** From a sample of at most some thousands of elements, the last among them. */
function digest(result: unknown): string {
  if (typeof result === 'number') return String(result);
  const list = result as ArrayLike<unknown>;
  const step = 2 * Math.floor(list.length / 1e4) + 1;
  const sample = Array.from({ length: Math.ceil(list.length / step) }, (_, k) => list[list.length - 1 - k * step]);
  return JSON.stringify([list.length, sample]);
}

/** abreast's time over the plain loop's: in the best batch of each, and over all the calls. */
interface Cell {
  warm: number;
  overall: number;
}

async function compare(n: number, { plain, parallel, clear }: Sides): Promise<Cell> {
  const times: number[][] = [[], []];
  const deadline = performance.now() + CELL_MS;
  const leastRounds = n < 1e8 ? 2 : 1;
  let plainMs = 0;
  for (let round = 0; round < leastRounds || (plainMs < PLAIN_MS && performance.now() < deadline); round++) {
    const digests = [];
    for (const [side, call] of [plain, parallel].entries()) {
      if (round === 0) clear?.();
      const { ms, result } = await timeCalls(call, Math.ceil(BATCH_ITEMS / n));
      times[side].push(ms);
      if (call === plain) plainMs += ms;
      if (round === 0) digests.push(digest(result));
    }
    if (digests[0] !== digests[1]) throw new Error(`The results differ at ${n} items.`);
  }
  const ratio = (combine: (a: number, b: number) => number) => times[1].reduce(combine) / times[0].reduce(combine);
  return { warm: ratio((a, b) => Math.min(a, b)), overall: ratio(add) };
}

function inputOf(n: number): Numbers {
  const x = new Float32Array(n);
  for (let i = 0; i < n; i++) x[i] = Math.imul(i, 0x9e3779b1) >>> 24;
  return x;
}

async function measureSizes({ most = Infinity, make }: Interface): Promise<Cell[]> {
  const cells = [];
  for (const n of SIZES) {
    if (n > Math.min(most, Number(flags.most)) || 24 * n > freemem()) break;
    cells.push(await compare(n, make(n, inputOf(n))));
  }
  return cells;
}

/** The time of one call in the best batch, in ns. */
async function warmNs(call: () => unknown, calls: number): Promise<number> {
  let best = Infinity;
  for (const deadline = performance.now() + 500; performance.now() < deadline;)
    best = Math.min(best, (await timeCalls(call, calls)).ms);
  return (best * 1e6) / calls;
}

/** What a call of ten items takes beyond the plain loop, in ns. */
async function beyondWork(run: (x: Numbers, out: Numbers) => void, calls: number): Promise<number> {
  const [x, out] = [inputOf(10), inputOf(10)];
  return (await warmNs(() => run(x, out), calls)) - (await warmNs(() => fill(10, x, out), 1000));
}

const ENSURE = { ensure: 'native' } as const;
const twice = (i: number, x: Numbers, out: Numbers) => (out[i] = 2 * x[i] + 1);

const CALLS: Record<string, { target: number; unit: string; measure(): Promise<number> }> = {
  'a warm compiled call with args, beyond the work': {
    target: 1000,
    unit: 'ns',
    measure() {
      const { parallelFor } = abreast();
      return beyondWork((x, out) => parallelFor(10, twice, { args: [x, out], ensure: 'native' }), 1000);
    },
  },
  'a warm call with a fresh closure, compiled': {
    target: 100,
    unit: 'µs',
    async measure() {
      const { parallelFor } = abreast();
      return (await beyondWork((x, out) => parallelFor(10, (i) => (out[i] = 2 * x[i] + 1), ENSURE), 20)) / 1000;
    },
  },
  'a warm call with a fresh closure, left to V8': {
    target: 200,
    unit: 'ns',
    measure() {
      const { parallelFor } = abreast();
      return beyondWork((x, out) => parallelFor(10, (i) => (out[i] = 2 * x[i] + 1)), 1000);
    },
  },
  "a kernel's first compiled call, with loading": {
    target: 60,
    unit: 'ms',
    async measure() {
      const [x, out] = [inputOf(1000), inputOf(1000)];
      return (await timeCalls(() => abreast().parallelFor(1000, (i) => (out[i] = 2 * x[i] + 1), ENSURE), 1)).ms;
    },
  },
  "require('abreast')": { target: 15, unit: 'ms', measure: async () => (await timeCalls(abreast, 1)).ms },
  'peak memory beyond the data, over a loop, a sum and a scan': {
    target: 100,
    unit: 'MB',
    async measure() {
      const n = Number(flags.most);
      const [x, out] = [inputOf(n), inputOf(n)];
      const before = process.memoryUsage.rss();
      const { parallelFor, parallelReduce, parallelScan } = abreast();
      parallelFor(n, (i) => (out[i] = f(x[i])), ENSURE);
      parallelReduce(n, (i) => f(x[i]), add, 0, ENSURE);
      parallelScan(n, (i) => f(x[i]), add, 0, out, ENSURE);
      return (1024 * process.resourceUsage().maxRSS - before) / 1e6;
    },
  },
};

function inChild<T>(name: string, ...more: string[]): T {
  const args = ['--no-warnings', __filename, '--child', name, '--most', flags.most, ...more];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 2] })) as T;
}

function printRatios(names: string[]): void {
  const printLine = (label: string, cells: string[]) =>
    console.log([label.padEnd(22), ...cells.map((cell) => cell.padStart(7))].join(' '));
  const printCells = (label: string, ratios: number[]) =>
    printLine(
      label,
      ratios.map((ratio) => ratio.toFixed(2) + (ratio > ALLOWED_RATIO ? '!' : ' ')),
    );
  const headings = SIZES.map((n) => `1e${Math.log10(n)} `);

  console.log(`abreast's time over the plain loop's, by the number of items. '!' marks more than ${ALLOWED_RATIO}.`);
  printLine('\nThe best batch of each'.padEnd(23), headings);
  const lines = names.flatMap((name) =>
    ['cheap', 'dear'].map((body) => {
      const label = `${name}, ${body}`;
      const cells = inChild<Cell[]>(name, ...(body === 'dear' ? ['--dear'] : []));
      printCells(
        label,
        cells.map((cell) => cell.warm),
      );
      return { label, overall: cells.map((cell) => cell.overall) };
    }),
  );
  printLine('\nAll calls, compiling'.padEnd(23), headings);
  for (const { label, overall } of lines) printCells(label, overall);
  console.log();
}

function printCalls(): void {
  for (const [name, { target, unit }] of Object.entries(CALLS)) {
    // What happens once in a process is the best of several processes.
    const value = Math.min(...Array.from({ length: unit === 'ms' ? 5 : 1 }, () => inChild<number>(name)));
    const figure = `${value.toFixed(1)} ${unit}${value < target ? ' ' : '!'}`;
    console.log(`${name.padEnd(60)}${figure.padStart(12)}  target: under ${target} ${unit}`);
  }
}

async function main(): Promise<void> {
  const { child } = flags;
  if (child !== undefined)
    return console.log(
      JSON.stringify(await (child in CALLS ? CALLS[child].measure() : measureSizes(INTERFACES[child]))),
    );

  if (!(Number(flags.most) >= SIZES[0])) throw new Error(`--most takes a number of items, at least ${SIZES[0]}.`);
  const all = [...Object.keys(INTERFACES), 'calls'];
  const matching = (part: string) => all.filter((name) => name.toLowerCase().includes(part.toLowerCase()));
  const unknown = positionals.find((part) => matching(part).length === 0);
  if (unknown !== undefined) throw new Error(`'${unknown}' matches none of: ${all.join(', ')}`);
  const chosen = new Set(positionals.length > 0 ? positionals.flatMap(matching) : all);

  const withCalls = chosen.delete('calls');
  if (chosen.size > 0) printRatios([...chosen]);
  if (withCalls) printCalls();
}

main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
