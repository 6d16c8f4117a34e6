// A closure that is read often is read once more only if one of its variables can change.
import { Session } from 'node:inspector';
import { compileFunction } from 'node:vm';
import { afterEach, expect, test, vi } from 'vitest';
import { readVariables } from '../dist/dispatch/closure/index.js';

const NAMES = ['x'];

/** The source calls `see(() => x)`, which reads it many times, and gives what the last reading found. */
function readings(source) {
  const post = vi.spyOn(Session.prototype, 'post');
  const seen = [];
  const see = (fn) => {
    for (let k = 0; k < 5; k++) readVariables(fn, NAMES);
    post.mockClear();
    seen.push({ found: readVariables(fn, NAMES)[0], actual: fn(), usesInspector: post.mock.calls.length > 0 });
  };
  compileFunction(source, ['see'], { filename: 'scenario.js' })(see);
  return seen;
}

afterEach(() => vi.restoreAllMocks());

test.each(['const x = 1', 'let x = 1', 'var x = 1', 'function x() {}', 'class x {}'])(
  '%s is read once',
  (declaration) => {
    const [{ found, actual, usesInspector }] = readings(`${declaration}; see(() => x);`);
    expect([found, usesInspector]).toEqual([actual, false]);
  },
);

test.each([
  'let x = 1; const f = () => x; see(f); [x] = [2]; see(f);',
  'const f = () => x; for (const k of [1, 2]) { var x = k; see(f); }',
  'const f = () => x; for (var x of [1, 2]) see(f);',
  'var x = 1; const f = () => x; see(f); var x = 2; see(f);',
  '(function (x) { const f = () => x; see(f); arguments[0] = 2; see(f); })(1);',
  'var x = 1; const f = () => x; see(f); with ({}) x = 2; see(f);',
  'var x = 1; const f = () => x; see(f); { function x() {} } see(f);',
  'let x = 1; const f = () => x; see(f); eval("x = 2"); see(f);',
])('is never stale: %s', (source) => {
  const [before, after] = readings(source);
  expect([before.found, after.found]).toEqual([1, after.actual]);
  expect(after.actual).not.toBe(1);
});
