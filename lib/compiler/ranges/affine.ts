/** Integers as sums of atoms times launch-time coefficients. A form is only ever made for exact arithmetic. */
import type { Loop, Value } from '../ir/ir';
import type { Bound, Bounds } from './bounds';

/** An item index, an integer that nothing more is known of, or the count of a loop's finished rounds. */
export type Atom = Value | Loop;

export interface Affine {
  readonly constant: Bound;
  readonly terms: ReadonlyMap<Atom, Bound>;
}

export function constantForm(constant: Bound): Affine {
  return { constant, terms: new Map() };
}

export function atomForm(atom: Atom): Affine {
  return { constant: 0, terms: new Map([[atom, 1]]) };
}

/** a + b × factor. */
export function addScaled(bounds: Bounds, a: Affine, b: Affine, factor: Bound): Affine {
  const plus = (x: Bound, y: Bound): Bound => (factor === -1 ? bounds.sub(x, y) : bounds.add(x, bounds.mul(y, factor)));
  const terms = new Map(a.terms);
  for (const [atom, coefficient] of b.terms) {
    const sum = plus(terms.get(atom) ?? 0, coefficient);
    if (sum === 0) terms.delete(atom);
    else terms.set(atom, sum);
  }
  return { constant: plus(a.constant, b.constant), terms };
}

export function multiply(bounds: Bounds, a: Affine, b: Affine): Affine | undefined {
  if (a.terms.size > 0 && b.terms.size > 0) return undefined;
  const [form, { constant }] = a.terms.size > 0 ? [a, b] : [b, a];
  return addScaled(bounds, constantForm(0), form, constant);
}

export function without(form: Affine, atom: Atom): Affine {
  const terms = new Map(form.terms);
  terms.delete(atom);
  return { constant: form.constant, terms };
}

export function dimensionOf(atom: Atom): number | undefined {
  return atom.kind === 'value' ? atom.detail.dimension : undefined;
}
