// The runners for V8, abreast and Piscina.
import type { Needs } from '../kernel';
import { runProcess, type Effort, type FindPeer, type Result, type Timing } from './runner';

export interface V8Timing extends Timing {
  needs: Needs;
}

export interface AbreastTiming extends Timing {
  firstCallMs: number;
  /** Only for the workloads that ask for it. */
  oneThreadMs?: number;
  lanes: number;
  compiled: boolean;
  /** Why the loop did not run wholly compiled and in parallel. Empty if it did. */
  remarks: string[];
}

function runNode<T extends Timing>([script, ...first]: string[], name: string, { runs, ms, threads }: Effort) {
  return runProcess<T>(process.execPath, [require.resolve(script), ...first, name, runs, ms, threads]);
}

export function runV8(name: string, effort: Effort): Result<V8Timing> {
  return runNode(['./node-process', 'v8'], name, effort);
}

export function runAbreast(name: string, effort: Effort): Result<AbreastTiming> {
  return runNode(['./node-process', 'abreast'], name, effort);
}

export const findPiscina: FindPeer = () => {
  try {
    require.resolve('piscina');
  } catch {
    return 'it is not installed: npm install --save-dev piscina';
  }
  return {
    description: 'Piscina, with warm workers on SharedArrayBuffers',
    run: (name, _workload, effort) => runNode(['./piscina-process'], name, effort),
  };
};
