// One program, built by each of the real tools. Its kernel must run in parallel and give V8's result, and its places must
// be those of the TypeScript that the user wrote.
import { readdirSync, rmSync } from 'node:fs';
import type { Profiler } from 'node:inspector';
import { createInstrumenter } from 'istanbul-lib-instrument';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { explain } from '../dist';
import { crossCheck } from '../dist/testing';
import { MODULES, Project, tool } from './support/toolchains';

interface Report {
  values: number[];
  expected: number[];
  place: string;
  parallel: boolean;
  bailed: number;
  notes: string[];
  refusal: string;
}

let project: Project;
beforeEach(() => void (project = new Project()));
afterEach(() => rmSync(project.folder, { recursive: true }));

const run = (...args: string[]): Report => JSON.parse(project.node(args).stdout);

/** The file and line of the first text like this. */
function lineOf(text: string, file = 'src/scene.ts'): string {
  return `${project.path(file)}:${project.read(file).split(text)[0].split('\n').length}`;
}

const withoutColumn = (place: string): string => place.replace(/:\d+$/, '');

function expectResult({ values, expected, parallel, bailed, notes }: Report): void {
  expect({ parallel, bailed }, notes.join()).toEqual({ parallel: true, bailed: 0 });
  expect(new Set(expected).size).toBe(1003);
  expect(values).toEqual(expected);
}

function expectAll(report: Report): void {
  expectResult(report);
  const [summary, place, ...frame] = report.refusal.split('\n');
  expect(withoutColumn(report.place)).toBe(lineOf('parallelFor(n, body)'));
  expect(summary).toContain(`The loop at ${lineOf('parallelFor(ITEMS - 1')}:`);
  expect(place).toBe(`${lineOf('sums[i + 1] =')}:3`);
  expect(frame.join('\n')).toMatch(/const half: number = .*\n> \d+ \| {3}sums\[i \+ 1\] = half \+ 1;\n +\| {3}\^/);
}

describe('tsc', () => {
  it.each([
    { module: 'commonjs', target: 'esnext', sourceMap: true },
    { module: 'esnext', target: 'esnext', inlineSourceMap: true },
    { module: 'commonjs', target: 'es2015', inlineSourceMap: true, inlineSources: true },
    { module: 'esnext', target: 'es2015', sourceMap: true, useDefineForClassFields: true },
    { module: 'commonjs', target: 'es5', sourceMap: true },
    { module: 'esnext', target: 'es5', sourceMap: true },
  ])('to $module and $target', (settings) => {
    project.tsc(settings);
    expectAll(run('out/main.js'));
  });
});

describe('esbuild with minify and keepNames', () => {
  it.each([
    { format: 'cjs', target: 'esnext', sourcemap: true },
    { format: 'esm', target: 'es2020', sourcemap: 'inline' },
    { format: 'cjs', target: 'es2015', sourcemap: true },
  ] as const)('to $format and $target', (options) => {
    project.esbuild({ minify: true, keepNames: true, ...options });
    expectAll(run('out/main.js'));
  });
});

it('terser', () => {
  project.esbuild({ sourcemap: true });
  project.terser();
  expectAll(run('out/main.js'));
});

it.each(['commonjs', 'module'] as const)('tsx, in a package of type %s', (type) => {
  project.setType(type);
  expectAll(run(tool('tsx/dist/cli.mjs'), 'src/main.ts'));
});

describe('Node itself', () => {
  const lacks = (flag: string): boolean => !process.allowedNodeEnvironmentFlags.has(flag);
  const edit = (change: (text: string) => string): void => {
    for (const name of MODULES) project.write(`src/${name}.ts`, change(project.read(`src/${name}.ts`)));
  };

  beforeEach(() => {
    project.setType('module');
    edit((text) => text.replaceAll(".js';", ".ts';"));
  });

  it.skipIf(lacks('--experimental-strip-types'))('stripping types', () => {
    edit((text) => text.replace(/enum Finish \{[^}]*\}/, 'const Finish = { Matte: 0, Glossy: 1 };'));
    expectAll(run('--experimental-strip-types', 'src/main.ts'));
  });

  it.skipIf(lacks('--experimental-transform-types'))('transforming an enum', () => {
    expectAll(run('--experimental-transform-types', 'src/main.ts'));
  });
});

