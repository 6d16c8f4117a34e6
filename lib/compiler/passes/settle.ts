/** Removes the tests, clamps and conversions that the ranges show to be idle. */
import type { Bail, Break, Kernel, Value } from '../ir/ir';
import { Rewriter } from '../ir/rewriter';
import { inferRanges, type Facts, type Setting } from '../ranges';
import { truthOf, type Range } from '../ranges/range';
import { plainerOp } from '../ranges/transfer';

/** A loop's counter shows only once the test that its start is not `undefined` has gone, which takes a second round. */
const MOST_ROUNDS = 4;

export interface Analysed {
  readonly kernel: Kernel;
  readonly facts: Facts;
}

class Settler extends Rewriter {
  changed = false;

  constructor(private readonly facts: Facts) {
    super();
  }

  protected override copyOf(value: Value): Value {
    const truth =
      value.type === 'bool' && value.op !== 'unset' ? truthOf(this.facts.factOf(value) as Range) : undefined;
    if (truth === undefined || value.op === 'constant') return super.copyOf(value);
    this.changed = true;
    return this.builder.constant(truth);
  }

  protected override value(value: Value): Value {
    const known = this.facts.at(value);
    const original = this.facts.originalOf(value);
    const op = known ? plainerOp(known, value) : value.op;
    if (original === value && op === value.op) return super.value(value);
    this.changed = true;
    return original === value ? super.value({ ...value, op }) : this.copyOf(original);
  }

  /** A condition can be known where it is used, though not where it is made. */
  protected override condition(statement: Break | Bail): Value {
    const truth = this.facts.at(statement)?.truth(statement.condition);
    if (truth === undefined || statement.condition.op === 'constant') return super.condition(statement);
    this.changed = true;
    return this.builder.constant(truth);
  }
}

export function settle(kernel: Kernel, setting: Setting): Analysed {
  for (let round = 1; ; round++) {
    const facts = inferRanges(kernel, setting);
    const settler = new Settler(facts);
    const settled = round < MOST_ROUNDS ? settler.rewrite(kernel) : kernel;
    if (!settler.changed) return { kernel, facts };
    kernel = settled;
  }
}
