// The pool as JavaScript sees it. test/native/pool_test.cc has the races, and nested launches.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { describe, expect, it } from 'vitest';
import { addon } from '../dist/addon';
import { inProcess, inWorker, startWorker, type Library } from './native/isolates';
import { compile, INCREMENT, kernel } from './native/kernels';

const { addressOf, hasOpenMp, launch, usableCores } = addon();
const linux = process.platform === 'linux';

/** Appends (begin, end, worker) to the frame, whose first word counts the pieces. */
const logPiece = compile(
  kernel(`
    %n = atomicrmw add i64* %words, i64 1 monotonic
    %second = getelementptr i64, i64* %words, i64 1
    %log = bitcast i64* %second to [3 x i64]*
    ${['begin', 'end', 'worker']
      .map(
        (name, field) => `
          %${name}.slot = getelementptr [3 x i64], [3 x i64]* %log, i64 %n, i64 ${field}
          store i64 %${name}, i64* %${name}.slot`,
      )
      .join('')}`),
);

/** Counts itself in the frame's first word, and returns only when as many pieces have begun as the second word says. */
const meet = compile(
  kernel(`
    %second = getelementptr i64, i64* %words, i64 1
    %expected = load i64, i64* %second
    %before = atomicrmw add i64* %words, i64 1 seq_cst
    br label %wait
  wait:
    %arrived = load atomic i64, i64* %words seq_cst, align 8
    %all = icmp sge i64 %arrived, %expected
    br i1 %all, label %done, label %wait
  done:`),
);

function piecesOf(begin: number, end: number, chunk: number, threads: number, openMp: boolean) {
  const log = new BigInt64Array(1 + 3 * 5000);
  launch(logPiece, new Float64Array(log.buffer), begin, end, chunk, threads, openMp);
  return Array.from({ length: Number(log[0]) }, (_, n) => {
    const [begin, end, worker] = Array.from(log.subarray(1 + 3 * n, 4 + 3 * n), Number);
    return { begin, end, worker };
  }).sort((a, b) => a.begin - b.begin);
}

describe.each([
  { executor: 'the pool', openMp: false },
  { executor: 'OpenMP', openMp: true },
])('a launch on $executor', ({ openMp }) => {
  const test = it.skipIf(openMp && !hasOpenMp());

  test.each([
    [0, 1, 8, 2],
    [0, 64, 8, 2],
    [3, 1000, 7, 3],
    [-20, 21, 4, 8],
    [0, 3, 1, 16],
    [0, 5000, 1, 1024],
    [1, 2 ** 53, 2 ** 50, 4],
    [2 ** 53 - 100, 2 ** 53, 16, 4],
  ])('cuts [%d, %d) into pieces of %d for %d threads', (begin, end, chunk, threads) => {
    const expected = [];
    for (let at = begin; at < end; at += chunk) expected.push([at, Math.min(at + chunk, end)]);
    const pieces = piecesOf(begin, end, chunk, threads, openMp);
    expect(pieces.map((piece) => [piece.begin, piece.end])).toEqual(expected);
    expect(pieces.filter(({ worker }) => worker < 0 || worker >= threads)).toEqual([]);
  });

  test('is one call on one thread', () => {
    expect(piecesOf(5, 1000, 8, 1, openMp)).toEqual([{ begin: 5, end: 1000, worker: 0 }]);
  });

  test('is no call for an empty range', () => {
    expect([...piecesOf(5, 5, 8, 1, openMp), ...piecesOf(9, 5, 8, 4, openMp)]).toEqual([]);
  });

  test.each([2, 5])('has %i pieces running at once', (threads) => {
    const frame = BigInt64Array.of(0n, BigInt(threads));
    launch(meet, new Float64Array(frame.buffer), 0, threads, 1, threads, openMp);
    expect(frame[0]).toBe(BigInt(threads));
  });

  test('works from several worker threads at once', async () => {
    function work({ addon }: Library, { ir, threads, openMp }: { ir: string; threads: number; openMp: boolean }) {
      const code = addon().compile(ir, addon().host(), 'default<O2>');
      const counts = new Float64Array(4099);
      for (let round = 0; round < 300; round++) addon().launch(code, counts, 0, counts.length, 64, threads, openMp);
      return [...new Set(counts)];
    }
    const results = await Promise.all(
      [2, 3, 4, 5].map((threads) => inWorker(work, { ir: INCREMENT, threads, openMp })),
    );
    expect(results).toEqual([[300], [300], [300], [300]]);
  });

  test('lets the process exit', () => {
    const result = inProcess(
      ({ addon }, { ir, openMp }) => {
        const counts = new Float64Array(100);
        addon().launch(addon().compile(ir, addon().host(), ''), counts, 0, 100, 1, 8, openMp);
        console.log(counts.join(''));
      },
      { ir: INCREMENT, openMp },
    );
    expect(result).toEqual({ status: 0, stdout: '1'.repeat(100), stderr: '' });
  });
});

