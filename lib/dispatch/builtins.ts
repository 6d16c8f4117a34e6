/** Tells the real built-ins from functions that have taken their places. */
import { BUILTINS } from '../compiler/lower/builtins';
import { ERROR_CLASSES } from '../compiler/lower/throws';
import type { AnyFunction } from './closure';
import { lengthGetter, sourceOf } from './intrinsics';

function lookUp(name: string): unknown {
  if (name === 'TypedArray.length') return lengthGetter;
  const own = (owner: unknown, key: string): unknown => Object.getOwnPropertyDescriptor(owner ?? {}, key)?.value;
  return name.split('.').reduce(own, globalThis);
}

/** A wrapper, a proxy or a bound function has another text, and a built-in under another name has that name in it. */
function isOriginal(name: string, found: unknown): found is AnyFunction {
  const nativeText = new RegExp(`^function (get )?${name.split('.').at(-1)}\\(\\) \\{ \\[native code\\] \\}$`);
  return typeof found === 'function' && nativeText.test(sourceOf(found as AnyFunction));
}

const candidates = [...BUILTINS.keys(), ...ERROR_CLASSES].map((name) => [lookUp(name), name] as const);

/** `isNaN` and `Number.isNaN` have one text, so if one has replaced the other, neither is trusted. */
const names = new Map<unknown, string>(
  candidates.filter(
    ([found, name]) => isOriginal(name, found) && candidates.filter(([other]) => other === found).length === 1,
  ),
);

export function builtinName(fn: AnyFunction): string | undefined {
  return names.get(fn);
}

/** The real `Math[name]`, unless it had been replaced when the compiler was loaded. */
export function originalMath(name: string): ((...operands: number[]) => number) | undefined {
  return [...names].find((entry) => entry[1] === `Math.${name}`)?.[0] as (...operands: number[]) => number;
}
