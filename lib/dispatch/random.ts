import { invalidType, outOfRange } from '../errors';
import { WORDS } from '../maths/primitives';
import { threefry, uniform } from '../maths/random';

const library = { ...WORDS, threefry };

function checkWhole(name: string, value: unknown): void {
  if (typeof value !== 'number') throw invalidType(name, 'an integer', value);
  if (!Number.isSafeInteger(value)) throw outOfRange(name, 'an integer below 2^53 in size', value);
}

/** A number in [0, 1) that depends on its three arguments alone. It is the same in V8 and in compiled code. */
export function random(seed: number, i: number, draw = 0): number {
  if (typeof seed !== 'number') throw invalidType('seed', 'a number', seed);
  if (Number.isNaN(seed)) throw outOfRange('seed', 'a number other than NaN', seed);
  checkWhole('i', i);
  checkWhole('draw', draw);
  return uniform.call(library, seed, i, draw);
}

/** Has `Math.random` give an item the draws that compiled code gave it, so that bailing out is no second chance. */
export function withSameDraws(seed: number, position: number, run: () => void): void {
  const original = Math.random;
  let draw = 0;
  const replay = (Math.random = () => random(seed, position, draw++));
  try {
    run();
  } finally {
    if (Math.random === replay) Math.random = original;
  }
}
