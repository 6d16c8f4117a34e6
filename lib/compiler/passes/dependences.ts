/**
 * Whether two different items of one call can touch the same byte, with at least one of them writing. It works on the
 * call's real addresses and numbers, so it also sees views that overlap. It may report a conflict that cannot happen,
 * but misses none.
 */
import { isSameElement } from '../elements';
import type { Memory } from '../world';
import type { Footprint, Part } from './footprints';

/** The search gives up, and reports a conflict, where one unknown has more candidates than this. */
const MOST_CANDIDATES = 4;
const MOST_STEPS = 200;
/** Sums of a few numbers of this size are still exact. */
const LARGEST_EXACT = 2 ** 49;

export interface Conflict {
  readonly write: Footprint<number>;
  readonly other: Footprint<number>;
}

interface Unknown extends Part<number> {
  /** It is the distance between the two items in some dimension, so the items differ unless it is zero. */
  readonly distance: boolean;
}

function unknown({ coefficient, lo, hi }: Part<number>, scale: number, distance: boolean): Unknown {
  const scaled = coefficient * scale;
  return scaled < 0 ? { coefficient: -scaled, lo: -hi, hi: -lo, distance } : { coefficient: scaled, lo, hi, distance };
}

function gcd(a: number, b: number): number {
  return b === 0 ? a : gcd(b, a % b);
}

/** Whether the unknowns, largest coefficient first, can sum to something from `lo` to `hi` with the items differing. */
function hasSolution(
  unknowns: readonly Unknown[],
  lo: number,
  hi: number,
  differ: boolean,
  budget: { steps: number },
): boolean {
  if (!differ && !unknowns.some(({ distance }) => distance)) return false;
  if (unknowns.length === 0) return lo <= 0 && hi >= 0;
  const step = unknowns.reduce((all, { coefficient }) => gcd(all, coefficient), 0);
  if (Math.ceil(lo / step) > Math.floor(hi / step)) return false;

  const [first, ...rest] = unknowns;
  const least = rest.reduce((sum, part) => sum + part.coefficient * part.lo, 0);
  const most = rest.reduce((sum, part) => sum + part.coefficient * part.hi, 0);
  const from = Math.max(first.lo, Math.ceil((lo - most) / first.coefficient));
  const to = Math.min(first.hi, Math.floor((hi - least) / first.coefficient));
  if (to - from >= MOST_CANDIDATES || --budget.steps < 0) return true;
  for (let k = from; k <= to; k++) {
    const taken = k * first.coefficient;
    if (hasSolution(rest, lo - taken, hi - taken, differ || (first.distance && k !== 0), budget)) return true;
  }
  return false;
}

function mayCollide(a: Footprint<number>, b: Footprint<number>, gap: number): boolean {
  const [sizeA, sizeB] = [a.array.element.bytes, b.array.element.bytes];
  // They share a byte when (index of a) × sizeA - (index of b) × sizeB lies from `lo` to `hi`.
  const [lo, hi] = [gap - sizeA + 1, gap + sizeB - 1];
  if (a.lo > a.hi || b.lo > b.hi || a.lo * sizeA - b.hi * sizeB > hi || a.hi * sizeA - b.lo * sizeB < lo) return false;

  let differ = false;
  const distances: Unknown[] = [];
  const free = [
    ...a.others.map((part) => unknown(part, sizeA, false)),
    ...b.others.map((part) => unknown(part, -sizeB, false)),
  ];
  a.items.forEach((x, dimension) => {
    const y = b.items[dimension];
    const apart = { coefficient: x.coefficient, lo: x.lo - y.hi, hi: x.hi - y.lo };
    if (x.coefficient !== 0 && x.via === y.via && x.coefficient * sizeA === y.coefficient * sizeB) {
      distances.push(unknown(apart, sizeA, true));
    } else {
      free.push(unknown(x, sizeA, false), unknown(y, -sizeB, false));
      differ ||= apart.lo !== 0 || apart.hi !== 0 || x.via !== y.via;
    }
  });

  const merged = new Map<number, Unknown>();
  for (const part of free) {
    const twin = merged.get(part.coefficient);
    if (part.coefficient !== 0)
      merged.set(part.coefficient, twin ? { ...part, lo: part.lo + twin.lo, hi: part.hi + twin.hi } : part);
  }
  const unknowns = [...distances, ...merged.values()].sort((x, y) => y.coefficient - x.coefficient);
  const offset = a.constant * sizeA - b.constant * sizeB;
  const sizes = [a.constant, b.constant, ...unknowns.map((part) => part.coefficient * Math.max(-part.lo, part.hi, 1))];
  if (!sizes.every((size) => Math.abs(size) <= LARGEST_EXACT)) return true;
  return hasSolution(unknowns, lo - offset, hi - offset, differ, { steps: MOST_STEPS });
}

/** Whether two views share any memory. */
export function overlaps(a: Memory, b: Memory, frame: Float64Array): boolean {
  if (a === b || a.scope || b.scope) return a === b;
  const gap = frame[b.addressSlot] - frame[a.addressSlot];
  return gap < frame[a.lengthSlot] * a.element.bytes && -gap < frame[b.lengthSlot] * b.element.bytes;
}

/** One conflict for each write that has any. */
export function* conflictsAmong(footprints: readonly Footprint<number>[], frame: Float64Array): Generator<Conflict> {
  for (const write of footprints) {
    const collides = (other: Footprint<number>): boolean => {
      if (!overlaps(write.array, other.array, frame)) return false;
      if (
        write.commutes &&
        write.commutes === other.commutes &&
        isSameElement(write.array.element, other.array.element)
      )
        return false;
      return mayCollide(write, other, frame[other.array.addressSlot] - frame[write.array.addressSlot]);
    };
    const other = write.writes ? footprints.find(collides) : undefined;
    if (other) yield { write, other };
  }
}
