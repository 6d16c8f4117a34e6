/**
 * Gives an inner loop that reads along a row at an index from the data a second version, for when the whole stretch is
 * within its array. That version has no bounds checks, so LLVM can vectorise it.
 */
import { collect, isAccess, isBefore, leadingExitOf, sizeOf, type Kernel, type Loop, type Value } from '../ir/ir';
import { Rewriter } from '../ir/rewriter';
import type { Facts } from '../ranges';
import { INT32_MAX, isIntegerWithin } from '../ranges/range';
import type { Analysed } from './settle';

const MOST_STATEMENTS = 60;

interface Stretch {
  readonly counter: Value;
  readonly end: Value;
  /** For each load at `start + counter` that has only its bounds check for a guard, its start. */
  readonly starts: ReadonlyMap<Value, Value>;
}

function stretchOf(loop: Loop, facts: Facts): Stretch | undefined {
  const { body, carried } = loop;
  const exit = leadingExitOf(loop)?.condition;
  const [test, known] = [exit?.op === 'not' ? exit.args[0] : undefined, facts.at(loop)];
  const isPlain = body.every((each) => each.kind === 'value' || each.kind === 'store' || each === leadingExitOf(loop));
  if (test?.op !== 'lt' || !known || !isPlain || carried.length > 1 || sizeOf(body) > MOST_STATEMENTS) return undefined;
  const [[counter, end], [first], [next]] = [test.args, loop.initial, loop.next];
  const isSmall = (value: Value): boolean =>
    value.type === 'number' && value.invariant && isIntegerWithin(known.bounds, known.range(value), 0, INT32_MAX);
  const counts = counter === carried[0] && next.op === 'add' && next.args[0] === counter;
  if (!counts || next.args[1].detail.constant !== 1 || !isSmall(first) || !isSmall(end)) return undefined;

  const starts = new Map<Value, Value>();
  for (const load of body.filter(isAccess)) {
    if (load.kind !== 'value' || !load.detail.isUnwritten) continue;
    const [index, guard] = load.args;
    // A check ahead of the exit is also made with the counter at its end, or past it.
    if (body.indexOf(guard) < body.indexOf(leadingExitOf(loop)!)) continue;
    const start = index.op === 'add' && index.args.includes(counter) && index.args.find((arg) => isBefore(arg, loop));
    if (start && guard.op === 'inBounds' && guard.args[0] === index && isSmall(guard.args[1])) starts.set(load, start);
  }
  return starts.size > 0 ? { counter, end, starts } : undefined;
}

class Versioner extends Rewriter {
  /** While the version with no checks is being made. */
  private unchecked: Stretch | undefined;

  constructor(private readonly stretches: ReadonlyMap<Loop, Stretch | undefined>) {
    super();
  }

  protected override loop(loop: Loop): void {
    const stretch = this.stretches.get(loop);
    if (!stretch) return super.loop(loop);
    const { builder } = this;
    builder.block((checked) => {
      builder.break(checked, builder.not(this.isWithin(stretch)));
      this.unchecked = stretch;
      super.loop(loop);
      this.unchecked = undefined;
      return [];
    });
    if (builder.reachable) super.loop(loop);
  }

  protected override value(value: Value): Value {
    const { builder, unchecked } = this;
    if (!unchecked) return super.value(value);
    if ([...unchecked.starts.keys()].some((load) => load.args[1] === value)) return builder.constant(true);
    const start = unchecked.starts.get(value);
    if (!start) return super.value(value);
    // The test has shown the start to be an int32, which its range may not.
    const index = builder.binary('add', builder.unary('toInt32', this.copyOf(start)), this.copyOf(unchecked.counter));
    return builder.value('load', value.type, [index, builder.constant(true)], value.detail);
  }

  private isWithin({ end, starts }: Stretch): Value {
    const { builder } = this;
    const tests = [...starts].flatMap(([load, given]) => {
      const [start, length] = [given, load.args[1].args[1]].map((value) => this.copyOf(value));
      const ends = builder.compare('le', builder.binary('add', start, this.copyOf(end)), length);
      return [builder.value('inBounds', 'bool', [start, length]), ends];
    });
    return tests.reduce((a, b) => builder.and(a, b));
  }
}

/** Nothing, if it has no such loop. */
export function versionLoops({ kernel, facts }: Analysed): Kernel | undefined {
  const stretches = new Map(collect(kernel.root.body, 'loop').map((loop) => [loop, stretchOf(loop, facts)]));
  return [...stretches.values()].some(Boolean) ? new Versioner(stretches).rewrite(kernel) : undefined;
}
