/** Which `combine` functions may be regrouped. The answer comes from the text, so it is the same on every engine. */
import type * as ES from 'estree';
import type * as Parse from '../../compiler/lower/parse';
import type * as Closure from '../closure';
import type { AnyFunction } from '../closure';
import { sourceOf } from '../intrinsics';

export type Combine = (a: unknown, b: unknown) => unknown;

/** `+` and `*` change their bits when regrouped. The rest do not. */
export type Operator = '+' | '*' | '&' | '|' | '^' | 'min' | 'max';

export const ARITHMETIC = {
  '+': { identity: -0, apply: (a: number, b: number) => a + b },
  '*': { identity: 1, apply: (a: number, b: number) => a * b },
};

/**
 * Adds or multiplies values onto `start`, in order, and leaves in `befores` what it was before each. V8 takes eight
 * times as long over one loop that serves all four cases.
 */
export function accumulate(
  apply: unknown,
  start: number,
  values: Float64Array,
  count: number,
  befores?: Float64Array,
): number {
  let total = +start;
  if (!befores && apply === ARITHMETIC['+'].apply) for (let k = 0; k < count; k++) total += values[k];
  else if (!befores) for (let k = 0; k < count; k++) total *= values[k];
  else if (apply === ARITHMETIC['+'].apply) for (let k = 0; k < count; k++) total = values[k] + (befores[k] = total);
  else for (let k = 0; k < count; k++) total = values[k] * (befores[k] = total);
  return total;
}

const MOST_REMEMBERED = 1024;
const MATH = ['Math'];
const { min, max } = Math;
const known = new Map<string, Operator | undefined>();

/* eslint-disable @typescript-eslint/no-require-imports -- loaded only by programs that reduce */
function parseOperator(source: string): Operator | undefined {
  let node;
  try {
    node = (require('../../compiler/lower/parse') as typeof Parse).parseFunction(source).node;
  } catch {
    return undefined;
  }
  if (!('params' in node) || node.async || node.generator) return undefined;
  const [statement, ...rest] = node.body.type === 'BlockStatement' ? node.body.body : [];
  const result =
    node.body.type !== 'BlockStatement'
      ? node.body
      : rest.length === 0 && statement?.type === 'ReturnStatement'
        ? statement.argument
        : undefined;
  const namesOf = (nodes: readonly ES.Node[]): string =>
    String(nodes.map((each, k) => (each.type === 'Identifier' ? each.name : `?${k}`)).sort());
  const takesBoth = (operands: readonly ES.Node[]): boolean =>
    node.params.length === 2 &&
    new Set(node.params.map((param) => namesOf([param]))).size === 2 &&
    !namesOf(operands).includes('?') &&
    namesOf(operands) === namesOf(node.params);
  if (result?.type === 'BinaryExpression') {
    return ['+', '*', '&', '|', '^'].includes(result.operator) && takesBoth([result.left, result.right])
      ? (result.operator as Operator)
      : undefined;
  }
  if (result?.type !== 'CallExpression' || !takesBoth(result.arguments)) return undefined;
  const [start, end] = result.callee.range!;
  return /^Math\.(min|max)$/.exec(source.slice(start - 1, end - 1))?.[1] as Operator | undefined;
}

/** `min` and `max` are only candidates until `isOriginal` has confirmed them. */
export function operatorOf(combine: Combine): Operator | undefined {
  if (combine === min || combine === max) return combine === min ? 'min' : 'max';
  const source = sourceOf(combine);
  if (known.size === MOST_REMEMBERED) known.clear();
  if (!known.has(source)) known.set(source, parseOperator(source));
  return known.get(source);
}

export function isOriginal(combine: Combine, operator: Operator): boolean {
  if (operator !== 'min' && operator !== 'max') return true;
  const fn = combine === min || combine === max ? undefined : (combine as AnyFunction);
  const [math] = fn ? (require('../closure') as typeof Closure).readVariables(fn, MATH) : [Math];
  const found = fn ? (Object.getOwnPropertyDescriptor(Math, operator)?.value as AnyFunction) : (combine as AnyFunction);
  return math === Math && typeof found === 'function' && sourceOf(found) === `function ${operator}() { [native code] }`;
}

/** Arithmetic takes these as numbers, without running any code. */
export function isNumberLike(value: unknown): boolean {
  return typeof value === 'number' || typeof value === 'boolean' || value === undefined || value === null;
}

/** Cannot be compiled, so a wrapper that may reach it is not used. It never runs. */
export const unexpected = Symbol.for.bind(undefined, 'abreast');

export const MAY_NOT_BE_NUMBER = {
  cause: 'the values to combine are not sure to be numbers',
  remedy: 'have the first function return a number on every path',
};

export const NOT_REGROUPED = {
  cause: '`combine` is not known to be associative for these values, or the items depend on each other',
  remedy:
    'combine numbers, pass `associative: true` if any grouping will do, and read nothing that another item writes',
};
