/** Makes strings from runs of code units. */
import type { Memory } from '../../compiler/world';
import type { Shapes } from '../shapes';

type Cutter = (start: number, length: number) => string;

/** A copy of this many units takes no more room than a few of V8's slices. */
const LONGEST_COPY = 32;

function slicerOf(sources: readonly unknown[]): Cutter {
  const texts = sources.filter((source) => typeof source === 'string');
  const starts = new Float64Array(texts.length);
  for (let k = 1; k < texts.length; k++) starts[k] = starts[k - 1] + texts[k - 1].length;
  return (start, length) => {
    let [low, high] = [0, texts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >>> 1;
      if (starts[middle] <= start) low = middle;
      else high = middle - 1;
    }
    const from = start - starts[low];
    return texts[low].slice(from, from + length);
  };
}

/** A long part of a string from outside the loop shares that string's memory, as it does in V8. */
export function cutterOf({ memories, texts }: Shapes, { addressSlot }: Memory): Cutter {
  const bytes = Buffer.from(memories.get(addressSlot)!.buffer);
  const sources = texts.get(addressSlot);
  let slice: Cutter | undefined;
  return (start, length) =>
    sources && length > LONGEST_COPY
      ? (slice ??= slicerOf(sources))(start, length)
      : bytes.toString('utf16le', 2 * start, 2 * (start + length));
}
