/**
 * The functions of this folder are written in the subset that kernels use, and are compiled into each kernel from their
 * own text. So they have no free variables but `Math`, `Number`, `NaN` and `Infinity`, and reach each other through
 * `this`. They also run as they are in V8, which is how each is checked against the `Math` that it stands in for.
 */
import type { Primitives } from './primitives';
import * as random from './random';

export const FUNCTIONS = { ...random };

export type Library = Primitives & typeof FUNCTIONS;

/** One way to compute a function of `Math`. */
export interface Recipe {
  readonly method: keyof typeof FUNCTIONS;
  /** The symbol that `this.inV8` calls for it. */
  readonly routine?: string;
}

export function v8Routine(name: string, operands: 1 | 2): string {
  return `_ZN2v84base7ieee754${name.length}${name}E${'d'.repeat(operands)}`;
}

/** For each function of `Math`, the recipes to try, best first. The first that gives the running V8's bits is used. */
export const RECIPES: Readonly<Record<string, readonly Recipe[]>> = {};
