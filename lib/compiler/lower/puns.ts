/**
 * A tiny buffer that is written through one view and read through another, to get at the bits of a float. All its views
 * then go through one array of 32-bit words, low word first, whose elements an item can hold in cells.
 */
import type { Value } from '../ir/ir';
import type { ArrayShape } from '../world';
import type { Context } from './context';

/** The words of one element. */
export interface Pun {
  readonly words: ArrayShape;
  readonly indices: readonly Value[];
}

const fitsWords = ({ element }: ArrayShape): boolean => element.bytes >= 4 && element.kind !== 'bigint';

/** Such code names its indices, as `HIGH` and `LOW` for instance. There are so few that the kernel can depend on them. */
export function namedIndex({ findings, world }: Context, array: ArrayShape, index: Value): number | undefined {
  const { slot } = index.detail;
  const isNamed = index.op === 'input' && findings.has(`captured ${slot}`);
  return isNamed && fitsWords(array) && world.tinyBufferOf(array.reference) !== undefined
    ? world.indexAt(array.reference, slot!)
    : undefined;
}

/** For an element that exists. Starts lowering again on finding that a buffer is punned. */
export function punOf(cx: Context, array: ArrayShape, index: number): Pun | undefined {
  const { builder, findings, world } = cx;
  const buffer = fitsWords(array) ? world.tinyBufferOf(array.reference) : undefined;
  if (buffer === undefined) return undefined;
  const mark = `punned ${buffer}`;
  if (!findings.has(mark)) {
    const views = findings.viewsOf(buffer).add(array);
    const isPunned =
      [...views].some(({ form }) => form !== array.form) && [...views].some((view) => findings.promoted.has(view));
    if (!isPunned) return undefined;
    for (const view of views) findings.promoted.delete(view);
    findings.restartWith(mark);
  }
  const { words, first } = world.wordsOf(array.reference);
  if (words === array) return undefined;
  const size = array.element.bytes / 4;
  return { words, indices: Array.from({ length: size }, (_, k) => builder.constant(first + size * index + k)) };
}

export function fromWords({ builder }: Context, { form }: ArrayShape, [low, high]: readonly Value[]): Value {
  if (form === 'Float64Array') return builder.binary('fromWords', high, low);
  if (form === 'Float32Array') return builder.unary('fromFloatBits', low);
  return form === 'Uint32Array' ? builder.binary('ushr', low, builder.constant(0)) : low;
}

/** The value is in the form that a store to the array takes. */
export function toWords({ builder }: Context, { form }: ArrayShape, value: Value): Value[] {
  if (form === 'Float64Array') return [builder.unary('lowWord', value), builder.unary('highWord', value)];
  return [form === 'Float32Array' ? builder.unary('floatBits', value) : value];
}
