/** Checks that settings and options share. */
import { invalidType, invalidValue, outOfRange } from '../errors';

export type Check<T> = (name: string, value: unknown) => T;
export type Checks<T> = { readonly [K in keyof T]-?: Check<NonNullable<T[K]>> };

const MOST_THREADS = 1024;

export function oneOf<const T extends string>(choices: readonly T[]): Check<T> {
  return (name, value) => {
    if (choices.includes(value as T)) return value as T;
    throw invalidValue(name, `one of ${choices.map((choice) => `'${choice}'`).join(', ')}`, value);
  };
}

export const aBoolean: Check<boolean> = (name, value) => {
  if (typeof value !== 'boolean') throw invalidType(name, 'true or false', value);
  return value;
};

export const aThreadCount: Check<number> = (name, value) => {
  const expected = `an integer from 1 to ${MOST_THREADS}`;
  if (typeof value !== 'number') throw invalidType(name, expected, value);
  if (!Number.isInteger(value) || value < 1 || value > MOST_THREADS) throw outOfRange(name, expected, value);
  return value;
};

/** A checked copy, so that later changes to the caller's object, and its getters, have no effect. */
export function checkFields<T extends object>(name: string, given: unknown, checks: Checks<T>): T {
  if (typeof given !== 'object' || given === null || Array.isArray(given)) throw invalidType(name, 'an object', given);
  const checked: Partial<T> = {};
  for (const key in given) {
    const value = (given as Record<string, unknown>)[key];
    if (value === undefined) continue;
    if (!Object.hasOwn(checks, key))
      throw invalidValue(`Each key of ${name}`, `one of ${Object.keys(checks).join(', ')}`, key);
    checked[key as keyof T] = checks[key as keyof T](`${name}.${key}`, value);
  }
  return checked as T;
}
