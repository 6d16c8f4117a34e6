import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { compileFunction, createContext, runInContext, runInNewContext, runInThisContext } from 'node:vm';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { locate, readVariables, Unreadable, type AnyFunction } from '../dist/dispatch/closure/index.js';

const hidesDeadZones = process.versions.node.startsWith('20.');
const unreadable = (reason: Unreadable['reason']) => new Unreadable(reason);
const read = (fn: unknown, name = 'x') => readVariables(fn as AnyFunction, [name])[0];

/** Runs sloppy code that vitest has not transformed, as the body of a CommonJS module would run. */
function run(source: string, variables: Record<string, unknown> = {}): unknown {
  const body = compileFunction(source, Object.keys(variables), { filename: 'scenario.js' });
  return Reflect.apply(body, undefined, Object.values(variables));
}

/** The source calls `see(() => x)` once. Gives what was read just then, and what the closure itself finds. */
function observe(source: string, name = 'x'): { found: unknown; actual: unknown } {
  const seen: { found: unknown; actual: unknown }[] = [];
  const see = (fn: () => unknown) => {
    const found = read(fn, name);
    try {
      seen.push({ found, actual: fn() });
    } catch (error) {
      seen.push({ found, actual: error });
    }
  };
  run(source, { see });
  expect(seen).toHaveLength(1);
  return seen[0];
}

function runFixture(file: string, { flags = [] as string[], args = [] as string[] } = {}): unknown {
  const path = join(__dirname, 'fixtures', 'closure', file);
  const child = spawnSync(process.execPath, [...flags, path, ...args], { encoding: 'utf8', timeout: 60_000 });
  expect({ status: child.status, stderr: child.stderr }).toEqual({ status: 0, stderr: '' });
  return JSON.parse(child.stdout);
}

describe('lookup', () => {
  test.each([
    'const x = {}; see(() => x)',
    'let x = 1; { let x = -0; see(() => x) } () => x',
    'var x = 1; (function (x) { see(() => x) })(2n); () => x',
    'try { throw Symbol() } catch (x) { see(() => x) }',
    'let f; for (let x = 0; x < 3; x++) if (x === 1) f = () => x; see(f)',
    'function x() {} see(() => x)',
    'let x = 1; (function x() { let x = 2; see(() => x) })()',
    'let x = 1; (function x() {})(); see(() => x); (function x() {})()',
    'let x = 1; /* function x( */ see(() => x)',
    '(class x { static m() { see(() => x) } }).m()',
    'let x = 1; see({ m() { return x } }.m)',
    'let x = 1; (function () { const f = () => x; eval("var x = 2"); see(f) })()',
    'see(eval("let x = 3; () => x"))',
    'see(new Function("x", "return () => x")(4))',
    'with ({ x: 1 }) { let x = 2; see(() => x) }',
  ])('%s', (source) => {
    const { found, actual } = observe(source);
    expect(found).toBe(actual);
  });

  test.each(['__proto__', 'constructor', 'toString', 'Math', 'NaN', 'undefined'])('the name %s', (name) => {
    for (const declaration of ['let other = 1', `let other, ${name} = 5`]) {
      const { found, actual } = observe(`${declaration}; () => other; see(() => ${name})`, name);
      // The global object inherits __proto__ as an accessor.
      if (name === '__proto__' && actual !== 5) expect(found).toEqual(unreadable('accessor'));
      else expect(found).toBe(actual);
    }
  });

  test.each([
    ['undeclared', 'see(() => x)'],
    ['dynamic-scope', 'let x = 1; with ({}) see(() => x)'],
    ['dynamic-scope', 'with (new Proxy({ x: 1 }, {})) see(() => x)'],
    ['function-name', 'let x = 1; () => x; (function x() { see(() => x) })()'],
    ['function-name', 'let x = 1; () => x; (function /* */ * // \n x() { see(() => x) })().next()'],
    ['function-name', 'let x = 1; () => x; (async function \\u0078() { see(() => x) })()'],
    ['function-name', 'let x = 1; () => x; (function x(a = see(() => x)) { var x })()'],
    ['function-name', 'let x = 1; (function x() { see(eval("() => x")) })()'],
  ] as const)('%s: %s', (reason, source) => {
    expect(observe(source).found).toEqual(unreadable(reason));
  });

  test('gives current values, in the order asked, for each closure of one source', () => {
    const make = (a: number) => {
      let b = 0;
      return { sum: () => Math.abs(a + b), bump: () => b++ };
    };
    const [first, second] = [make(1), make(2)];
    const names = ['b', 'Math', 'a'];
    expect(readVariables(first.sum, names)).toEqual([0, Math, 1]);
    first.bump();
    expect(readVariables(first.sum, names)).toEqual([1, Math, 1]);
    expect(readVariables(second.sum, names)).toEqual([0, Math, 2]);
  });

  test('follows a variable that optimised code updates', () => {
    const step = runInNewContext('let x = 0.5; () => (x += 1.5)') as () => number;
    for (let i = 0; i < 1e6; i++) step();
    expect(read(step)).toBe(1_500_000.5);
  });

  test('tells identical functions apart by position, whatever the offsets and line ends', () => {
    const source = 'let x = 1; [() => x, (function x() { return () => x })(),\r\n\u2028/* 😀 */ () => x]';
    for (const suffix of ['', '\n//# sourceURL=named.js']) {
      const fns = runInNewContext(source + suffix, {}, { lineOffset: 3, columnOffset: -40 }) as unknown[];
      expect(fns.map((fn) => read(fn))).toEqual([1, unreadable('function-name'), 1]);
    }
  });

  test('ES imports are live, and dead until their module has run', () => {
    expect(runFixture('modules.mjs')).toEqual({
      early: ['uninitialised', 'uninitialised'],
      before: ['0', 'undefined'],
      after: ['1', 'undefined'],
    });
  });

  test('a function without source has no variables', () => {
    for (const fn of [Math.sin, read.bind(null)]) expect(read(fn)).toEqual(unreadable('undeclared'));
  });
});