describe('test runners', () => {
  const writeTest = (file: string, how: 'compiled' | 'plainly' = 'compiled'): void =>
    project.write(
      file,
      `import { writeFileSync } from 'node:fs';
      import { compiled, plainly, refusal } from './scene';
      test('reports', () => {
        writeFileSync('report.json', JSON.stringify({ ...${how}(), expected: plainly(), refusal: refusal() }));
      }, 100_000);`,
    );
  const report = (): Report => JSON.parse(project.read('report.json'));

  it.each(['forks', 'vmThreads'])('vitest, with a pool of %s', (pool) => {
    writeTest('src/scene.test.ts');
    // A linked package would otherwise be taken for the project's own source.
    const test = `{ globals: true, pool: '${pool}', server: { deps: { external: [/\\/dist\\//] } } }`;
    project.write('vitest.config.mjs', `export default { test: ${test} };`);
    project.node([tool('vitest/vitest.mjs'), 'run']);
    expectAll(report());
  });

  describe('Jest', () => {
    function jest(...flags: string[]): string {
      project.write(
        'transform.js',
        `const { transformSync } = require(${JSON.stringify(tool('esbuild'))});
        exports.process = (text, sourcefile) =>
          transformSync(text, { loader: 'ts', format: 'cjs', sourcemap: 'both', sourcefile });`,
      );
      const config = {
        transform: { '\\.ts$': './transform.js' },
        moduleNameMapper: { '^\\./shapes\\.js$': './shapes' },
        cacheDirectory: project.path('cache'),
        coverageReporters: ['json'],
        collectCoverageFrom: ['src/{scene,shapes}.ts'],
      };
      project.write('jest.config.json', JSON.stringify(config));
      return project.node([tool('jest/bin/jest.js'), '--runInBand', '--no-watchman', ...flags]).stderr;
    }

    it('in a realm of its own', () => {
      writeTest('src/scene.test.ts');
      jest();
      expectAll(report());
    });

    it("with arrays of Node's own realm", () => {
      project.write(
        'src/realms.test.ts',
        `import { crossCheck } from 'abreast/testing';
        test('compiles', () => {
          const [bytes, text, own] = [Buffer.from('abreast'), new TextEncoder().encode('loop'), new Uint8Array(3)];
          const records = structuredClone([{ x: 1 }, { x: 2 }]);
          expect(records).not.toBeInstanceOf(Array);
          crossCheck(({ parallelFor }) => {
            const out = new Float64Array(100);
            parallelFor(100, (i) => {
              let sum = bytes[i % bytes.length] + bytes.readUInt16LE(i % 4) + records[i % 2].x;
              for (const unit of text) sum += unit;
              out[i] = own instanceof Uint8Array ? sum + own.length : 0;
            });
            return out;
          }, { ensure: 'parallel' });
        }, 100_000);`,
      );
      expect(jest()).toMatch(/Tests: +1 passed/);
    });

    it('with coverage', () => {
      const countsAfter = (how: 'compiled' | 'plainly'): unknown => {
        writeTest('src/scene.test.ts', how);
        jest('--coverage');
        const { s, f, b } = JSON.parse(project.read('coverage/coverage-final.json'))[project.path('src/shapes.ts')];
        return { s, f, b };
      };
      expect(countsAfter('plainly')).toEqual(countsAfter('compiled'));
      expectAll(report());
    });
  });
});

