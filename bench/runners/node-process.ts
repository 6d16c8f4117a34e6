// Usage: node node-process.js v8|abreast kernel runs ms threads
import { configure, explain, parallelFor } from 'abreast';
import type { Loop, Returned, Workload } from '../kernel';
import { createWorkload } from '../kernels';
import { bestTime, clearOutputs, copyOutputs, lengthOf, plainLoop, printResult, readArguments } from './in-process';
import type { AbreastTiming, V8Timing } from './node';
import type { Effort, Result } from './runner';

function parallelLoop({ range, body }: Loop): void {
  if (typeof range === 'number') parallelFor(range, body as (i: number) => void);
  else parallelFor(range, body);
}

async function measureV8(workload: Workload, effort: Effort): Promise<Result<V8Timing>> {
  let returned: Returned = undefined;
  const run = () => (returned = 'plain' in workload ? workload.plain() : plainLoop(workload, 0, lengthOf(workload)));
  return { ms: await bestTime(run, effort), output: copyOutputs(workload, returned), needs: workload.needs() };
}

async function measureAbreast(workload: Workload, effort: Effort): Promise<Result<AbreastTiming>> {
  let returned: Returned = undefined;
  const run = () => (returned = 'parallel' in workload ? workload.parallel() : parallelLoop(workload));
  const firstCallMs = await bestTime(run, { runs: 1, ms: 0 });
  const firstOutput = copyOutputs(workload, returned);

  // A short loop is compiled only after several calls. No peer's time includes its compiling either.
  await bestTime(run, { runs: 1, ms: 2 * effort.ms });

  // The first call may run partly in V8, and what it wrote must not stand in for the work of the compiled code.
  clearOutputs(workload);
  const ms = await bestTime(run, effort);
  const output = copyOutputs(workload, returned);
  if (!output.equals(firstOutput)) throw new Error('The first call and the later ones gave different results.');

  clearOutputs(workload);
  const [plan] = explain(run);
  if (!output.equals(copyOutputs(workload, returned))) throw new Error('The call under explain gave another result.');
  const compiled = plan.engine !== 'js';
  const remarks = compiled ? [] : ['ran in V8'];
  if (compiled && !plan.parallel) remarks.push('ran in order');
  if (compiled && plan.bailed > 0) remarks.push(`handed ${plan.bailed} items to V8`);
  if (remarks.length > 0) remarks.push(...plan.notes.map(String));

  configure({ threads: 1 });
  const oneThreadMs = workload.alsoOnOneThread ? await bestTime(run, effort) : undefined;
  return { ms, output, firstCallMs, oneThreadMs, lanes: plan.lanes, compiled, remarks };
}

const { name, effort } = readArguments(process.argv.slice(3));
const workload = createWorkload(name);
clearOutputs(workload);
void (process.argv[2] === 'v8' ? measureV8 : measureAbreast)(workload, effort).then(printResult);
