/** LLVM's part of compiling, on another thread. It goes on if its callers give up, and serves the next that comes. */
import { addon, type Code } from '../addon';
import type { Target } from '../compiler/target';
import type { Steps } from './steps';
import type { Supervisor } from './supervisor';

/** O2 leaves out the pass that knows a count of bits. That also narrows integers, which the GPU's target gets wrong too often. */
export const passesFor = ({ isGpu }: Target): string =>
  isGpu ? 'default<O2>' : 'function(sroa,instsimplify,aggressive-instcombine),default<O2>';

export class Build {
  private readonly task = new (addon().Task)();
  private outcome: { readonly code: Code } | { readonly error: unknown } | undefined;
  private ended: Promise<void> | undefined;
  private announce: (() => void) | undefined;

  constructor(ir: string, target: Target) {
    const passes = passesFor(target);
    if (!this.task.compile(ir, target, passes)) this.outcome = { code: addon().compile(ir, target, passes) };
  }

  *code(supervisor: Supervisor | undefined): Steps<Code> {
    for (this.collect(); !this.outcome; this.collect()) {
      if (supervisor?.isAsync) yield (this.ended ??= this.listen());
      else yield void this.task.runFor(supervisor?.patience ?? Infinity);
    }
    if ('error' in this.outcome) throw this.outcome.error;
    return this.outcome.code;
  }

  private listen(): Promise<void> {
    this.task.listen(() => this.collect());
    return new Promise((resolve) => (this.announce = resolve));
  }

  private collect(): void {
    if (this.outcome || !this.task.status().ended) return;
    try {
      this.outcome = { code: this.task.code() };
    } catch (error) {
      this.outcome = { error };
    }
    this.task.end();
    this.announce?.();
  }
}