describe('dead zones', () => {
  test.each([
    'see(() => x); let x',
    'see(() => x); class x {}',
    'const x = see(() => x)',
    'let [a = see(() => x), x] = []',
    'var x; { see(() => x); let x }',
    'f(); let x; function f() { see(() => x) }',
    'see(f); let x; function f() { return x }',
    'g(); let x; f(); function f() { see(() => x); f = () => {} } function g() { f() }',
    'eval("f()"); let x; function f() { see(() => x) }',
    'with ({}) f(); let x; function f() { see(() => x) }',
    '(function (f) { arguments[0](); let x; function f() { see(() => x) } })(0)',
    'const g = () => f(); { function f() { see(() => x) } g(); let x }',
    'switch (1) { case 0: let x; case 1: let y = 1; see(() => x); () => y }',
    'for (let x of [see(() => x)]);',
    'for (let i = 0; i < 2; i++) { if (i) f(); let x; function f() { see(() => x) } }',
    '((a = see(() => x), x) => {})()',
    '((a = see(() => x)) => { var x })(); let x',
    'try { throw [] } catch ([a = see(() => x), x]) {}',
    'let y = 1; var z = 1; f(); let x; var z; function f() { see(() => x); y, z }',
  ])('inside: %s', (source) => {
    const { found, actual } = observe(source);
    expect(actual).toBeInstanceOf(ReferenceError);
    expect(found).toEqual(unreadable('uninitialised'));
  });

  test.each([
    'let x; see(() => x)',
    'see(() => x); var x = 1',
    'const x = undefined, y = see(() => x)',
    '((x) => { f(); function f() { see(() => x) } })()',
    '(({ x }) => see(() => x))({})',
    'try { throw undefined } catch (x) { see(() => x) }',
    'for (const x of [undefined]) see(() => x)',
    'let x; see({ m() { return x } }.m)',
    'function f(n) { n ? g() : see(() => x) } function g() { f(0) } let x; f(1)',
    'const api = { f }; let x; const y = 1; function f() { see(() => x); y } api.f()',
  ])('outside: %s', (source) => {
    expect(observe(source)).toStrictEqual({ found: undefined, actual: undefined });
  });

  test('a function of a classic script can be called through the global object', () => {
    const source = 'var found = read(this.f()); let x; function f() { return () => x } found';
    expect(runInNewContext(source, { read })).toEqual(unreadable('uninitialised'));
  });

  test('one place in the source can be inside on one call and outside on the next', () => {
    const source = 'const early = read(f()); let x; const y = 1; function f() { return () => x + y }';
    expect(run(`${source} return [early, read(f())]`, { read })).toEqual([unreadable('uninitialised'), undefined]);
  });

  test('what cannot be proved is refused only where V8 does not show dead zones', () => {
    const { found } = observe('const f = () => x; let x; see(f)');
    expect(found).toEqual(hidesDeadZones ? unreadable('uninitialised') : undefined);
  });
});

