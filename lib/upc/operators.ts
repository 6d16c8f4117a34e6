/** The operators of the reductions, over local memory. Each result is stored in the elements' type before the next. */
import { invalidType, invalidValue } from '../errors';
import type { Element, Values } from './elements';
import { self } from './identity';
import { OPS } from './native';

const BUILT_IN = ['add', 'mult', 'and', 'or', 'xor', 'logAnd', 'logOr', 'min', 'max'] as const;
const NAMES = [...BUILT_IN, 'func', 'noncommFunc'] as const;

export type Combine<T> = (a: T, b: T) => T;

/** A function keeps the elements' order, as `'noncommFunc'` does. Every operator must be associative. */
export type Op<T> = (typeof NAMES)[number] | Combine<T>;

export interface Operator {
  readonly code: number;
  readonly commutes: boolean;
  /** Combines one value or more into `result[0]`. */
  fold(values: Values, result: Values): void;
  /** Replaces each value, in order, by the combination of the one `width` before it and itself. */
  scan(values: Values, width: number): void;
}

/** So that `'LOGAND'` and `'noncomm_func'` are understood too. */
export function spelt<Name extends string>(names: readonly Name[], given: unknown): Name | undefined {
  if (names.includes(given as Name)) return given as Name;
  const letters = typeof given === 'string' && given.replaceAll('_', '').toLowerCase();
  return names.find((name) => name.toLowerCase() === letters);
}

export function isBitwise(op: unknown): boolean {
  return typeof op === 'string' && /^(?:and|x?or)$/i.test(op);
}

export function takesOperator({ type }: Element, op: string): boolean {
  return !(type.name.startsWith('Float') && isBitwise(op));
}

function userOperator(combine: unknown, commutes: boolean): Operator {
  if (typeof combine !== 'function') throw invalidType('func', 'a function', combine);
  return {
    code: commutes ? -1 : -2,
    commutes,
    fold(values, result) {
      result[0] = values[0];
      for (let k = 1; k < values.length; k++) result[0] = combine(result[0], values[k]);
    },
    scan(values, width) {
      for (let k = width; k < values.length; k++) values[k] = combine(values[k - width], values[k]);
    },
  };
}

export function operatorOf(element: Element, op: unknown, func?: unknown): Operator {
  if (typeof op === 'function') return userOperator(op, false);
  const name = spelt(NAMES, op);
  if (!name || !takesOperator(element, name)) {
    const names = NAMES.filter((each) => takesOperator(element, each)).join(', ');
    throw invalidValue('op', `a function or, for a ${element.type.name}, one of ${names}`, op);
  }
  if (name === 'func' || name === 'noncommFunc') return userOperator(func, name === 'func');
  const code = OPS.indexOf(name);
  return {
    code,
    commutes: true,
    fold: (values, result) => self().fold(element.code, code, values, result),
    scan: (values, width) => self().scan(element.code, code, values, width),
  };
}
