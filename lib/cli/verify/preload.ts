/** Is loaded before the user's program, in each of its threads, and puts a checked loop in the place of each loop. */
import { openSync, writeSync } from 'node:fs';
import type { Work } from '../../dispatch/job';
import type { Entry, Options } from '../../dispatch/loop';
import { filterWork, forWork, mapWork, reduceWork, scanWork } from '../../dispatch/works';
import { checkCall } from './check';
import type { CallRecord } from './record';
import type { Named } from './state';

type Loops = Record<string, (...given: unknown[]) => unknown>;

const LOOPS: Record<string, { parameters: string[]; work: (entry: Entry, given: unknown[]) => Work }> = {
  parallelFor: {
    parameters: ['range', 'body'],
    work: (entry, [range, body, options]) => forWork(entry, range, body, options),
  },
  parallelReduce: { parameters: ['range', 'map', 'combine', 'initial'], work: reduceWork },
  parallelScan: { parameters: ['n', 'map', 'combine', 'initial', 'out'], work: scanWork },
  parallelMap: { parameters: ['array', 'fn'], work: mapWork },
  parallelFilter: { parameters: ['array', 'fn'], work: filterWork },
};

// An `import *` would give copies of the exports.
/* eslint-disable @typescript-eslint/no-require-imports */
const blocking = require('../../index') as Loops;
const promised = require('../../promises') as Loops;
/* eslint-enable @typescript-eslint/no-require-imports */

let recordsFile: string;
let records: number | undefined;

/** Lines are appended to the file at once, so that they survive Ctrl-C. */
export function reportTo(file: string): void {
  recordsFile = file;
}

function report(record: CallRecord): void {
  writeSync((records ??= openSync(recordsFile, 'a')), `${JSON.stringify(record)}\n`);
}

for (const [name, { parameters, work }] of Object.entries(LOOPS)) {
  // An item that calls a loop is never repeated, so that loop is checked as any other is.
  const checked = (entry: Entry, given: unknown[]): unknown => {
    const { options, total } = work(entry, given).job.loop;
    // A run that was cut short could not be compared.
    const { signal, timeout: _timeout, onProgress, ...rest }: Options<readonly unknown[]> & { into?: object } = options;
    if (signal?.aborted) throw signal.reason;
    const operands = parameters.map((_, k) => given[k]);
    const named = Object.entries({ ...Object.fromEntries(parameters.map((each, k) => [each, given[k]])), ...rest });
    const roots = named.map(([each, value]): Named => [() => each, value]);
    const result = checkCall(() => work(entry, [...operands, rest]), roots, report);
    onProgress?.(total, total);
    return result;
  };

  blocking[name] = function loop(...given): unknown {
    return checked(loop, given);
  };
  promised[name] = async function loop(...given): Promise<unknown> {
    return checked(loop, given);
  };
}
