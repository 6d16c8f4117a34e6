/** Shares the calling thread. All pending calls together take about one slice of each turn of the event loop. */
import { setImmediate } from 'node:timers';

/** In milliseconds. */
const SLICE = 2;

let sliceEnd: number | undefined;
let waiting: (() => void)[] = [];
let next: (() => void)[] = [];

function onTurn(): void {
  sliceEnd = undefined;
  if (next.length === 0) [next, waiting] = [waiting.reverse(), []];
  if (next.length === 0) return;
  endOfSlice();
  next.pop()!();
}

/** Starts this turn's slice, unless it has begun. */
export function endOfSlice(): number {
  if (sliceEnd === undefined) setImmediate(onTurn);
  return (sliceEnd ??= performance.now() + SLICE);
}

export function isSliceOver(): boolean {
  return endOfSlice() < performance.now();
}

/** Resolves in a later turn, after the calls that asked earlier have had theirs. */
export function nextTurn(): Promise<void> {
  endOfSlice();
  return new Promise((resolve) => waiting.push(resolve));
}
