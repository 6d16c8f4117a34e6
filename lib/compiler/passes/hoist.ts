/**
 * Loads of arrays that the kernel never writes are made once: equal ones are shared across stores and loops, and those
 * that a loop does not change move before it. LLVM does neither for a gather or a masked load.
 */
import { arrayOf, collect, isAtomic, isBefore, type Kernel, type Loop, type Value } from '../ir/ir';
import { Rewriter } from '../ir/rewriter';
import type { ArrayShape, Memory } from '../world';
import { Aliases } from './aliases';

/** Whether the guard alone keeps the load within its array, wherever it stands. */
function guardsItself(load: Value, guard = load.args[1]): boolean {
  const [a, b] = guard.args;
  if (guard.op === 'and') return guardsItself(load, a) || guardsItself(load, b);
  return guard.op === 'inBounds' && a === load.args[0] && b.detail.slot === arrayOf(load).lengthSlot;
}

class Hoister extends Rewriter {
  constructor(private readonly isUnwritten: (array: Memory) => boolean) {
    super();
  }

  protected override value(value: Value): Value {
    const isUnwritten = value.op === 'load' && this.isUnwritten(arrayOf(value));
    return super.value(isUnwritten ? { ...value, detail: { ...value.detail, isUnwritten } } : value);
  }

  protected override loop(loop: Loop): void {
    const movable = new Set<Value>();
    for (const value of collect(loop.body, 'value')) {
      const { op, type, args } = value;
      // A BigInt may outgrow its type, and hand to V8 an item that would never have come here.
      const isHarmless =
        op === 'load'
          ? this.isUnwritten(arrayOf(value)) && guardsItself(value)
          : args.length > 0 && type !== 'bigint' && !['atomic', 'call', 'quot'].includes(op);
      if (isHarmless && args.every((arg) => movable.has(arg) || isBefore(arg, loop))) movable.add(value);
    }
    // The rest stay, where the tests around them may narrow their ranges.
    for (const value of movable) if (value.op === 'load') this.copyAhead(value, loop);
    super.loop(loop);
  }
}

export function hoistLoads(kernel: Kernel, frame: Float64Array): Kernel {
  const aliases = new Aliases(kernel, frame);
  const synchronises = collect(kernel.root.body, 'value').some(isAtomic);
  const isUnwritten = (array: Memory): boolean => {
    const { isShared, isMirror } = array as Partial<ArrayShape>;
    return !array.scope && !isMirror && !(isShared && synchronises) && !aliases.isWritten(array);
  };
  return new Hoister(isUnwritten).rewrite(kernel);
}
