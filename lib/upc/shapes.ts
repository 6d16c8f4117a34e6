/** Lengths, shapes and block sizes, as `Layout` and `sharedArray` both take them. */
import { invalidType, outOfRange } from '../errors';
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

/** The row-major index. Coordinates that are left out are 0. */
export function flatten(shape: readonly number[], coordinates: readonly number[]): number {
  if (coordinates.length > shape.length)
    throw outOfRange('The number of coordinates', `at most ${shape.length}`, coordinates.length);
  let index = 0;
  for (let k = 0; k < shape.length; k++) {
    const coordinate = k < coordinates.length ? coordinates[k] : 0;
    if (!(Number.isInteger(coordinate) && coordinate >= 0 && coordinate < shape[k]))
      throw upcError('ERR_UPC_OUT_OF_BOUNDS', `Coordinate ${k} is ${coordinate}, of ${shape[k]}`, RangeError);
    index = index * shape[k] + coordinate;
  }
  return index;
}
