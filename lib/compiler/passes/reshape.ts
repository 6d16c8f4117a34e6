/**
 * Runs a flat loop that works out `x = i % w` and `y = Math.floor(i / w)` as rows of `w` items. Then y is the same on
 * all lanes and x rises by one, where both would otherwise turn every access into a gather.
 */
import { collect, numberOf, type Value } from '../ir/ir';
import { Rewriter } from '../ir/rewriter';
import { inferRanges, type Setting } from '../ranges';
import type { Bound } from '../ranges/bounds';
import { INT32_MAX, isPoint, type Range } from '../ranges/range';
import type { Nest } from '../space';

/** Short rows spend much of their time in a part-filled gang, which pays only if the body really works in rows. */
const SHORTEST_ROW = 16;
const SHORTEST_PERIOD = 64;

/** A row's length: an invariant value, or a literal. */
type Width = Value | number;

function isItem(value: Value): boolean {
  return (value.op === 'toInt32' ? value.args[0] : value).op === 'item';
}

function widthFrom(value: Value): Width | undefined {
  return numberOf(value) ?? (value.invariant ? value : undefined);
}

/** The width, if this is the column of the item. */
function columnWidth({ op, type, args: [a, b] }: Value): Width | undefined {
  if (type !== 'number' || (op !== 'rem' && op !== 'and') || !isItem(a)) return undefined;
  if (op === 'rem') return widthFrom(b);
  const mask = numberOf(b);
  return mask !== undefined && (mask & (mask + 1)) === 0 ? mask + 1 : undefined;
}

/** The width, if this is the row of the item. */
function rowWidth({ op, type, args: [a, b] }: Value): Width | undefined {
  if (type !== 'number') return undefined;
  if (op === 'floor' || op === 'trunc' || op === 'toInt32') {
    return a.op === 'div' && isItem(a.args[0]) ? widthFrom(a.args[1]) : undefined;
  }
  if (op === 'shr' || op === 'ushr') return isItem(a) && b.op === 'constant' ? 2 ** (numberOf(b)! & 31) : undefined;
  const dropsColumn = op === 'div' && a.op === 'sub' && isItem(a.args[0]) && columnWidth(a.args[1]) === widthFrom(b);
  return dropsColumn ? widthFrom(b) : undefined;
}

class Reshaper extends Rewriter {
  constructor(private readonly width: Width) {
    super();
  }

  protected override leaf(value: Value): Value {
    if (value.op !== 'item') return super.leaf(value);
    const { builder, width } = this;
    const length = typeof width === 'number' ? builder.constant(width) : this.copyOf(width);
    return builder.binary('add', builder.binary('mul', builder.item(0), length), builder.item(1));
  }

  protected override value(value: Value): Value {
    if (rowWidth(value) === this.width) return this.builder.item(0);
    return columnWidth(value) === this.width ? this.builder.item(1) : super.value(value);
  }
}

export function reshapeIntoRows(nest: Nest, setting: Setting): Nest {
  const { kernel, space } = nest;
  const { bounds } = setting;
  if (space.length !== 1 || space[0].start !== 0) return nest;
  const values = collect(kernel.root.body, 'value');
  const width = values.map((value) => columnWidth(value) ?? rowWidth(value)).find((found) => found !== undefined);
  if (width === undefined) return nest;

  let length: Bound = width as number;
  if (typeof width !== 'number') {
    const invariants = { ...kernel, root: { ...kernel.root, body: [] } };
    const range = inferRanges(invariants, setting).factOf(width) as Range;
    if (!isPoint(range)) return nest;
    length = range.lo;
  }
  const { count } = space[0];
  const fits =
    bounds.prove(values.some((value) => rowWidth(value) === width) ? SHORTEST_ROW : SHORTEST_PERIOD, 'le', length) &&
    bounds.prove(bounds.apply('isInteger', length), 'eq', 1) &&
    bounds.prove(bounds.apply('rem', count, length), 'eq', 0) &&
    bounds.prove(count, 'le', INT32_MAX);
  if (!fits) return nest;
  const rows = { start: 0, count: bounds.apply('div', count, length) };
  return { kernel: new Reshaper(width).rewrite(kernel), space: [rows, { start: 0, count: length }] };
}
