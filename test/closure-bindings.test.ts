import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { compileFunction, runInNewContext } from 'node:vm';
import { describe, expect, test, vi } from 'vitest';
import { bindingOf, obtain, privateNameOf, sees, type Binding } from '../dist/dispatch/closure/index.js';

type Fn = () => unknown;

/** Runs sloppy code that vitest has not transformed. */
function run<Result = Fn[]>(source: string, variables: Record<string, unknown> = {}): Result {
  const body = compileFunction(source, Object.keys(variables), { filename: 'scenario.js' });
  return Reflect.apply(body, undefined, Object.values(variables)) as Result;
}

function tryToBind(fn: Fn, name = 'x', call: Fn = fn, through: Fn[] = []) {
  obtain([{ fn, name }], call, through);
  return bindingOf(fn, name);
}

function present<Value>(value: Value | null | undefined): Value {
  if (value === null || value === undefined) throw new Error(`Got ${String(value)}`);
  return value;
}

const bind = (...args: Parameters<typeof tryToBind>): Binding => present(tryToBind(...args));
const counters = () => run('const make = (x) => () => ++x; return [make(0), make(0)]');

function runFixture(file: string, flags: string[] = [], args: string[] = []): unknown {
  const path = join(__dirname, 'fixtures', 'closure', file);
  const child = spawnSync(process.execPath, [...flags, path, ...args], { encoding: 'utf8', timeout: 60_000 });
  expect({ status: child.status, stderr: child.stderr }).toEqual({ status: 0, stderr: '' });
  return JSON.parse(child.stdout);
}

