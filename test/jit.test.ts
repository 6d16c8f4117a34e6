import { describe, expect, it } from 'vitest';
import { addon, type MachineTarget } from '../dist/addon';
import { inProcess, inWorker, type Library } from './native/isolates';
import { compile, frameOf, INCREMENT, kernel, loopKernel } from './native/kernels';

const { assemble, launch } = addon();
const host = addon().host();
const x86 = (features: string): MachineTarget => ({ triple: 'x86_64-unknown-linux-gnu', cpu: 'x86-64', features });
const AARCH64: MachineTarget = { triple: 'aarch64-unknown-linux-gnu', cpu: 'generic', features: '+neon' };
/** With none of the host's extensions, so that rounding and fused multiply-add become calls. */
const BASELINE: MachineTarget = { triple: host.triple, cpu: '', features: '' };

const TRIPLE = loopKernel(`
  %from = getelementptr inbounds i32, i32* %a, i64 %i
  %to = getelementptr inbounds i32, i32* %b, i64 %i
  %x = load i32, i32* %from
  %y = mul i32 %x, 77
  store i32 %y, i32* %to`);

/** Runs a kernel once over the frame itself, and returns the frame. */
function runOn(values: number[], ir: string, passes = 'default<O2>', target: MachineTarget = host): number[] {
  const frame = Float64Array.from(values);
  launch(addon().compile(ir, target, passes), frame, 0, 1, 1, 1, false);
  return [...frame];
}

describe('host', () => {
  it('describes this machine', () => {
    expect(host.triple).toMatch(process.arch === 'x64' ? /^x86_64-/ : /^(aarch64|arm64)-/);
    expect(host.features).toMatch(/^([+-][\w.-]+,?)*$/);
    expect(parseInt(host.llvm)).toBeGreaterThanOrEqual(14);
  });
});

describe('compile', () => {
  it.each(['default<O2>', 'function(instcombine,simplifycfg)', ''])('runs a loop after the passes %j', (passes) => {
    const a = Int32Array.from({ length: 1001 }, (_, i) => i * 1_000_003);
    const b = new Int32Array(a.length);
    launch(addon().compile(TRIPLE, host, passes), frameOf(a, b), 0, a.length, 128, 2, false);
    expect(b).toEqual(a.map((x) => Math.imul(x, 77)));
  });

  it('compiles on several threads at once', async () => {
    function work({ addon }: Library, ir: string) {
      const counts = new Float64Array(50);
      for (let i = 0; i < 20; i++) {
        addon().launch(addon().compile(ir, addon().host(), 'default<O2>'), counts, 0, 50, 50, 1, false);
      }
      return [...new Set(counts)];
    }
    const results = await Promise.all([1, 2, 3, 4].map(() => inWorker(work, INCREMENT)));
    expect(results).toEqual([[20], [20], [20], [20]]);
  });

  it.runIf(process.platform === 'linux')('frees machine code when its handle is collected', () => {
    const result = inProcess(async ({ addon, require }, ir) => {
      (require('node:v8') as typeof import('node:v8')).setFlagsFromString('--expose-gc');
      const gc = (require('node:vm') as typeof import('node:vm')).runInNewContext('gc') as () => void;
      const { readFileSync } = require('node:fs') as typeof import('node:fs');
      const executable = (address: number) =>
        [...readFileSync('/proc/self/maps', 'utf8').matchAll(/^(\w+)-(\w+) r.x/gm)].some(
          ([, from, to]) => parseInt(from, 16) <= address && address < parseInt(to, 16),
        );
      const frame = new Float64Array(1);
      const held = [addon().compile(ir, addon().host(), '')];
      addon().launch(held[0], frame, 0, 1, 1, 1, false);
      const states = [];
      for (let round = 0; round < 2; round++) {
        gc();
        await new Promise((resolve) => setTimeout(resolve));
        states.push(executable(frame[0]));
        held.pop();
      }
      console.log(states.join());
    }, kernel(`%address = uitofp i64 ptrtoint (void (double*, i64, i64, i64)* @kernel to i64) to double\n store double %address, double* %frame`));
    expect(result).toEqual({ status: 0, stdout: 'true,false', stderr: '' });
  });
});

