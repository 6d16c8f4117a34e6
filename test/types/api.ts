// Is only compiled, by `npm run lint`, and against the installed package by `npm run test:package`.
import { parallelFilter, parallelFor, parallelMap, parallelReduce, parallelScan, toDevice } from 'abreast';
import * as promises from 'abreast/promises';
import { crossCheck } from 'abreast/testing';
import { sharedArray } from 'abreast/upc';

/** `exactly<T>()(value)` compiles only if the value's type is T, and not `any`. */
declare function exactly<Expected>(): <Actual>(
  value: Actual,
  ...mismatch: (<T>() => T extends Actual ? 1 : 0) extends <T>() => T extends Expected ? 1 : 0 ? [] : [never]
) => void;

const floats = new Float64Array(4);
const add = (p: number, q: number) => p + q;

parallelFor(4, (...indices) => exactly<[i: number]>()(indices));
parallelFor({ start: 1, end: 4 }, (...indices) => exactly<[i: number]>()(indices));
parallelFor([2, { start: 1, end: 4 }], (...indices) => exactly<[y: number, x: number]>()(indices));
parallelFor([2, 2, 2], (...indices) => exactly<[z: number, y: number, x: number]>()(indices));
parallelFor([2, 2], (_y, _x, ...args) => exactly<[typeof floats, string]>()(args), { args: [floats, 'a'] });

// @ts-expect-error: one dimension gives one index
parallelFor(4, (_y: number, _x: number) => 0);
// @ts-expect-error: there are at most three
parallelFor([1, 1, 1, 1], () => 0);
// @ts-expect-error: the argument is no string
parallelFor(4, (_i, _text: string) => 0, { args: [1] });
// @ts-expect-error: there is no such option
parallelFor(4, () => 0, { thread: 2 });

exactly<number>()(parallelReduce([2, 2], (y, x, k) => y * x * k, add, 0, { args: [3] }));
exactly<typeof floats>()(parallelScan(4, (i) => i, add, 0, floats));
exactly<typeof floats>()(parallelMap(floats, (x, _i, _array, k) => x * k, { args: [2] }));
exactly<string[]>()(parallelMap([1, 2], (x) => `${x}`));
exactly<typeof floats>()(parallelMap(['a'], (text) => text.length, { into: floats }));
exactly<typeof floats>()(parallelFilter(floats, (x) => x > 0));
// @ts-expect-error: a Float64Array holds no strings
parallelMap(floats, (x) => `${x}`);

exactly<Promise<number>>()(promises.parallelReduce(4, (i) => i, add, 0));
exactly<bigint>()(toDevice(new BigInt64Array(1))[0]);
exactly<number>()(sharedArray(Float64Array, 4).get(0));
exactly<number>()(crossCheck((api) => api.parallelReduce(4, (i) => i, add, 0)));
