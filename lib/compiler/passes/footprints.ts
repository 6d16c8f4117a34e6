/** The elements that each access can touch, as formulas, for the dependence test to work out at launch. */
import {
  accessesIn,
  arrayOf,
  guardOf,
  indexOf,
  isTrue,
  numberOf,
  usedValues,
  writes,
  type Access,
  type Update,
  type Value,
} from '../ir/ir';
import type { Place } from '../obstacle';
import type { Facts } from '../ranges';
import { dimensionOf, type Atom } from '../ranges/affine';
import { valueOf, type Bound } from '../ranges/bounds';
import type { Knowledge } from '../ranges/knowledge';
import { excludesZero, integers, type Range } from '../ranges/range';
import type { Memory } from '../world';
import type { Aliases } from './aliases';
import { mayBail } from './protect-bails';
import type { Analysed } from './settle';

const COMMUTATIVE = new Set<Update>(['add', 'and', 'or', 'xor', 'min', 'max']);

/** A coefficient times an integer from `lo` to `hi`. */
export interface Part<T> {
  readonly coefficient: T;
  readonly lo: T;
  readonly hi: T;
  /** Names the arrays that it was read through, if it stands in for an item's index. */
  readonly via?: string;
}

/** The index is `constant` plus all the parts, and lies from `lo` to `hi`. */
export interface Footprint<T = Bound> {
  readonly array: Memory;
  readonly writes: boolean;
  /** Names an atomic update whose result goes unused, or the constant that is stored. Equal ones may come in any order. */
  readonly commutes: string | undefined;
  readonly place: Place;
  readonly lo: T;
  readonly hi: T;
  readonly constant: T;
  /** One for each dimension. */
  readonly items: readonly Part<T>[];
  readonly others: readonly Part<T>[];
}

export function mapFootprint<A, B>(footprint: Footprint<A>, map: (bound: A) => B): Footprint<B> {
  const part = ({ coefficient, lo, hi, via }: Part<A>): Part<B> => ({
    via,
    coefficient: map(coefficient),
    lo: map(lo),
    hi: map(hi),
  });
  const { lo, hi, constant, items, others } = footprint;
  return {
    ...footprint,
    lo: map(lo),
    hi: map(hi),
    constant: map(constant),
    items: items.map(part),
    others: others.map(part),
  };
}

/** The elements from `lo` to `hi`, `step` apart. */
export interface Distinct {
  readonly array: Memory;
  readonly lo: Bound;
  readonly hi: Bound;
  readonly step: Bound;
}

/** An index that is another for each value of one dimension's, if the arrays that it comes through repeat no value. */
interface Proxy {
  readonly dimension: number;
  readonly via: string;
  readonly needs: readonly Distinct[];
}

function proxyOf(atom: Atom, facts: Facts, aliases: Aliases): Proxy | undefined {
  const dimension = dimensionOf(atom);
  if (dimension !== undefined) return { dimension, via: '', needs: [] };
  if (atom.kind !== 'value' || atom.op !== 'load' || aliases.isWritten(arrayOf(atom))) return undefined;
  const known = facts.at(atom)!;
  const form = known.withForm(indexOf(atom)).affine;
  const [[source, coefficient] = [], ...others] = form?.terms ?? [];
  const inner = source && others.length === 0 ? proxyOf(source, facts, aliases) : undefined;
  if (!inner || !isTrue(guardOf(atom)) || !excludesZero(facts.bounds, integers(coefficient!, coefficient!)))
    return undefined;
  const { lo, hi } = known.span(form!);
  const name = (bound: Bound): string => (typeof bound === 'number' ? String(bound) : `t${bound.id}`);
  const via = `${arrayOf(atom).addressSlot}(${name(coefficient!)} ${name(form!.constant)} ${inner.via})`;
  return {
    dimension: inner.dimension,
    via,
    needs: [...inner.needs, { array: arrayOf(atom), lo, hi, step: inner.via ? 1 : coefficient! }],
  };
}

/**
 * An index is often the start of a row plus a position that has been checked against the row's length. The check bounds
 * the position as a whole, which its terms do not show: `length - 1 - k` is never negative.
 */
