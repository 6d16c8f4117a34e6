// What the processes for V8, abreast and Piscina have in common. Their arguments are `kernel runs ms threads`.
import { bytesOf, type Loop, type Returned, type Workload } from '../kernel';
import type { Effort, Result } from './runner';

export function readArguments([name, ...numbers]: string[]): { name: string; effort: Effort } {
  const [runs, ms, threads] = numbers.map(Number);
  return { name, effort: { runs, ms, threads } };
}

/** The length of the outermost loop. */
export const lengthOf = ({ range }: Loop) => (typeof range === 'number' ? range : range[0]);

/** Sees only one body in the life of the thread, so V8 inlines it. */
export function plainLoop({ range, body }: Loop, begin: number, end: number): void {
  if (typeof range === 'number') {
    for (let i = begin; i < end; i++) body(i, 0);
  } else {
    const width = range[1];
    for (let y = begin; y < end; y++) for (let x = 0; x < width; x++) body(y, x);
  }
}

export async function bestTime(run: () => unknown, { runs, ms }: Pick<Effort, 'runs' | 'ms'>): Promise<number> {
  const deadline = performance.now() + ms;
  let best = Infinity;
  for (let done = 0; done < runs || performance.now() < deadline; done++) {
    const start = performance.now();
    const pending = run();
    if (pending instanceof Promise) await pending;
    best = Math.min(best, performance.now() - start);
  }
  return best;
}

/** This also touches their pages, so that no timed run pays for the faults. */
export function clearOutputs({ outputs }: Workload): void {
  for (const array of outputs) bytesOf(array).fill(0);
}

export function copyOutputs({ outputs }: Workload, returned: Returned): Buffer {
  const extra = returned === undefined ? [] : [typeof returned === 'number' ? Float64Array.of(returned) : returned];
  return Buffer.concat([...outputs, ...extra].map(bytesOf));
}

export function printResult({ output, ...timing }: Result): void {
  process.stdout.write(`${JSON.stringify(timing)}\n`);
  process.stdout.write(output);
}