describe('the pool', () => {
  function launchForever({ addon, require }: Library, ir: string) {
    const code = addon().compile(ir, addon().host(), '');
    const counts = new Float64Array(10_000);
    require('node:worker_threads').parentPort.postMessage('running');
    for (;;) addon().launch(code, counts, 0, counts.length, 100, 4, false);
  }

  it('outlives worker threads that are terminated while they launch', async () => {
    for (let round = 0; round < 5; round++) {
      const worker = startWorker(launchForever, INCREMENT);
      await once(worker, 'message');
      expect(await worker.terminate()).toBe(1);
    }
    expect(piecesOf(0, 100, 1, 4, false)).toHaveLength(100);
  });

  it.each(['terminate', 'exit'])('ends cleanly on %s when only a worker thread has loaded it', (ending) => {
    const result = inProcess(
      ({ require }, { main, ir, ending, file }) => {
        const { Worker } = require('node:worker_threads') as typeof import('node:worker_threads');
        const source = `(${main})({ ...require(${JSON.stringify(file)}), require }, ${JSON.stringify(ir)})`;
        const worker = new Worker(source, { eval: true });
        worker.on('message', () => setTimeout(() => (ending === 'exit' ? process.exit(0) : worker.terminate()), 20));
      },
      { main: String(launchForever), ir: INCREMENT, ending, file: `${__dirname}/../dist/addon` },
    );
    expect(result).toEqual({ status: 0, stdout: '', stderr: '' });
  });

  it.runIf(linux)('starts threads only when a launch needs them, keeps them, and lets them sleep', () => {
    const result = inProcess(({ addon, require }, ir) => {
      const { readdirSync, readFileSync } = require('node:fs') as typeof import('node:fs');
      const helpers = () =>
        readdirSync('/proc/self/task')
          .map((id) => readFileSync(`/proc/self/task/${id}/stat`, 'utf8'))
          .filter((stat) => stat.includes('(abreast)'));
      const code = addon().compile(ir, addon().host(), '');
      const run = (threads: number) => addon().launch(code, new Float64Array(64), 0, 64, 1, threads, false);
      run(1);
      const before = helpers().length;
      for (let round = 0; round < 100; round++) run(3);
      while (helpers().length < 2 || !helpers().every((stat) => stat.includes(') S ')));
      console.log(`${before} then ${helpers().length}`);
    }, INCREMENT);
    expect(result).toEqual({ status: 0, stdout: '0 then 2', stderr: '' });
  });

  it('refuses arguments that it could not run safely', () => {
    const frame = new Float64Array(16);
    expect(() => launch({} as never, frame, 0, 1, 1, 1, false)).toThrow(TypeError);
    expect(() => launch(logPiece, [] as never, 0, 1, 1, 1, false)).toThrow(TypeError);
    expect(() => launch(logPiece, frame, 0, NaN, 1, 1, false)).toThrow(RangeError);
    expect(() => launch(logPiece, frame, 0.5, 1, 1, 1, false)).toThrow(RangeError);
    expect(() => launch(logPiece, frame, 0, 1, 0, 1, false)).toThrow(RangeError);
    expect(() => launch(logPiece, frame, 0, 1, 1, 0, false)).toThrow(RangeError);
    expect(() => launch(logPiece, frame, 0, 1, 1, 1025, false)).toThrow(RangeError);
    expect(frame).toEqual(new Float64Array(16));
  });
});

describe('usableCores', () => {
  it('is from 1 to the number of CPUs', () => {
    expect(usableCores()).toBeGreaterThanOrEqual(1);
    expect(usableCores()).toBeLessThanOrEqual(cpus().length);
  });

  it.runIf(linux && spawnSync('taskset', ['--version']).status === 0)('honours CPU affinity', () => {
    const cpu = /Cpus_allowed_list:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))![1];
    const result = inProcess(({ addon }) => console.log(`${addon().usableCores()}`), null, ['taskset', '-c', cpu]);
    expect(result.stdout).toBe('1');
  });
});

describe('addressOf', () => {
  const Resizable = ArrayBuffer as new (length: number, options: { maxByteLength: number }) => ArrayBuffer;

  it.each([
    ['an ArrayBuffer', new ArrayBuffer(64)],
    ['a SharedArrayBuffer', new SharedArrayBuffer(64)],
    ['a resizable buffer', new Resizable(64, { maxByteLength: 4096 })],
  ])('follows the offset of each kind of view into %s', (_, buffer) => {
    const base = addressOf(new Uint8Array(buffer));
    expect(base).toBeGreaterThan(0);
    const views = [new Float64Array(buffer, 16), new DataView(buffer, 3), Buffer.from(buffer, 5)];
    expect(views.map((view) => addressOf(view) - base)).toEqual([16, 3, 5]);
  });

  it('is 0 once the buffer is detached', () => {
    const buffer = new ArrayBuffer(64);
    const views = [new Int32Array(buffer, 8), new DataView(buffer, 8)];
    structuredClone(buffer, { transfer: [buffer] });
    expect(views.map(addressOf)).toEqual([0, 0]);
  });

  it('refuses anything but a view', () => {
    expect(() => addressOf(new ArrayBuffer(8) as never)).toThrow(TypeError);
  });
});
