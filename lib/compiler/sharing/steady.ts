/** Finds values that, once a shared place holds them, no item changes. */
import { accessesIn, arrayOf, collect, numberOf, type Access, type Store, type Value } from '../ir/ir';
import { Rewriter } from '../ir/rewriter';
import { settle, type Analysed } from '../passes/settle';
import type { Setting } from '../ranges';
import type { Memory } from '../world';
import type { Steady } from './merges';

/** Takes some loads to give a constant, and drops some stores. */
class Fixer extends Rewriter {
  constructor(
    private readonly fixed: readonly Access[],
    private readonly to: number,
  ) {
    super();
  }

  protected override value(value: Value): Value {
    return this.fixed.includes(value) ? this.builder.constant(this.to) : super.value(value);
  }

  protected override store(store: Store): void {
    if (!this.fixed.includes(store)) super.store(store);
  }
}

function storesTo({ kernel }: Analysed, array: Memory): Store[] {
  return collect(kernel.root.body, 'store').filter((store) => store.array === array);
}

/** Whether the kernel stores nothing but `value` to the array, if that is what the loads give. */
export function sticksAt(
  { kernel }: Analysed,
  setting: Setting,
  array: Memory,
  loads: readonly Access[],
  value: number,
): boolean {
  const fixed = settle(new Fixer(loads, value).rewrite(kernel), setting);
  return storesTo(fixed, array).every(({ values }) => numberOf(values[0]) === value);
}

/**
 * Lowering cannot tell that `if (a[i] > best) best = a[i]` never stores `undefined`, so it has items read and write the
 * kind of `best`. This removes those accesses where the ranges show that a kind stays as it starts.
 */
export function fixKinds(
  given: Analysed,
  setting: Setting,
  arrays: readonly Memory[],
): { analysed: Analysed; steady: Steady[] } {
  let analysed = given;
  const steady: Steady[] = [];
  for (const tags of arrays.filter(({ isTag }) => isTag)) {
    const accesses = accessesIn(analysed.kernel.root.body).filter((access) => arrayOf(access) === tags);
    const loads = accesses.filter(({ kind }) => kind === 'value');
    // Kinds are numbered as they are met, so the lowest is the likeliest to be there at the start.
    const stored = storesTo(analysed, tags).flatMap(({ values }) => numberOf(values[0]) ?? []);
    const tag = Math.min(...stored);
    if (loads.length === 0 || stored.length === 0 || !sticksAt(analysed, setting, tags, loads, tag)) continue;
    analysed = settle(new Fixer(accesses, tag).rewrite(analysed.kernel), setting);
    steady.push({ tags, tag });
  }
  return { analysed, steady };
}
