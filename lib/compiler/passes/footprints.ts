/** The elements that each access can touch, as formulas, for the dependence test to work out at launch. */
import {
  accessesIn,
  arrayOf,
  guardOf,
  indexOf,
  numberOf,
  usedValues,
  writes,
  type Access,
  type Update,
  type Value,
} from '../ir/ir';
import type { Place } from '../obstacle';
import { constantForm, dimensionOf, type Atom } from '../ranges/affine';
import { valueOf, type Bound, type Bounds } from '../ranges/bounds';
import type { Knowledge } from '../ranges/knowledge';
import type { Range } from '../ranges/range';
import type { Memory } from '../world';
import type { Aliases } from './aliases';
import { mayBail } from './protect-bails';
import { Proxies, type IndexCheck } from './proxies';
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

/** The length of an item's own row, or zero. */
function shortestStride(bounds: Bounds, items: readonly Part<Bound>[]): Bound {
  const strides = items.map(({ coefficient }) => bounds.apply('abs', coefficient)).filter((size) => valueOf(size) > 0);
  return strides.toSorted((a, b) => valueOf(a) - valueOf(b))[0] ?? 0;
}

/** With `aliases`, an index that is read from an array stands in for the item's, at the price of a check at launch. */
export function footprintsOf(
  { kernel, facts }: Analysed,
  aliases?: Aliases,
): { footprints: Footprint[]; indexChecks: IndexCheck[] } {
  const { bounds } = facts;
  const proxies = aliases && new Proxies(facts, aliases);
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
    const row = proxies?.covers(array) ? proxies.inRow(known, indexOf(access)) : undefined;
    const split = row ? undefined : splitAtRow(known, indexOf(access));
    const form = row ? constantForm(row.shift) : known.withForm(split?.start ?? indexOf(access)).affine;
    const { constant = 0, terms } = form ?? {};
    const items = kernel.items.map((item) => partOf(item, terms?.get(item) ?? 0));
    const others: Part<Bound>[] = terms ? [] : [{ coefficient: 1, lo, hi }];
    if (split) others.push(split.position);
    if (row) items[row.dimension] = partOf(row.position, row.scale, row.via);
    const trusted = proxies?.covers(array) ? proxies : undefined;
    for (const [atom, coefficient] of terms ?? []) {
      if (dimensionOf(atom) !== undefined) continue;
      const proxy = items.some(({ coefficient }) => coefficient === 0) ? trusted?.of(atom) : undefined;
      const stride = shortestStride(bounds, items.slice(0, proxy?.dimension));
      const most = bounds.apply('floor', bounds.apply('div', bounds.sub(stride, 1), coefficient));
      const fitted = valueOf(coefficient) > 0 && valueOf(most) > 0 ? trusted?.fitted(known, atom, most) : undefined;
      const part = fitted ? { coefficient, lo: fitted.lo, hi: fitted.hi } : partOf(atom, coefficient);
      if (proxy && items[proxy.dimension].coefficient === 0) items[proxy.dimension] = { ...part, via: proxy.via };
      else others.push(part);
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
  return { footprints, indexChecks: proxies?.needs ?? [] };
}
