/**
 * Finds the interior of the range: the box of items for which border tests, clamps and bounds checks all go one way.
 * Any box would give right results, since the kernel for the interior is analysed afresh. This only has to guess well.
 */
import { collect, type Value } from '../ir/ir';
import type { Facts, Setting } from '../ranges';
import { addScaled, constantForm, dimensionOf, without, type Affine } from '../ranges/affine';
import { valueOf, type Bound } from '../ranges/bounds';
import type { Knowledge } from '../ranges/knowledge';
import { isPoint } from '../ranges/range';
import type { Extent } from '../ranges/transfer';
import { settle, type Analysed } from './settle';

/** A test that changes further in than this share of a dimension is not a border. */
const WIDEST_BORDER = 1 / 8;
/** `Math.min(Math.max(x, 0), last)` shows its second test only once its first has gone. */
const MOST_ROUNDS = 3;

export interface Interior extends Analysed {
  readonly extents: readonly Extent[];
}

/** Forms whose signs decide a value: it is settled once each is known to be negative, or not to be. */
function cutsOf(known: Knowledge, { op, args: [a, b] }: Value): Affine[] {
  const { bounds } = known;
  const shifted = (form: Affine | undefined, by: Bound): Affine[] =>
    form ? [addScaled(bounds, form, constantForm(by), -1)] : [];
  if (a?.type !== 'number') return [];
  switch (op) {
    case 'lt':
      return shifted(known.difference(a, b), 0);
    case 'le':
      return shifted(known.difference(a, b), 1);
    case 'eq':
    case 'min':
    case 'max':
      return [0, 1].flatMap((by) => shifted(known.difference(a, b), by));
    case 'inBounds':
      return [...shifted(known.range(a).affine, 0), ...shifted(known.difference(a, b), 0)];
    case 'rem': {
      const divisor = known.range(b);
      const multiples = isPoint(divisor) ? [0, 1, 2].map((k) => bounds.mul(divisor.lo, k)) : [];
      return multiples.flatMap((by) => shifted(known.range(a).affine, by));
    }
    default:
      return [];
  }
}

function trim({ kernel, facts }: Analysed, whole: readonly Extent[], extents: Extent[]): boolean {
  const { bounds }: Facts = facts;
  let trimmed = false;
  for (const value of collect(kernel.root.body, 'value')) {
    const known = facts.at(value);
    for (const cut of known ? cutsOf(known, value) : []) {
      for (const [atom, coefficient] of cut.terms) {
        const dimension = dimensionOf(atom);
        // A test on an outer index is the same for a whole row, and costs nothing, unless it is a bounds check.
        if (dimension === undefined || (dimension < whole.length - 1 && value.op !== 'inBounds')) continue;

        // With a rising form: negative up to `below`, and not negative from `above` on.
        const rest = known!.span(without(cut, atom));
        const solve = (target: Bound, end: Bound): Bound => bounds.apply('div', bounds.sub(target, end), coefficient);
        const [toNegative, toPositive] = [solve(-1, rest.hi), solve(0, rest.lo)];
        const rising = valueOf(coefficient) > 0;
        const below = bounds.apply('floor', rising ? toNegative : toPositive);
        const above = bounds.apply('ceil', rising ? toPositive : toNegative);

        const [first, last] = [valueOf(whole[dimension].first), valueOf(whole[dimension].last)];
        const border = (last - first + 1) * WIDEST_BORDER;
        const now = extents[dimension];
        if (valueOf(above) <= first + border && valueOf(above) > valueOf(now.first)) {
          extents[dimension] = { ...now, first: bounds.max(now.first, above) };
        } else if (valueOf(below) >= last - border && valueOf(below) < valueOf(now.last)) {
          extents[dimension] = { ...now, last: bounds.min(now.last, below) };
        } else continue;
        trimmed = true;
      }
    }
  }
  return trimmed;
}

export function findInterior(general: Analysed, setting: Setting): Interior | undefined {
  const { bounds } = setting;
  const extents = [...setting.extents];
  let interior = general;
  for (let round = 0; round < MOST_ROUNDS && trim(interior, setting.extents, extents); round++) {
    interior = settle(interior.kernel, { ...setting, extents: [...extents] });
  }
  // This guard also keeps the ends within the range, where they convert to integers exactly.
  const isBox = interior !== general && extents.every(({ first, last }) => bounds.prove(first, 'le', last));
  return isBox ? { ...interior, extents } : undefined;
}