function splitAtRow(known: Knowledge, index: Value): { start: Value; position: Part<Bound> } | undefined {
  if (index.op !== 'add' || !known.withForm(index).affine) return undefined;
  const [start, position] = index.args;
  const shift = numberOf(position);
  if (shift !== undefined) {
    const inner = splitAtRow(known, start);
    const moved = (end: Bound): Bound => known.bounds.add(end, shift);
    return (
      inner && { ...inner, position: { coefficient: 1, lo: moved(inner.position.lo), hi: moved(inner.position.hi) } }
    );
  }
  const form = known.withForm(position).affine;
  if (!form || !known.withForm(start).affine || [...form.terms.keys()].some((atom) => dimensionOf(atom) !== undefined))
    return undefined;
  const widthOf = ({ lo, hi }: Range): number => valueOf(hi) - valueOf(lo);
  const { lo, hi } = known.tight(position);
  const isTighter = widthOf(known.tight(position)) < widthOf(known.span(form));
  return isTighter ? { start, position: { coefficient: 1, lo, hi } } : undefined;
}

/** With `aliases`, an index that is read from an array stands in for the item's, at the price of a check at launch. */
export function footprintsOf(
  { kernel, facts }: Analysed,
  aliases?: Aliases,
): { footprints: Footprint[]; distinct: Distinct[] } {
  const { bounds } = facts;
  const needs: Distinct[] = [];
  const used = usedValues(kernel);
  const isNeverUndone = !mayBail(kernel);

  function footprintOf(access: Access, known: Knowledge): Footprint {
    const partOf = (atom: Atom, coefficient: Bound, via?: string): Part<Bound> => {
      const { lo, hi } = known.range(atom);
      return { coefficient, lo, hi, via };
    };
    const array = arrayOf(access);
    const index = known.tight(indexOf(access));
    const lo = bounds.max(bounds.apply('ceil', index.lo), 0);
    const hi = bounds.min(bounds.apply('floor', index.hi), bounds.sub(bounds.input(array.lengthSlot), 1));
    const split = splitAtRow(known, indexOf(access));
    const { constant = 0, terms } = known.withForm(split?.start ?? indexOf(access)).affine ?? {};
    const items = kernel.items.map((item) => partOf(item, terms?.get(item) ?? 0));
    const others: Part<Bound>[] = terms ? [] : [{ coefficient: 1, lo, hi }];
    if (split) others.push(split.position);
    for (const [atom, coefficient] of terms ?? []) {
      if (dimensionOf(atom) !== undefined) continue;
      const proxy = aliases?.isWritten(array) ? proxyOf(atom, facts, aliases) : undefined;
      if (proxy && items[proxy.dimension].coefficient === 0) {
        items[proxy.dimension] = partOf(atom, coefficient, proxy.via);
        needs.push(...proxy.needs);
      } else others.push(partOf(atom, coefficient));
    }
    const place = access.kind === 'store' ? access.place : access.detail.place!;
    const update = access.kind === 'value' && !used.has(access) ? access.detail.update : undefined;
    // One fixed place does better with a copy for each lane.
    const mark =
      access.kind === 'store' && isNeverUndone && access.index.op !== 'constant'
        ? numberOf(access.values[0])
        : undefined;
    const marks = mark === undefined || Object.is(mark, -0) ? undefined : `${array.addressSlot} = ${mark}`;
    const commutes = update === 'sub' ? 'add' : update && COMMUTATIVE.has(update) ? update : marks;
    return { array, writes: writes(access), commutes, place, lo, hi, constant, items, others };
  }

  const footprints = accessesIn(kernel.root.body).flatMap((access) => {
    const known = arrayOf(access).scope ? undefined : facts.at(access);
    return known ? [footprintOf(access, known.given(guardOf(access), true))] : [];
  });
  const same = (a: Distinct, b: Distinct): boolean =>
    a.array === b.array && a.lo === b.lo && a.hi === b.hi && a.step === b.step;
  return { footprints, distinct: needs.filter((need, k) => needs.findIndex((other) => same(need, other)) === k) };
}
