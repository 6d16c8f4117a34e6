/**
 * Built-ins written in the subset that kernels use, and compiled into each kernel from their own text. Only the sorts
 * ever run in V8, to be checked against its own. They have no free variables but `Math`, `Number`, `BigInt`, `NaN`,
 * `Infinity` and `undefined`, and reach the primitives and each other through `this`. They call no method of an array
 * or a string, as a user may have replaced it.
 */
import * as binary from './binary';
import * as collections from './collections';
import * as helpers from './helpers';

export const HELPERS = { ...helpers, ...binary.HELPERS, ...collections.HELPERS };

/** By the name of the built-in that each stands for. Its receiver comes first, and then its arguments. */
export const METHODS = { 'Object.is': helpers.sameValue, ...binary.METHODS, ...collections.METHODS };
