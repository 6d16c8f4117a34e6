/** The elements that each access can touch, as formulas, for the dependence test to work out at launch. */
import { accessesIn, arrayOf, indexOf, type Access, type Value } from '../ir/ir';
import type { Place } from '../obstacle';
import { dimensionOf, type Atom } from '../ranges/affine';
import type { Bound } from '../ranges/bounds';
import type { Knowledge } from '../ranges/knowledge';
import type { ArrayShape } from '../world';
import type { Analysed } from './settle';

/** A coefficient times an integer from `lo` to `hi`. */
export interface Part<T> {
  readonly coefficient: T;
  readonly lo: T;
  readonly hi: T;
}

/** The index is `constant` plus all the parts, and lies from `lo` to `hi`. */
export interface Footprint<T = Bound> {
  readonly array: ArrayShape;
  readonly writes: boolean;
  readonly place: Place;
  readonly lo: T;
  readonly hi: T;
  readonly constant: T;
  /** One for each dimension. */
  readonly items: readonly Part<T>[];
  readonly others: readonly Part<T>[];
}

export function mapFootprint<A, B>(footprint: Footprint<A>, map: (bound: A) => B): Footprint<B> {
  const part = ({ coefficient, lo, hi }: Part<A>): Part<B> => ({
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

function footprintOf(access: Access, known: Knowledge, indices: readonly Value[]): Footprint {
  const { bounds } = known;
  const partOf = (atom: Atom, coefficient: Bound): Part<Bound> => {
    const { lo, hi } = known.range(atom);
    return { coefficient, lo, hi };
  };
  const array = arrayOf(access);
  const index = known.tight(indexOf(access));
  const lo = bounds.max(bounds.apply('ceil', index.lo), 0);
  const hi = bounds.min(bounds.apply('floor', index.hi), bounds.sub(bounds.input(array.lengthSlot), 1));
  const { constant, terms } = known.withForm(indexOf(access)).affine ?? {};
  const items = indices.map((item) => partOf(item, terms?.get(item) ?? 0));
  const others = terms
    ? [...terms].filter(([atom]) => dimensionOf(atom) === undefined).map((term) => partOf(...term))
    : [{ coefficient: 1, lo, hi }];
  const place = access.kind === 'store' ? access.place : access.detail.place!;
  return { array, writes: access.kind === 'store', place, lo, hi, constant: constant ?? 0, items, others };
}

export function footprintsOf({ kernel, facts }: Analysed): Footprint[] {
  return accessesIn(kernel.root.body).flatMap((access) => {
    const known = facts.at(access);
    return known ? [footprintOf(access, known, kernel.items)] : [];
  });
}