describe('compiled code can call', () => {
  const OPERANDS = [-2.5, 2, 0.25];

  describe.each([
    ['double', 'f64'],
    ['float', 'f32'],
  ])('for %s', (type, suffix) => {
    const convert = (op: string) => (type === 'float' ? op : 'bitcast');
    const apply = (operation: string, declarations = '') => {
      const loads = ['x', 'y', 'z'].map(
        (name, i) => `
          %${name}.slot = getelementptr double, double* %frame, i64 ${i}
          %${name}.wide = load double, double* %${name}.slot
          %${name} = ${convert('fptrunc')} double %${name}.wide to ${type}`,
      );
      const body = `${loads.join('')}
        %result = ${operation}
        %wide = ${convert('fpext')} ${type} %result to double
        store double %wide, double* %frame`;
      return runOn(OPERANDS, kernel(body, declarations), '', BASELINE)[0];
    };

    it.each([
      ['floor', 1, -3],
      ['ceil', 1, -2],
      ['trunc', 1, -2],
      ['round', 1, -3],
      ['rint', 1, -2],
      ['nearbyint', 1, -2],
      ['fma', 3, -4.75],
    ])('%s', (name, arity, expected) => {
      const operands = ['x', 'y', 'z'].slice(0, arity).map((operand) => `${type} %${operand}`);
      const signature = `${type} @llvm.${name}.${suffix}(${operands.join(', ')})`;
      expect(apply(`call ${signature}`, `declare ${signature}`)).toBe(expected);
    });

    it('fmod', () => {
      expect(apply(`frem ${type} %x, %y`)).toBe(-0.5);
    });
  });

  it.each([
    ['sdiv', 'si', -(2 ** 100), 2 ** 30, -(2 ** 70)],
    ['srem', 'si', -(2 ** 100), 3 * 2 ** 70, -(2 ** 70)],
    ['udiv', 'ui', 2 ** 127, 2 ** 30, 2 ** 97],
    ['urem', 'ui', 2 ** 127, 3 * 2 ** 70, 2 ** 71],
  ])('128-bit %s and conversions', (operation, sign, x, y, expected) => {
    const ir = kernel(`
      %second = getelementptr double, double* %frame, i64 1
      %x = load double, double* %frame
      %y = load double, double* %second
      %n = fpto${sign} double %x to i128
      %d = fpto${sign} double %y to i128
      %q = ${operation} i128 %n, %d
      %result = ${sign}tofp i128 %q to double
      store double %result, double* %frame`);
    expect(runOn([x, y], ir)[0]).toBe(expected);
  });

  it.each([
    ['memset.p0i8.i64', 'i8', '0', [0, 2, 3]],
    ['memcpy.p0i8.p0i8.i64', 'i8*', '%last', [3, 2, 3]],
    ['memmove.p0i8.p0i8.i64', 'i8*', '%last', [3, 2, 3]],
  ])('%s', (name, type, source, expected) => {
    const ir = kernel(
      `%first = bitcast double* %frame to i8*
       %last = getelementptr i8, i8* %first, i64 16
       %bytes = mul i64 %end, 8
       call void @llvm.${name}(i8* %first, ${type} ${source}, i64 %bytes, i1 false)`,
      `declare void @llvm.${name}(i8*, ${type}, i64, i1)`,
    );
    expect(runOn([1, 2, 3], ir)).toEqual(expected);
  });
});

describe('assemble', () => {
  it.each([
    ['AVX-512', x86('+avx512f'), /vpmulld.*zmm/],
    ['AVX2', x86('+avx2'), /vpmulld.*ymm/],
    ['SSE', x86('+sse4.1'), /\spmulld.*xmm/],
    ['NEON', AARCH64, /mul\s+v\d+\.4s/],
  ])('vectorises a loop for %s', (_, target, instruction) => {
    expect(assemble(TRIPLE, target, 'default<O2>')).toMatch(instruction);
  });

  it('leaves alone a loop whose metadata says so', () => {
    const ir = `${TRIPLE.replace('label %done', '$&, !llvm.loop !0')}
      !0 = distinct !{!0, !1}
      !1 = !{!"llvm.loop.vectorize.width", i32 1}`;
    expect(assemble(ir, x86('+avx2'), 'default<O2>')).not.toMatch(/[xy]mm/);
  });

  it('gives PTX', () => {
    const target = { triple: 'nvptx64-nvidia-cuda', cpu: 'sm_75', features: '' };
    expect(assemble(TRIPLE, target, 'default<O2>')).toMatch(/\.target sm_75[^]*mul\.lo\.s32/);
  });
});

describe('a failure is an Error, and compiling still works after', () => {
  const foreign = process.arch === 'x64' ? AARCH64 : x86('');
  const warns = kernel('call void @old()', 'declare void @old() "dontcall-warn"="do not"');
  const needsBmi = kernel(
    '%x = call i64 @llvm.x86.bmi.pdep.64(i64 %begin, i64 %end)\n store i64 %x, i64* %words',
    'declare i64 @llvm.x86.bmi.pdep.64(i64, i64)',
  );

  it.each([
    ['bad syntax', () => compile('\n\ndefine nonsense'), /parse the IR: kernel:3:/],
    ['unbalanced brackets', () => compile(kernel('%x = load <2 x, i8* (\n call void %f(\n store "')), /parse the IR/],
    ['invalid IR', () => compile(kernel('%x = add i64 %y, 1\n %y = add i64 %x, 1')), /does not dominate/],
    ['no entry point', () => compile(''), /link the code.*kernel/s],
    [
      'a symbol that the process has but does not offer',
      () => compile(kernel('%id = call i32 @getpid()', 'declare i32 @getpid()')),
      /unresolved symbol 'getpid'/,
    ],
    ['an unknown pass', () => addon().compile(TRIPLE, host, 'nonsense'), /unknown pass name 'nonsense'/],
    ['an unknown triple', () => assemble(TRIPLE, { ...host, triple: 'nonsense' }, ''), /no target for 'nonsense'/],
    ['another architecture', () => addon().compile(TRIPLE, foreign, ''), /cannot run here/],
    ['a warning', () => assemble(warns, host, ''), /dontcall-warn/],
    ['a fatal error in LLVM', () => assemble(needsBmi, x86(''), ''), /LLVM gave up: Cannot select/],
    ['IR that is not a string', () => compile(1 as never), /ir must be a string/],
    ['a target that lacks a field', () => assemble(TRIPLE, { triple: host.triple } as never, ''), /cpu must be/],
  ])('%s', (_, fail, message) => {
    expect(fail).toThrow(message);
    expect(runOn([1], INCREMENT)).toEqual([2]);
  });
});
