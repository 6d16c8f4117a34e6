// Usage: node node-process.js v8|abreast kernel
import { configure, explain, parallelFor } from 'abreast';
import { bytesOf, type Loop, type Returned, type Workload } from '../kernel';
import { createWorkload } from '../kernels';
import type { AbreastTiming } from './node';
import { MIN_MS, MIN_RUNS, type Result } from './runner';

/** Sees only one body in the life of the process, so V8 inlines it. */
function plainLoop({ range, body }: Loop): void {
  if (typeof range === 'number') {
    for (let i = 0; i < range; i++) body(i, 0);
  } else {
    const [height, width] = range;
    for (let y = 0; y < height; y++) for (let x = 0; x < width; x++) body(y, x);
  }
}

function parallelLoop({ range, body }: Loop): void {
  if (typeof range === 'number') parallelFor(range, body as (i: number) => void);
  else parallelFor(range, body);
}

function time(run: () => void): number {
  const start = performance.now();
  run();
  return performance.now() - start;
}

function bestTime(run: () => void): number {
  const deadline = performance.now() + MIN_MS;
  let best = Infinity;
  for (let runs = 0; runs < MIN_RUNS || performance.now() < deadline; runs++) best = Math.min(best, time(run));
  return best;
}

function clearOutputs({ outputs }: Workload): void {
  for (const array of outputs) bytesOf(array).fill(0);
}

function copyOutputs({ outputs }: Workload, returned: Returned): Buffer {
  const extra = returned === undefined ? [] : [typeof returned === 'number' ? Float64Array.of(returned) : returned];
  return Buffer.concat([...outputs, ...extra].map(bytesOf));
}

function measureV8(workload: Workload): Result {
  let returned: Returned = undefined;
  const run = () => (returned = 'plain' in workload ? workload.plain() : plainLoop(workload));
  return { ms: bestTime(run), output: copyOutputs(workload, returned) };
}

function measureAbreast(workload: Workload): Result<AbreastTiming> {
  let returned: Returned = undefined;
  const run = () => (returned = 'parallel' in workload ? workload.parallel() : parallelLoop(workload));
  const firstCallMs = time(run);
  const firstOutput = copyOutputs(workload, returned);

  // The first call may run partly in V8, and what it wrote must not stand in for the work of the compiled code.
  clearOutputs(workload);
  const ms = bestTime(run);
  const output = copyOutputs(workload, returned);
  if (!output.equals(firstOutput)) throw new Error('The first call and the later ones gave different results.');

  const [plan] = explain(run);
  const compiled = plan.engine !== 'js';
  const remarks = [];
  if (compiled && !plan.parallel) remarks.push('ran in order');
  if (compiled && plan.bailed > 0) remarks.push(`handed ${plan.bailed} items to V8`);
  if (!compiled || remarks.length > 0) remarks.push(...plan.notes.map(String));

  configure({ threads: 1 });
  const oneThreadMs = workload.alsoOnOneThread ? bestTime(run) : undefined;
  return { ms, output, firstCallMs, oneThreadMs, lanes: plan.lanes, compiled, remarks };
}

const [side, name] = process.argv.slice(2);
const workload = createWorkload(name);
clearOutputs(workload); // Touches their pages, so that no timed run pays for the faults.
const { output, ...timing } = side === 'v8' ? measureV8(workload) : measureAbreast(workload);
process.stdout.write(`${JSON.stringify(timing)}\n`);
process.stdout.write(output);
