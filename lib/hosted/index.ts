/**
 * Built-ins written in the subset that kernels use, and compiled into each kernel from their own text. They never run in
 * V8. They have no free variables but `Math`, `Number`, `BigInt`, `NaN`, `Infinity` and `undefined`, and reach the
 * primitives and each other through `this`. They call no method of an array or a string, as a user may have replaced it.
 */
import * as helpers from './helpers';
import type { Primitives } from './primitives';

export const HELPERS = { ...helpers };

export type Host = Primitives & typeof HELPERS;

/** By the name of the built-in that each stands for. Its receiver comes first, and then its arguments. */
export const METHODS = {
  'Array.prototype.push': function (this: Host, array: unknown[], ...values: unknown[]): number {
    for (const value of values) this.append(array, value);
    return array.length;
  },
};
