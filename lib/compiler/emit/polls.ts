/**
 * Safepoints. The kernel keeps a budget of work, and calls the pool whenever that runs out. Short loops are not counted
 * as they run: the code around them pays for the most that they could do. The call has effects, so LLVM can neither
 * remove an endless loop nor assume that it ends.
 */
import { isAccess, type Loop, type Statement } from '../ir/ir';
import type { Target } from '../target';
import { constant, type Operand, type Writer } from './writer';

/** In units of about one simple operation: some tens of microseconds, or a millisecond or two of cache misses. */
export const BUDGET = 2 ** 16;
/** A loop that may do more than this counts its own rounds. */
const LONGEST_UNCOUNTED = 2 * BUDGET;
const ACCESS = 8;
const SLOW_OP = 16;
const SLOW_OPS = new Set(['call', 'rem', 'quot', 'productRem']);

/** There a poll keeps a loop from being unrolled. */
const LONGEST_UNCOUNTED_ON_GPU = 2 ** 19;

function mostWorkOf(statement: Statement, target: Target): number {
  if (statement.kind === 'block') return uncountedWork(statement.body, target);
  if (statement.kind === 'value' && SLOW_OPS.has(statement.op)) return SLOW_OP;
  if (statement.kind !== 'loop') return isAccess(statement) ? ACCESS : 1;
  const round = uncountedWork(statement.body, target);
  return isLong(statement, round, target) ? round : (statement.rounds + 1) * round;
}

const isLong = ({ rounds }: Loop, round: number, { isGpu }: Target): boolean =>
  (rounds + 1) * round > (isGpu ? LONGEST_UNCOUNTED_ON_GPU : LONGEST_UNCOUNTED);

/** The most that one pass through the statements does, but for the rounds that long loops count themselves. */
export function uncountedWork(body: readonly Statement[], target: Target): number {
  return body.reduce((sum, statement) => sum + mostWorkOf(statement, target), 1);
}

/** What a loop must pay for each round, if anything. */
export function chargePerRound(loop: Loop, target: Target): number | undefined {
  const round = uncountedWork(loop.body, target);
  // A power of two divides the budget into whole vectors of rounds.
  return isLong(loop, round, target) ? 2 ** Math.round(Math.log2(round)) : undefined;
}

export class Polls {
  private readonly budget: Operand;

  constructor(protected readonly writer: Writer) {
    this.budget = writer.variable('i64', constant('i64', BUDGET));
  }

  spend(work: Operand | number): void {
    this.writer.store(this.writer.binary('sub nsw', this.writer.load(this.budget), work), this.budget);
  }

  isSpent(): Operand {
    const { writer } = this;
    return writer.compare('icmp sle', writer.load(this.budget), 0);
  }

  safepoint(): void {
    this.writer.define('declare void @safepoint() cold nounwind inaccessiblememonly');
    this.writer.call('@safepoint', 'void', []);
  }

  poll(): void {
    this.safepoint();
    this.writer.store(constant('i64', BUDGET), this.budget);
  }

  pollAfter(work: Operand | number): void {
    this.spend(work);
    this.writer.when(this.isSpent(), () => this.poll());
  }
}
