/** Lengths, shapes and block sizes, as `Layout` and `sharedArray` both take them. */
import { invalidType } from '../errors';
import { checkInteger, checkProduct, upcError } from './errors';

/** A count of elements, 0 for indefinite, or `'*'` for one block on each thread. */
export type Block = number | '*';

export function checkShape(name: string, given: unknown): readonly number[] {
  if (typeof given === 'number') return Object.freeze([checkInteger(name, given)]);
  if (!Array.isArray(given) || given.length === 0) throw invalidType(name, 'a count, or an array of counts', given);
  return Object.freeze(Array.from(given, (extent, k) => checkInteger(`${name}[${k}]`, extent)));
}

export function lengthOfShape(shape: readonly number[]): number {
  return shape.reduce((a, b) => checkProduct('The number of elements', a, b));
}

export function checkBlock(name: string, given: unknown): Block {
  if (given !== '*' && typeof given !== 'number') throw invalidType(name, "a count, 0 or '*'", given);
  return given === '*' ? given : checkInteger(name, given);
}

export function blockSizeFor(block: Block, length: number, threads: number): number {
  return block === '*' ? Math.max(1, Math.ceil(length / threads)) : block;
}

/** One dimension of a shape, and those within it. A kernel sees through this chain, but not through a loop over arrays. */
export class Axis {
  readonly extent: number;
  /** The number of elements in one step along it. */
  readonly stride: number;
  readonly inner: Axis | null;

  constructor([extent, ...rest]: readonly number[]) {
    this.extent = extent;
    this.stride = lengthOfShape([1, ...rest]);
    this.inner = rest.length > 0 ? new Axis(rest) : null;
  }

  /** The row-major index. Coordinates that are left out are 0. */
  indexOf(coordinate = 0, ...rest: number[]): number {
    if (!(Number.isInteger(coordinate) && coordinate >= 0 && coordinate < this.extent))
      throw upcError(
        'ERR_UPC_OUT_OF_BOUNDS',
        `${coordinate} is no coordinate of an extent of ${this.extent}`,
        RangeError,
      );
    if (rest.length === 0) return coordinate * this.stride;
    if (this.inner) return coordinate * this.stride + this.inner.indexOf(...rest);
    throw upcError('ERR_UPC_OUT_OF_BOUNDS', 'There are more coordinates than dimensions', RangeError);
  }
}
