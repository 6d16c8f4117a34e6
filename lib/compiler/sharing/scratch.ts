/** Proves that every item fills the same part of an array before it reads from it, and touches no other part. */
import {
  collect,
  guardOf,
  indexOf,
  isAccess,
  isTrue,
  type Access,
  type Block,
  type Loop,
  type Statement,
} from '../ir/ir';
import { exactRounds } from '../passes/collapse';
import type { Analysed } from '../passes/settle';
import { valueOf, type Bound } from '../ranges/bounds';
import type { Memory } from '../world';

/** Each lane has a copy. */
const LONGEST_SCRATCH = 1 << 14;

export function isScratch({ kernel, facts }: Analysed, array: Memory, accesses: readonly Access[]): boolean {
  const { bounds } = facts;
  if (!bounds.prove(bounds.input(array.lengthSlot), 'le', LONGEST_SCRATCH)) return false;
  /** The elements from 0 up to this are written on every path that has come this far. */
  let filled: Bound = 0;
  /** An item that throws before its fill would leave the real array as it was before all the earlier items. */
  let filledAtThrow: Bound | undefined;
  const isFilled = (access: Access): boolean => {
    const { lo, hi } = facts.at(access)?.tight(indexOf(access)) ?? { lo: 0, hi: -1 };
    return bounds.prove(0, 'le', lo) && bounds.prove(hi, 'lt', filled);
  };
  const fill = (from: Bound, count: Bound): void => {
    if (bounds.prove(from, 'le', filled)) filled = bounds.max(filled, bounds.add(from, count));
  };
  const mine = (body: readonly Statement[]): Access[] => {
    const inside = new Set<Statement>([...collect(body, 'value'), ...collect(body, 'store')]);
    return accesses.filter((access) => inside.has(access));
  };
  const readsAreFilled = (body: readonly Statement[]): boolean =>
    mine(body).every((access) => access.kind === 'store' || isFilled(access));

  /** `for (let k = 0; k < n; k++) scratch[k] = …`, which may read back what it has just written. */
  function fillsInLoop(loop: Loop): boolean {
    const exit = loop.body.find(({ kind }) => kind !== 'value');
    const leaves = collect(loop.body, 'break').some(
      (jump) => jump !== exit && !collect(loop.body, 'block').includes(jump.target),
    );
    const rounds = exit?.kind === 'break' && !leaves ? exactRounds(loop, exit, facts) : undefined;
    const [first, ...rest] = mine(loop.body);
    const form =
      first?.kind === 'store' && isTrue(first.guard) ? facts.at(first)?.range(first.index).affine : undefined;
    if (rounds === undefined || !loop.body.includes(first) || form?.terms.size !== 1 || form.terms.get(loop) !== 1)
      return false;
    if (!rest.every((access) => access.kind === 'store' || indexOf(access) === indexOf(first) || isFilled(access)))
      return false;
    fill(form.constant, bounds.max(rounds, 0));
    return true;
  }

  /** `isSure` is whether every item that ends normally comes here. */
  function follow(body: readonly Statement[], isSure: boolean): boolean {
    for (const statement of body) {
      if (statement.kind !== 'block' && collect([statement], 'bail').some(({ cause }) => cause === 'throw'))
        filledAtThrow ??= filled;
      if (statement.kind === 'block') {
        if (!follow(statement.body, isSure)) return false;
        isSure &&= !leavesEarly(statement);
      } else if (statement.kind === 'loop') {
        if (!(isSure && fillsInLoop(statement)) && !readsAreFilled(statement.body)) return false;
      } else if (statement.kind === 'break') {
        isSure = false;
      } else if (isAccess(statement) && accesses.includes(statement)) {
        const index = facts.at(statement)?.range(indexOf(statement));
        if (statement.kind === 'value' && !isFilled(statement)) return false;
        if (isSure && isTrue(guardOf(statement)) && index && index.lo === index.hi) fill(index.lo, 1);
      }
    }
    return true;
  }
  const fillsFirst = follow(kernel.root.body, true) && valueOf(filled) > 0 && accesses.every(isFilled);
  return fillsFirst && bounds.prove(filled, 'le', filledAtThrow ?? filled);
}

export function leavesEarly(block: Block): boolean {
  const inside = collect([block], 'block');
  return collect(block.body, 'break').some(({ target }) => !inside.includes(target));
}
