/** Tells the real built-ins from functions that have taken their places. */
import { Buffer } from 'node:buffer';
import { BUILTIN_NAMES } from '../compiler/lower/builtins';
import * as abreast from './random';
import { mainGlobal, type AnyFunction } from './closure';
import { sourceOf } from './intrinsics';

const main = mainGlobal as typeof globalThis;
const ROOTS: Readonly<Record<string, unknown>> = {
  ...{ TypedArray: Object.getPrototypeOf(Int8Array), Buffer, abreast },
  // Under Jest this file has a realm of its own, and buffers, Uint8Arrays and all that Node makes are of the main one.
  main: {
    TypedArray: Object.getPrototypeOf(main.Int8Array),
    Array: main.Array,
    DataView: main.DataView,
    Function: main.Function,
  },
};
/** These do the same in any realm. */
const OF_ANY_REALM = /^(TypedArray|DataView|Function)\.prototype\.|^Array\.prototype\.values$/;

/** A path such as `Array.prototype`, followed without running a getter. A getter at its end is itself the answer. */
export function intrinsicNamed(name: string): unknown {
  const own = (owner: unknown, key: string): unknown => {
    const found = Object.getOwnPropertyDescriptor(owner ?? {}, key === 'hasInstance' ? Symbol.hasInstance : key);
    return found?.value ?? found?.get;
  };
  const [root, ...keys] = name.split('.');
  return keys.reduce(own, ROOTS[root] ?? own(globalThis, root));
}

/** How Node's Buffer methods begin, in one version or another. Each soon uses something that only Node can reach. */
const BUFFER_OPENINGS = [
  /^validateNumber\(offset, 'offset'\);/,
  /^val = \+val; checkBounds\(this, /,
  /^return (write(Big)?U_Int\w+|_fill)\(\s?this, value, offset, /,
  /^(if \(offset === undefined\) throw new ERR_INVALID_ARG_TYPE|if \(byteLength === 6\) return writeU_Int48)/,
  /^const srcLength = [^;]+; start = adjustOffset\(start, /,
];

/** Node writes these in JavaScript, and names those for floats by whether they reverse the bytes. */
function isNodesOwn(method: string, source: string): boolean {
  // Node 24 wraps its integer readers in functions with no name.
  if (source === `function(offset) { return ${method}(this, offset); }`) return true;
  const [, name, body = ''] = /^function (\w+)\([^)]*\) \{ (.*)/.exec(source.replace(/\s+/g, ' ')) ?? [];
  const spelt = method.replace(/(Float|Double)LE/, '$1Forwards').replace(/(Float|Double)BE/, '$1Backwards');
  return name === spelt && BUFFER_OPENINGS.some((opening) => opening.test(body));
}

/** A wrapper, a proxy or a bound function has another text, and a built-in under another name has that name in it. */
function isOriginal(name: string, found: unknown): found is AnyFunction {
  if (typeof found !== 'function') return false;
  const [source, last] = [sourceOf(found as AnyFunction), name.split('.').at(-1)];
  if (name === 'Buffer' || name.startsWith('abreast.')) return true;
  if (name.startsWith('Buffer.')) return isNodesOwn(last!, source);
  const spelt = name.startsWith('console.') ? '\\w*' : last === 'hasInstance' ? '\\[Symbol.hasInstance\\]' : last;
  return new RegExp(`^function (get )?${spelt}\\(\\) \\{ \\[native code\\] \\}$`).test(source);
}

const names = new Map<unknown, string>();
for (const name of BUILTIN_NAMES) {
  for (const path of OF_ANY_REALM.test(name) ? [name, `main.${name}`] : [name]) {
    const found = intrinsicNamed(path);
    // `isNaN` and `Number.isNaN` have one text, so if one has replaced the other, neither is trusted.
    if (isOriginal(name, found)) names.set(found, names.has(found) && names.get(found) !== name ? '' : name);
  }
}

export function builtinName(fn: AnyFunction): string | undefined {
  return names.get(fn);
}

/** The real `Math[name]`, unless it had been replaced when the compiler was loaded. */
export function originalMath(name: string): ((...operands: number[]) => number) | undefined {
  return [...names].find((entry) => entry[1] === `Math.${name}`)?.[0] as (...operands: number[]) => number;
}
