// UPC's pointer maths by way of array indices, in BigInts. It is an oracle, and shares no formula with the library.
export interface Pointer {
  thread: number;
  phase: number;
  offset: number;
}

export interface Dimensions {
  threads: number;
  block: number;
  elemSize: number;
}

const mod = (a: bigint, b: bigint): bigint => ((a % b) + b) % b;
const div = (a: bigint, b: bigint): bigint => (a - mod(a, b)) / b;

/** Gives nothing if the offset is too large for a double. */
export function advance({ threads, block, elemSize }: Dimensions, p: Pointer, k: number): Pointer | undefined {
  const [T, B, E] = [threads, block, elemSize].map(BigInt);
  let [thread, phase, offset] = [p.thread, p.phase, p.offset].map(BigInt);
  if (block === 0) offset += BigInt(k) * E;
  else {
    // The pointer is an element of the first round of an array that starts at `base`.
    const base = offset - phase * E;
    const index = thread * B + phase + BigInt(k);
    [thread, phase] = [mod(div(index, B), T), mod(index, B)];
    offset = base + (div(index, B * T) * B + phase) * E;
  }
  const result = { thread: Number(thread), phase: Number(phase), offset: Number(offset) };
  return Number.isSafeInteger(result.offset) ? result : undefined;
}

/** Deals the indices out one at a time, and gives each thread's. */
export function deal(threads: number, block: number, length: number): number[][] {
  const hands = Array.from({ length: threads }, (): number[] => []);
  for (let i = 0, thread = 0; i < length; i++) {
    hands[thread].push(i);
    if (block > 0 && (i + 1) % block === 0) thread = (thread + 1) % threads;
  }
  return hands;
}