describe('variables', () => {
  test.each([
    ['x', 'let x = 0; return () => ++x'],
    ['x', '"use strict"; var x = 0; return function () { return ++x }'],
    ['x', 'return ((x) => ({ m() { return ++x } }).m)(0)'],
    ['x', 'for (let x = 0; ; ) return () => ++x'],
    ['x', 'let x = 0; return (a = 1) => { for (const b of [a]) x += b; return x }'],
    ['x', 'let x = 0; return () => { x++; { let x = 5; x++ } return x }'],
    ['x', 'let x = 0, globalThis, undefined, Object; return () => ++x'],
    ['x', 'return eval("let x = 0; () => ++x")'],
    ['x', 'let x = 0; return (a = 1, b = a) => { const c = b; return (x += c) }'],
    ['x', 'let x = 0; return new (class { #m() { return ++x } m = this.#m })().m'],
    ['static', 'var static = 0; return () => ++static'],
    ['größe', 'let größe = 0; return () => ++größe'],
  ])('%s in %s', (name, source) => {
    const fn = run<Fn>(source);
    expect(bindingOf(fn, name)).toBeUndefined();
    const binding = bind(fn, name);
    expect(binding.get()).toBe(1);
    binding.set(10);
    expect([fn(), binding.get()]).toEqual([11, 11]);
  });

  test('in code that vitest has transformed', () => {
    let x = 0;
    bind(() => x++).set(5);
    expect(x).toBe(5);
  });

  test.each(['let x = 0; () => ++x', 'var x = 0; () => ++x', '((x) => () => ++x)(0)'])('in a vm: %s', (source) => {
    const fn = runInNewContext(source) as Fn;
    bind(fn).set(10);
    expect(fn()).toBe(11);
  });

  test.each([
    'const x = 1; return [() => { if (!x) x = 2 }, () => x]',
    'return (function x() { return [() => { x = 2 }, () => x] })()',
    'let x = 1; with ({}) return [() => { if (!x) x = 2 }, () => x]',
    'return [() => { if (false) x = 2 }, () => typeof x]',
  ])('cannot be written: %s', (source) => {
    const [fn, look] = run(source);
    const before = look();
    expect([tryToBind(fn), look()]).toEqual([null, before]);
  });

  test.each([
    'let x = 1; return [() => { { let x = 7; x++ } x += 0 }, () => x]',
    'let x = 1; return [() => { { const x = 7; (() => x)() } x += 0 }, () => x]',
    'let x = 1; return [() => { for (let x = 0; x < 2; x++); x += 0 }, () => x]',
  ])('are not confused with a local: %s', (source) => {
    const [fn, look] = run(source);
    bind(fn, 'x', () => [fn(), look()], [look]).set(3);
    expect(look()).toBe(3);
  });

  test('are left alone in their dead zone', () => {
    const source = 'const f = (go) => { if (go) x = 1 }; const early = bind(f); let x; return [early, bind(f)]';
    expect(run(source, { bind: tryToBind })).toEqual([undefined, expect.anything()]);
  });

  test('belong to one closure of a source', () => {
    const [a, b] = counters();
    expect(tryToBind(a, 'x', b)).toBeUndefined();
    const binding = bind(a, 'x', () => [b(), a(), b()]);
    binding.set(10);
    expect([a(), b(), bindingOf(b, 'x')]).toEqual([11, 4, undefined]);
    expect([sees(a, 'x', binding), sees(b, 'x', binding), binding.get()]).toEqual([true, false, 11]);
  });

  test('of two closures come from one run, however often the first is called', () => {
    const [a, b] = counters();
    const wishes = [a, b].map((fn) => ({ fn, name: 'x' }));
    obtain(wishes, () => [a(), a(), a(), b()]);
    expect([bindingOf(a, 'x')?.get(), bindingOf(b, 'x')?.get()]).toEqual([3, 1]);
  });

  test('come through another function only if it shares them', () => {
    const make = run<() => Fn[]>('return () => { let x = 0; return [() => ++x, () => 0, (x) => x] }');
    const [[fn, body, shadowing], [, stranger]] = [make(), make()];
    expect(tryToBind(fn, 'x', stranger, [stranger])).toBeUndefined();
    expect(tryToBind(fn, 'x', shadowing, [shadowing])).toBeUndefined();
    const binding = bind(fn, 'x', body, [body]);
    binding.set(4);
    expect([fn(), sees(body, 'x', binding), sees(Math.random, 'x', binding)]).toEqual([5, true, undefined]);
  });

  test('that are global need no call', () => {
    const [fn, local] = run('return [() => ++tally, ((tally) => () => ++tally)(0)]');
    vi.stubGlobal('tally', 1);
    const binding = present(bindingOf(fn, 'tally'));
    binding.set(5);
    expect([fn(), sees(fn, 'tally', binding), sees(local, 'tally', binding)]).toEqual([6, true, false]);
    expect(bindingOf(local, 'tally')).toBeUndefined();
    Object.defineProperty(globalThis, 'tally', { writable: false });
    expect(bindingOf(fn, 'tally')).toBeNull();
    vi.unstubAllGlobals();
  });
});

describe('this', () => {
  test('is that of the very closure, even when another calls it', () => {
    const make = run<(this: object, next?: Fn) => Fn>('return function (next) { return () => [next?.(), this] }');
    const [first, second] = [{}, {}];
    const inner = make.call(first);
    const outer = make.call(second, inner);
    expect(tryToBind(outer, 'this', inner)).toBeUndefined();
    expect(bind(inner, 'this', outer).get()).toBe(first);
    expect(bind(outer, 'this').get()).toBe(second);
    expect(() => bind(outer, 'this').set(1)).toThrow(TypeError);
  });

  test('is not had before super()', () => {
    const source = `let early, f; const made = new (class extends Object {
      constructor() { f = (go) => go && this; early = bind(f, 'this'); super() }
    })(); return [early, bind(f, 'this').get() === made]`;
    expect(run(source, { bind: tryToBind })).toEqual([undefined, true]);
  });
});

