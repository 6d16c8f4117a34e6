/** The built-ins of arrays, strings, Maps and Sets. The compiler has checked the kind of each receiver. */
import * as arrays from './arrays';
import * as lists from './lists';
import { arrayFrom, fromCharCode, of, typedFrom } from './makers';
import * as maps from './maps';
import * as orderings from './orderings';
import * as steps from './steps';
import * as strings from './strings';
import * as textSteps from './text-steps';
import * as timsort from './timsort';

type Named<Owner extends string, Methods> = { [Key in keyof Methods & string as `${Owner}.${Key}`]: Methods[Key] };

function named<Owner extends string, Methods extends object>(owner: Owner, methods: Methods): Named<Owner, Methods> {
  const entries = Object.entries(methods).map(([key, method]) => [`${owner}.${key}`, method]);
  return Object.fromEntries(entries) as Named<Owner, Methods>;
}

export const HELPERS = { ...steps, ...textSteps, ...orderings, ...timsort };

export const METHODS = {
  ...named('Array', { from: arrayFrom, of }),
  ...named('Array.prototype', { ...lists, ...arrays }),
  ...named('TypedArray', { from: typedFrom, of }),
  ...named('TypedArray.prototype', { ...lists, sort: orderings.sortTyped }),
  ...named('String', { fromCharCode }),
  ...named('String.prototype', strings),
  ...named('Map.prototype', maps),
  ...named('Set.prototype', { has: maps.has, size: maps.size }),
};
