// Each case runs in a process of its own, as a failure is a crash. The arrays are large enough for the system to unmap.
import { describe, expect, test } from 'vitest';
import { runScript } from './support/script';

const PRELUDE = `const blocking = require('abreast');
  const promises = require('abreast/promises');
  const n = 1 << 22;
  const gate = new Int32Array(new SharedArrayBuffer(8));
  /** It goes on reading and writing all over its arrays until the gate opens. */
  const churn = (i, gate, data, picks) => {
    Atomics.store(gate, 1, 1);
    for (let k = 0; k < 2000 || Atomics.load(gate, 0) === 0; k++) data[picks[(i + k * 4099) & 4194303]] += 1;
  };
  const start = (api, data, picks, options) =>
    api.parallelFor(64, churn, { args: [gate, data, picks], independent: true, ensure: 'native', ...options });
  const spread = (picks) => (picks.forEach((_, k) => (picks[k] = k)), picks);
  const whenRunning = async () => { while (!Atomics.load(gate, 1)) await new Promise(setImmediate); };
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));`;

const resizable = 'new ArrayBuffer(4 * n, { maxByteLength: 4 * n })';
const LOSSES: Record<string, [make: string, lose: string]> = {
  'transferred and collected': ['new ArrayBuffer(4 * n)', 'structuredClone(buffer, { transfer: [buffer] })'],
  shrunk: [resizable, 'buffer.resize(16)'],
  'of a WebAssembly memory that grows': [
    '(globalThis.memory = new WebAssembly.Memory({ initial: 256 })).buffer',
    'memory.grow(1); memory = null',
  ],
};

describe.each(Object.entries(LOSSES))('a buffer %s', (_, [make, lose]) => {
  const outcomeOf = (source: string): string =>
    runScript(`${PRELUDE} let buffer = ${make}; const lose = () => { ${lose}; gc(); gc(); }; ${source}`, {
      flags: ['--expose-gc'],
    }).stdout;

  test.each([
    ['is written', 'new Int32Array(buffer), spread(new Int32Array(n))'],
    ['holds the indices', 'new Int32Array(n), spread(new Int32Array(buffer))'],
  ])('rejects a running promise call if it %s', (_, arrays) => {
    const source = `start(promises, ${arrays}).catch(({ code }) => console.log(code));
      whenRunning().then(lose).then(() => sleep(30)).then(() => Atomics.store(gate, 0, 1));`;
    expect(outcomeOf(source)).toBe('ERR_KERNEL_DETACHED');
  });

  test('rejects a call that is still being compiled', () => {
    const source = `start(promises, new Int32Array(buffer), spread(new Int32Array(n))).catch(({ code }) => console.log(code)); lose();`;
    expect(outcomeOf(source)).toBe('ERR_KERNEL_DETACHED');
  });

  test('from onProgress ends a blocking call', () => {
    const source = `const onProgress = () => Atomics.load(gate, 1) && lose();
      try { start(blocking, new Int32Array(buffer), spread(new Int32Array(n)), { onProgress }); } catch ({ code }) { console.log(code); }`;
    expect(outcomeOf(source)).toBe('ERR_KERNEL_DETACHED');
  });
});

test('a call completes though its buffers are dropped, and its indices made wild', () => {
  const source = `${PRELUDE} let picks = spread(new Int32Array(n));
    start(promises, new Int32Array(n), picks).then(() => console.log('done'));
    whenRunning().then(async () => {
      for (const wild of [2 ** 31 - 1, -(2 ** 31), 5, n, -1]) picks.fill(wild), await sleep(2);
      picks = null;
      gc();
      await sleep(20);
      Atomics.store(gate, 0, 1);
    });`;
  expect(runScript(source, { flags: ['--expose-gc'] }).stdout).toBe('done');
});

test('another thread may rewrite shared indices and bounds during blocking calls', () => {
  const source = `const { parallelFor } = require('abreast');
    const n = 4096;
    const picks = new Int32Array(new SharedArrayBuffer(4 * n));
    const flipper = new (require('node:worker_threads').Worker)(
      \`const picks = require('node:worker_threads').workerData;
      for (;;) for (const wild of [2 ** 31 - 1, 7, -(2 ** 31), 9]) for (let k = 0; k < picks.length; k++) picks[k] = k & 1 ? wild : k;\`,
      { eval: true, workerData: picks },
    );
    const whole = new Float64Array(3 * n);
    const [a, out] = [new Float64Array(n).fill(1), whole.subarray(n, 2 * n)];
    const bodies = [
      (i) => { out[i] = a[picks[i]]; },
      (i) => { out[picks[i]] = a[i]; },
      (i) => { if (picks[i] >= 0 && picks[i] < n) out[picks[i]] += a[picks[i]]; },
      (i) => { for (let k = picks[i]; k < Math.min(picks[i + 1], i + 9); k += 2 ** 28) out[i] += a[k]; },
    ];
    while (Atomics.load(picks, 2) === 0);
    for (const body of bodies) for (let k = 0; k < 1500; k++) parallelFor(n, body, { ensure: 'native' });
    console.log(whole.every((x, k) => x === 0 || (k >= n && k < 2 * n)));
    flipper.terminate();`;
  expect(runScript(source).stdout).toBe('true');
});

test('a false `independent` garbles only values', () => {
  const source = `const { parallelFor } = require('abreast');
    const words = ['', 'a'.repeat(3000), 'b', 'c'.repeat(40)];
    const [cells, lists, lengths] = [['x'.repeat(40), 'y'.repeat(40)], [], new Float64Array(200000)];
    const options = { independent: true, ensure: 'parallel', threads: 4 };
    for (let k = 0; k < 10; k++) {
      parallelFor(lengths.length, (i) => {
        const old = cells[(i + 1) & 1];
        lengths[i] = old.charCodeAt(old.length - 1);
        cells[i & 1] = words[(i * 7 >> 1) & 3];
      }, options);
      parallelFor(lengths.length, (i) => { lists.push(i); if (i & 1) lists.pop(); }, options);
    }
    console.log(cells.every((cell) => typeof cell === 'string'));`;
  expect(runScript(source).stdout).toBe('true');
});

test.each(['abreast', 'abreast/promises'])("a deep recursion gives V8's RangeError from %s", (form) => {
  const source = `const depth = (k) => (k === 0 ? 0 : 1 + depth(k - 1));
    const out = new Float64Array(1000);
    (async () => require('${form}').parallelFor(1000, (i) => { out[i] = depth(i === 900 ? 1e7 : i); }, { ensure: 'native' }))()
      .catch((error) => console.log(String(error), out[899]));`;
  expect(runScript(source).stdout).toBe('RangeError: Maximum call stack size exceeded 899');
});