describe('globals', () => {
  afterEach(() => void vi.unstubAllGlobals());

  test("come from the function's own realm", () => {
    const context = createContext({ given: 1 });
    const fn = runInContext('let lexical = 2; var plain = 3; () => [Math, given, lexical, plain]', context) as () => [];
    const names = ['Math', 'given', 'lexical', 'plain'];
    readVariables(fn, names).forEach((value, i) => expect(value).toBe(fn().at(i)));
    expect(read(fn, 'Math')).not.toBe(Math);
  });

  test('include what a sandbox inherits', () => {
    expect(read(runInNewContext('() => Math', Object.create({ Math: 1 }) as object), 'Math')).toBe(1);
  });

  test('stay current when remembered', () => {
    const names = ['changingGlobal'];
    const fn = run('return () => changingGlobal') as AnyFunction;
    for (const value of [1, 2]) {
      vi.stubGlobal(names[0], value);
      expect(readVariables(fn, names)).toEqual([value]);
    }
    const get = vi.fn();
    Object.defineProperty(globalThis, names[0], { get });
    expect(readVariables(fn, names)).toEqual([unreadable('accessor')]);
    expect(get).not.toHaveBeenCalled();
    Reflect.deleteProperty(globalThis, names[0]);
    expect(readVariables(fn, names)).toEqual([unreadable('undeclared')]);
  });

  test('can be shadowed later by a script', () => {
    const names = ['shadowedGlobal'];
    const fn = run('return () => shadowedGlobal') as AnyFunction;
    vi.stubGlobal(names[0], 1);
    for (let i = 0; i < 10_000; i++) readVariables(fn, names);
    vi.stubGlobal('look', () => readVariables(fn, names));
    expect(runInThisContext('let shadowedGlobal = look(); shadowedGlobal')).toEqual([unreadable('uninitialised')]);
    runInThisContext('shadowedGlobal = 2');
    expect(readVariables(fn, names)).toEqual([2]);
  });

  test.each(['() => Math', 'eval("() => Math")'])('can be shadowed later by eval: %s', (closure) => {
    const names = ['Math'];
    const source = `const f = ${closure}; const before = look(f); eval('var Math = 1'); return [before, look(f)]`;
    expect(run(source, { look: (fn: AnyFunction) => readVariables(fn, names)[0] })).toEqual([Math, 1]);
  });
});

describe('runs no user code', () => {
  const traps = (spy: () => void) => new Proxy({}, { get: spy });

  test('in captured values', () => {
    const spy = vi.fn();
    const x = new Proxy({}, traps(spy));
    const value = read(() => x);
    expect([value === x, value instanceof Unreadable]).toEqual([true, false]);
    expect(spy).not.toHaveBeenCalled();
  });

  test.each([
    'Object.defineProperty(f, "p", { get: spy.bind(null) })',
    'Object.assign(f, { p: { get splice() { spy() } } })',
    'Object.assign(f, { p: Object.defineProperty(new Error(), "stack", { get: spy }) })',
    'Object.setPrototypeOf(f, { get splice() { spy() } })',
    'new Proxy(f, traps)',
  ])('in the function: %s', (source) => {
    const spy = vi.fn();
    const fn = run(`const x = 1, f = () => x; return ${source}`, { spy, traps: traps(spy) });
    expect(read(fn)).toEqual(unreadable('accessor'));
    expect(spy).not.toHaveBeenCalled();
  });

  test('in Object.prototype', () => {
    const harmless = ['captured', 'value', 'description', 'object', 'result', 'objectId', 'method', 'then'];
    const garbling = ['get', 'toJSON', 'id', 'params', 'error'];
    expect(runFixture('pollution.mjs', { args: [...garbling, ...harmless] })).toEqual({
      ...Object.fromEntries(harmless.map((key) => [key, { calls: 0, value: 7 }])),
      ...Object.fromEntries(garbling.map((key) => [key, { calls: 0, value: 'no-inspector' }])),
    });
  });
});

describe('the process', () => {
  test.each(['simple.mjs', 'worker.mjs'])('exits quietly, with no global added: %s', (file) => {
    expect(runFixture(file)).toEqual({ can: true, values: ['7', 'Infinity'], addedGlobals: 0 });
  });

  test('can deny the inspector', () => {
    const permission = process.allowedNodeEnvironmentFlags.has('--permission') ? '' : 'experimental-';
    const flags = [`--${permission}permission`, '--allow-fs-read=*', '--disable-warning=ExperimentalWarning'];
    const values = ['no-inspector', 'no-inspector'];
    expect(runFixture('simple.mjs', { flags })).toEqual({ can: false, values, addedGlobals: 0 });
  });

  test('keeps its block coverage', () => {
    const { counts } = runFixture('coverage.mjs') as { counts: number[] };
    expect(counts).toEqual([3, 1, 2]);
    expect(runFixture('coverage.mjs', { args: ['capture'] })).toEqual({ values: ['undefined'], counts });
  });

  test('retains nothing', { timeout: 60_000 }, () => {
    const result = runFixture('memory.mjs', { flags: ['--expose-gc'], args: ['10000'] }) as { bytesPerCall: number };
    expect(result).toMatchObject({ captured: true, collected: true });
    expect(result.bytesPerCall).toBeLessThan(50);
  });
});

test('locate gives the position of an offset into the function', () => {
  const position = locate(run('\n  return (i) => i') as AnyFunction, '(i) => '.length);
  expect(position).toMatchObject({ name: 'scenario.js', line: 2, column: 17 });
  expect(locate(Math.sin)).toBeUndefined();
});