describe('private names', () => {
  const make = run<() => [Fn, object, object]>(`return () => {
    class C {
      #x = 1; static #s = 2; #m() {} static #t() {} get #a() { return 3 }
      f = () => [this.#x, C.#s, this.#m, C.#t, this.#a];
    }
    const c = new C();
    return [c.f, c, C];
  }`);

  test('are told apart by kind and by class', () => {
    const [[fn, object, type], [otherFn, other]] = [make(), make()];
    const wishes = ['#x', '#s', '#m', '#t', '#a', '#none'].map((name) => ({ fn, name }));
    obtain(wishes, otherFn);
    expect(privateNameOf(fn, '#x')).toBeUndefined();
    obtain(wishes, fn);
    const names = wishes.map(({ name }) => privateNameOf(fn, name));
    expect(names.map((name) => name && name.kind)).toEqual(['field', 'field', 'method', 'method', null, null]);

    const [x, s, m, t] = names.slice(0, 4).map(present);
    x.set(object, 5);
    s.set(type, 6);
    expect(fn()).toEqual([5, 6, m.get(object), t.get(type), 3]);
    expect([x.has(object), m.has(object), t.has(type), x.get(object)]).toEqual([true, true, true, 5]);
    expect([x.has(other), m.has(other), t.has(other)]).toEqual([false, false, false]);
    expect(() => x.get(other)).toThrow(TypeError);
  });
});

describe('obtain', () => {
  test('passes on what the item throws, and leaves nothing behind', () => {
    const state = () => [Reflect.ownKeys(globalThis), Object.getOwnPropertyDescriptors(Error)];
    const before = state();
    const [a, b] = counters();
    const fail = () => {
      b();
      throw new RangeError('mine');
    };
    expect(() => tryToBind(a, 'x', fail)).toThrow('mine');
    a();
    expect([bindingOf(a, 'x'), state()]).toEqual([undefined, before]);
  });

  test('stops looking at a closure that is called very often', () => {
    const [a, b] = counters();
    const call = () => {
      for (let i = 0; i < 1e6; i++) b();
      a();
    };
    expect(tryToBind(a, 'x', call)).toBeUndefined();
  });

  test.each(['() => { x++; y = 1; let y }', '(a = b, b) => x++', '({ m() { x++; const y = y } }).m'])(
    'keeps the error of a local in its dead zone: %s',
    (source) => {
      expect(() => tryToBind(run<Fn>(`let x = 0; return ${source}`))).toThrow(/before initialization/);
    },
  );

  test('keeps parameters and `arguments` in step', () => {
    const fn = run<(a?: number) => unknown>('let x = 0; return function (a) { x++; a = 5; return arguments[0] }');
    bind(fn, 'x', () => expect(fn(1)).toBe(5));
  });

  test('can be nested', () => {
    const [a, b] = run('let x = 0, y = 0; return [() => ++x, () => ++y]');
    expect(bind(a, 'x', () => [bind(b, 'y'), a()]).get()).toBe(1);
  });

  test('runs the item whatever it is asked for', () => {
    const call = vi.fn();
    expect([tryToBind(Math.random, 'x', call), tryToBind(() => 0, 'x = 1', call)]).toEqual([undefined, null]);
    expect(call).toHaveBeenCalledTimes(2);
  });
});

describe('the process', () => {
  const written = { local: true, exported: true, script: true, imported: null, collected: true };

  test.each([[[]], [['worker']]])('shows writes to optimised code, and retains nothing %j', (args) => {
    expect(runFixture('writes.mjs', ['--allow-natives-syntax', '--expose-gc'], args)).toEqual(written);
  });

  test('keeps its block coverage', () => {
    expect(runFixture('coverage.mjs', [], ['obtain'])).toEqual({ values: ['undefined'], counts: [3, 1, 2] });
  });

  test('does not pause another client, nor remove its breakpoints', () => {
    expect(runFixture('client.mjs')).toEqual({ count: 1, pausesDuring: 0, pausesAfter: 1 });
  });
});
