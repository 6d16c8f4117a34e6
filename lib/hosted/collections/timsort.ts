/**
 * Tim Peters's list sort, which V8 uses for plain arrays. It makes the comparisons that V8 makes, in V8's order, so that a
 * comparator that is inconsistent, or has effects, gives the same result. The comparator is inlined at each place that
 * calls it, so the two directions of merging and of galloping share their code.
 */
import type { List } from '../primitives';
import type { Library, Precedes } from './library';

/** Sorts the run that starts at `start`, made to reach `least` if it is shorter, and gives its end. */
export function makeRun(
  this: Library,
  work: List,
  precedes: Precedes,
  start: number,
  least: number,
  seeksRuns: boolean,
): number {
  let [end, descends] = [start + 1, false];
  for (; seeksRuns && end < work.length; end++) {
    const drops = precedes(this.element(work, end), this.element(work, end - 1));
    if (end === start + 1) descends = drops;
    else if (drops !== descends) break;
  }
  for (let low = start, high = end - 1; descends && low < high; low++, high--) {
    const value = this.element(work, low);
    this.moveElement(work, low, high);
    this.setElement(work, high, value);
  }
  for (; end < least; end++) {
    const value = this.element(work, end);
    let [low, high] = [start, end];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (precedes(value, this.element(work, middle))) high = middle;
      else low = middle + 1;
    }
    for (let k = end; k > low; k--) this.moveElement(work, k, k - 1);
    this.setElement(work, low, value);
  }
  return end;
}

/**
 * Where `key` belongs in a run, found by strides that double from one end, and then by bisection. In the first run of two
 * it goes after its equals, and in the second before them.
 */
export function gallop(
  this: Library,
  list: List,
  precedes: Precedes,
  key: unknown,
  low: number,
  high: number,
  inFirst: boolean,
  forwards: boolean,
): number {
  for (let probe = forwards ? low : high - 1, stride = forwards ? 1 : -1; low < high;) {
    let at = (low + high) >> 1;
    if (probe >= low && probe < high) {
      at = probe;
      probe += stride;
      stride *= 2;
    }
    const value = this.element(list, at);
    if (precedes(inFirst ? key : value, inFirst ? value : key) === inFirst) high = at;
    else low = at + 1;
  }
  return low;
}

/** `patience` is how many times in a row one run must win before galloping starts. Gives its next value. */
export function mergeRuns(
  this: Library,
  work: List,
  precedes: Precedes,
  start: number,
  middle: number,
  end: number,
  patience: number,
): number {
  const WORTHWHILE_GALLOP = 7;
  const [COMPARING, LEAPT, STEPPED] = [0, 1, 2];
  start = this.gallop(work, precedes, this.element(work, middle), start, middle, true, true);
  if (start === middle) return patience;
  end = this.gallop(work, precedes, this.element(work, middle - 1), middle, end, false, false);
  if (end === middle) return patience;

  const spare = this.list();
  for (let k = start; k < end; k++) this.append(spare, this.element(work, k));
  let [firstLeft, secondLeft] = [middle - start, end - middle];
  const forwards = firstLeft <= secondLeft;
  const step = forwards ? 1 : -1;
  let [first, second, to] = [
    forwards ? 0 : firstLeft - 1,
    forwards ? firstLeft : spare.length - 1,
    forwards ? start : end - 1,
  ];

  // Each round moves `count` elements from one run, and then decides on the next move.
  let [fromFirst, count, streak, lastGain] = [!forwards, 1, 0, 0];
  let phase = COMPARING;
  for (;;) {
    for (let k = 0; k < count; k++, to += step)
      this.setElement(work, to, this.element(spare, (fromFirst ? first : second) + k * step));
    if (fromFirst) {
      first += count * step;
      firstLeft -= count;
    } else {
      second += count * step;
      secondLeft -= count;
    }
    if (firstLeft + secondLeft === 0) return patience;

    if (forwards ? secondLeft === 0 || firstLeft <= 1 : firstLeft === 0 || secondLeft <= 1) {
      // The trimming has shown that the last element of the shorter run goes last.
      fromFirst = forwards ? secondLeft === 0 : firstLeft > 0;
      count = fromFirst ? firstLeft : secondLeft;
      continue;
    }
    if (phase === LEAPT) {
      // The key of the gallop follows what it leapt over.
      phase = STEPPED;
      lastGain = fromFirst ? count : Math.max(lastGain, count);
      fromFirst = !fromFirst;
      count = 1;
      continue;
    }
    if (phase === STEPPED && fromFirst) {
      // Both runs have been galloped over.
      if (lastGain >= WORTHWHILE_GALLOP) {
        patience = Math.max(1, patience - 1);
      } else {
        patience++;
        phase = COMPARING;
        streak = 0;
      }
    }
    if (phase === COMPARING && streak < patience) {
      const firstWins: boolean = precedes(this.element(spare, second), this.element(spare, first)) !== forwards;
      streak = firstWins === fromFirst ? streak + 1 : 1;
      fromFirst = firstWins;
      count = 1;
    } else {
      fromFirst ||= phase === COMPARING;
      const [next, left] = [fromFirst ? first : second, fromFirst ? firstLeft : secondLeft];
      const low = forwards ? next : next + 1 - left;
      const key = this.element(spare, fromFirst ? second : first);
      const at = this.gallop(spare, precedes, key, low, low + left, fromFirst, forwards);
      count = forwards ? at - low : low + left - at;
      phase = LEAPT;
    }
  }
}

/** `work` has no holes, and at most `most` elements. If that is a small constant, merging is not even compiled. */
export function timSort(this: Library, work: List, most: number, fewestForRuns: number, precedes: Precedes): void {
  const LONGEST_SINGLE_RUN = 63;
  const { length } = work;
  const seeksRuns = length >= fewestForRuns;
  if (most <= LONGEST_SINGLE_RUN) return void this.makeRun(work, precedes, 0, length, seeksRuns);
  let [shortest, roundsUp, patience] = [length, 0, 7];
  for (; shortest > LONGEST_SINGLE_RUN; shortest >>= 1) roundsUp |= shortest & 1;

  // The runs that wait to be merged lie between these bounds.
  const bounds = this.list<number>();
  this.append(bounds, 0);
  const bound = (fromTop: number): number => this.element(bounds, bounds.length - 1 - fromTop);
  const sizeOf = (fromTop: number): number =>
    fromTop + 1 < bounds.length ? bound(fromTop) - bound(fromTop + 1) : Infinity;
  const isBalanced = (): boolean => {
    const [top, second, third] = [sizeOf(0), sizeOf(1), sizeOf(2)];
    return second > top && third > second + top && (third === Infinity || sizeOf(3) > third + second);
  };
  // Each round makes a run or merges two. Nested loops would triple the time that the analyses take.
  for (let end = 0; end < length || bounds.length > 2;) {
    if (end < length && (bounds.length <= 2 || isBalanced())) {
      end = this.makeRun(work, precedes, end, Math.min(end + shortest + roundsUp, length), seeksRuns);
      this.append(bounds, end);
    } else {
      const skipped = sizeOf(2) < sizeOf(0) ? 1 : 0;
      patience = this.mergeRuns(work, precedes, bound(skipped + 2), bound(skipped + 1), bound(skipped), patience);
      this.setElement(bounds, bounds.length - 2 - skipped, bound(skipped));
      this.setElement(bounds, bounds.length - 2, end);
      this.shorten(bounds, bounds.length - 1);
    }
  }
}
