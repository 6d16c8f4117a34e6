import { inspect } from 'node:util';
import { KernelError } from '../errors';
import { oneOf } from './checks';
import { SIMD_LEVELS } from './machine';

const checkTarget = oneOf(['cpu', 'gpu', 'aarch64', ...SIMD_LEVELS]);

/** `'cpu'` is this machine's own. `'aarch64'` and `'neon'` are the same. */
export type PlanTarget = ReturnType<typeof checkTarget>;

export interface Listings {
  ir(target: PlanTarget): string;
  assembly(target: PlanTarget): string;
}

/** How one loop ran. */
export class Plan {
  engine: 'js' | 'cpu' | 'gpu' = 'js';
  /** Whether items were free to run side by side. */
  parallel = false;
  lanes = 1;
  threads = 1;
  /** How many items compiled code handed to V8. */
  bailed = 0;
  notes: string[] = [];
  #listings: Listings | undefined;

  constructor(
    /** The file, line and column of the call. */
    readonly place: string,
  ) {}

  /** @internal */
  static attach(plan: Plan, listings: Listings): void {
    plan.#listings = listings;
  }

  /** The LLVM IR, before LLVM optimises it. */
  ir(target: PlanTarget = this.engine === 'gpu' ? 'gpu' : 'cpu'): string {
    return this.#compiled().ir(checkTarget('target', target));
  }

  assembly(target: PlanTarget = this.engine === 'gpu' ? 'gpu' : 'cpu'): string {
    return this.#compiled().assembly(checkTarget('target', target));
  }

  toString(): string {
    const count = (n: number, what: string): string => `${n} ${what}${n === 1 ? '' : 's'}`;
    const how =
      this.engine === 'gpu'
        ? `on ${count(this.threads, 'thread')} of the GPU`
        : this.parallel
          ? `in parallel on ${count(this.lanes, 'lane')} and ${count(this.threads, 'thread')}`
          : 'in order';
    const bailed = this.bailed > 0 ? `, ${count(this.bailed, 'item')} handed to V8` : '';
    const summary = this.engine === 'js' ? 'in V8' : `compiled, ${how}${bailed}`;
    return [`${this.place}: ${summary}`, ...this.notes.map((note) => `  - ${note}`)].join('\n');
  }

  [inspect.custom](): string {
    return this.toString();
  }

  #compiled(): Listings {
    if (this.#listings) return this.#listings;
    throw new KernelError('ERR_KERNEL_NOT_NATIVE', `There is no code for the loop at ${this}`);
  }
}