describe('code frames', () => {
  it('name the scenario of a crossCheck', () => {
    const [plan] = explain(() => crossCheck(({ parallelFor }) => parallelFor(1, () => {})));
    expect(plan.place).toMatch(/toolchains\.test\.ts:\d+:\d+$/);
  });

  const refusalOf = (...flags: string[]): string[] => run(...flags, 'out/main.js').refusal.split('\n');

  it('are the same with --enable-source-maps, and without the original file if the map holds it', () => {
    project.esbuild({ minify: true, sourcemap: true });
    const refusal = refusalOf();
    rmSync(project.path('src'), { recursive: true });
    expect(refusalOf('--enable-source-maps')).toEqual(refusal);
    expect(refusal[1]).toMatch(/src.scene\.ts:\d+:3$/);
  });

  it('show a short part of the built file if its map is broken', () => {
    project.esbuild({ minify: true, sourcemap: true });
    project.write('out/main.js.map', '{ not JSON');
    const [, place, ...frame] = refusalOf();
    expect(withoutColumn(place)).toBe(`${project.path('out/main.js')}:1`);
    const { index, 0: marks } = /\^+/.exec(frame[1])!;
    expect(frame[0].slice(index, index + marks.length)).toMatch(/^\w+\[\w+\+1\]$/);
    expect(frame[0].length).toBeLessThan(140);
  });

  it('come with a warning', () => {
    project.write(
      'src/main.ts',
      `import { parallelFor } from 'abreast';
      const a: Float64Array = new Float64Array(1e5);
      const stamp = (i: number): void => {
        a[i] = Date.now();
      };
      for (const until = Date.now() + 600; Date.now() < until; ) parallelFor(a.length, stamp);`,
    );
    project.esbuild({ minify: true, sourcemap: 'inline' });
    expect(project.node(['out/main.js']).stderr).toMatch(
      /The loop at .*main\.ts:6:\d+ runs in V8.*\n.*main\.ts:4:16\n[^]*> 4 \| +a\[i\] = Date\.now\(\);\n +\| {16}\^{10}\n/,
    );
  });

  it('point at the call when no expression is at fault', () => {
    project.write(
      'big.js',
      `const [out, huge] = [new BigInt64Array(4), 2n ** 300n];
      require('abreast').parallelFor(4, (i) => { out[i] = huge % BigInt(i + 7); }, { ensure: 'native' });`,
    );
    expect(() => project.node(['big.js'])).toThrow(/KernelError: .*\n.*big\.js:2:26\n.*\n> 2 \|.*\n +\| {26}\^\n/);
  });
});

describe('coverage', () => {
  it("by Istanbul counts what compiled code runs, as it counts V8's run", () => {
    project.tsc({ module: 'commonjs', target: 'esnext' });
    for (const file of ['out/scene.js', 'out/shapes.js'])
      project.write(file, createInstrumenter().instrumentSync(project.read(file), file));
    project.write(
      'count.js',
      `const scene = require('./out/scene.js');
      const result = scene[process.argv[2]]();
      const { s, f, b } = __coverage__['out/shapes.js'];
      const inKernel = Object.values(__coverage__['out/scene.js'].s).filter((count) => count > 1);
      console.log(JSON.stringify({ result, counts: { s, f, b, branches: __coverage__['out/scene.js'].b }, inKernel }));`,
    );
    const [plain, compiled] = ['plainly', 'compiled'].map((how) => JSON.parse(project.node(['count.js', how]).stdout));
    expectResult({ ...compiled.result, expected: plain.result });
    expect(compiled.counts).toEqual(plain.counts);
    expect(plain.inKernel).toEqual([...compiled.inKernel, 1003]);
  });

  describe('by V8', () => {
    /** The counts of a function, and of its blocks. */
    function countsOf(name: string): number[] | undefined {
      const [file] = readdirSync(project.path('coverage'));
      const scripts: Profiler.ScriptCoverage[] = JSON.parse(project.read(`coverage/${file}`)).result;
      const functions = scripts.filter(({ url }) => url.includes(project.folder)).flatMap(({ functions }) => functions);
      return functions.find(({ functionName }) => functionName === name)?.ranges.map(({ count }) => count);
    }
    const env = { NODE_V8_COVERAGE: 'coverage' };

    it('lets a loop compile when it is told to, and keeps the counts of what V8 runs', () => {
      project.tsc({ module: 'commonjs', target: 'esnext', sourceMap: true });
      expectAll(JSON.parse(project.node(['out/main.js'], env).stdout));
      // Compiled code reaches no counter, but one item runs in V8 for each private name that it has to find.
      const [calls, rounds] = countsOf('norm')!;
      expect(calls % 3).toBe(0);
      expect(calls).toBeGreaterThanOrEqual(3 * 1003);
      expect(rounds).toBe((calls / 3) * 7);
    });

    it('keeps a hot loop in V8, where its items are counted', () => {
      project.write(
        'hot.js',
        `const a = new Float64Array(4e6);
        require('abreast').parallelFor(a.length, function item(i) { if (i % 4 === 0) a[i] = Math.sin(i) ** 1.5; else a[i] = Math.cos(i); });`,
      );
      expect(project.node(['hot.js'], env).stderr).toBe('');
      expect(countsOf('item')).toEqual([4e6, 1e6, 3e6]);
    });
  });
});
