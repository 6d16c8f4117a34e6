// The runners for V8 and for abreast.
import { runProcess, type Result, type Timing } from './runner';

export interface AbreastTiming extends Timing {
  firstCallMs: number;
  /** Only for the workloads that ask for it. */
  oneThreadMs?: number;
  lanes: number;
  compiled: boolean;
  /** Why the loop did not run wholly compiled and in parallel. Empty if it did. */
  remarks: string[];
}

const script = require.resolve('./node-process');

export function runV8(name: string): Result {
  return runProcess(process.execPath, [script, 'v8', name]);
}

export function runAbreast(name: string): Result<AbreastTiming> {
  return runProcess(process.execPath, [script, 'abreast', name]);
}
