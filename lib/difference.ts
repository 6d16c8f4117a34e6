/** Deep comparison by `Object.is`. Node's own tells NaNs apart inside typed arrays, and does not name the place. */
import { isDeepStrictEqual, types } from 'node:util';
import { describe } from './errors';

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

/** By name, as a scenario makes its classes anew on each run. */
const className = (object: object): unknown => Object.getPrototypeOf(object)?.constructor?.name;

function comparable(object: object): object {
  if (types.isMap(object) || types.isSet(object)) return [...object];
  return types.isNativeError(object) ? { ...object, message: object.message } : object;
}

/** Names the first place at which two values differ, if they do. */
export function firstDifference(expected: unknown, actual: unknown, path: string): string | undefined {
  const twins = new Map<object, object>();
  const pending: [unknown, unknown, string][] = [[expected, actual, path]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [a, b, at] = next;
    const differs = (x = a, y = b, where = at): string => `${where} is ${describe(y)}, where V8 gives ${describe(x)}`;
    if (Object.is(a, b)) continue;
    if (typeof a === 'function' && typeof b === 'function' && String(a) === String(b)) continue;
    if (!isObject(a) || !isObject(b) || className(a) !== className(b)) return differs();
    if (twins.get(a) === b) continue;
    twins.set(a, b);

    if (types.isTypedArray(a) && types.isTypedArray(b)) {
      if (a.length !== b.length) return differs(a.length, b.length, `${at}.length`);
      for (let k = 0; k < a.length; k++) if (!Object.is(a[k], b[k])) return differs(a[k], b[k], `${at}[${k}]`);
      continue;
    }
    const [x, y] = [comparable(a), comparable(b)] as Record<string, unknown>[];
    const keys = Object.keys(x);
    const hidesItsState =
      types.isAnyArrayBuffer(a) ||
      types.isDataView(a) ||
      types.isDate(a) ||
      types.isRegExp(a) ||
      types.isBoxedPrimitive(a);
    if (hidesItsState && !isDeepStrictEqual(a, b)) return differs();
    if (Array.isArray(x) && x.length !== y.length) return differs(x.length, y.length, `${at}.length`);
    if (!isDeepStrictEqual(keys, Object.keys(y))) return differs(keys, Object.keys(y), `the keys of ${at}`);
    for (const key of keys.reverse())
      pending.push([x[key], y[key], /^\d+$/.test(key) ? `${at}[${key}]` : `${at}.${key}`]);
  }
  return undefined;
}

export type Outcome<T> = { readonly returned: T } | { readonly threw: unknown };

export function outcomeOf<T>(run: () => T): Outcome<T> {
  try {
    return { returned: run() };
  } catch (threw) {
    return { threw };
  }
}

export function unwrap<T>(outcome: Outcome<T>): T {
  if ('threw' in outcome) throw outcome.threw;
  return outcome.returned;
}

/** `expected` is V8's. */
export function differenceOfOutcomes<T>(expected: Outcome<T>, actual: Outcome<T>): string | undefined {
  const endOf = (outcome: Outcome<T>): unknown => ('threw' in outcome ? outcome.threw : outcome.returned);
  const [threw, sameWay] = ['threw' in actual, 'threw' in actual === 'threw' in expected];
  return sameWay
    ? firstDifference(endOf(expected), endOf(actual), threw ? 'error' : 'result')
    : `only ${threw ? 'it' : 'V8'} threw ${String(endOf(threw ? actual : expected))}`;
}
