import { describe, expect, it } from 'vitest';
import { TaskStepper } from '../dist/task-stepper';
import { inWorker, type Library } from './native/isolates';
import { ReferenceStepper, type Step } from './reference/stepper';

function sequence(first: number, last: number, next: (value: number) => number): number[] {
  const values = [];
  for (let value = first; value <= last; value = next(value)) values.push(value);
  return values;
}

/** Steps through one range beside the reference, and says what went wrong first. `expect` is too slow for each step. */
function faultIn(workers: number, length: number, chunk: number): string | undefined {
  const stepper = new TaskStepper(workers);
  const reference = new ReferenceStepper(workers, length, chunk);
  const cursor = Int32Array.of(-1);
  const differs = (step: Step, expected: Step) =>
    step.index !== expected.index || step.ncreate !== expected.ncreate || cursor[0] !== reference.cursor;

  const first = stepper.start(length, cursor, chunk);
  if (differs(first, reference.start())) return 'start differs from the reference';
  let covered = first.index;
  let tasks = 0;
  for (let waiting = first.ncreate; waiting > 0; tasks++) {
    const step = stepper.next(length, cursor, chunk);
    if (differs(step, reference.next())) return `task ${tasks} differs from the reference`;
    if (step.index !== covered) return `task ${tasks} leaves a gap or an overlap`;
    covered += chunk;
    waiting += step.ncreate - 1;
    if (waiting > workers) return `${waiting} tasks wait`;
  }
  if (tasks !== Math.floor(length / chunk)) return `${tasks} tasks ran`;
  if (covered !== length || cursor[0] !== length) return `covered ${covered}, with the cursor at ${cursor[0]}`;
  return undefined;
}

describe('TaskStepper', () => {
  it('makes 2 tasks three times, 1 thirteen times and none four times for 1037 by 50 on 4 workers', () => {
    const stepper = new TaskStepper(4);
    const cursor = new Int32Array(1);
    expect(stepper.start(1037, cursor, 50)).toEqual({ index: 37, ncreate: 1 });
    const made = Array.from({ length: 20 }, () => stepper.next(1037, cursor, 50).ncreate);
    expect(made.join('')).toBe('222' + '1'.repeat(13) + '0000');
  });

  it.each(sequence(1, 256, (w) => Math.floor((3 * w) / 2) + 1))('matches the reference on %i workers', (workers) => {
    const faults = [];
    for (const chunk of sequence(50, 500, (c) => c + 50)) {
      const multiples = sequence(0, (2 * workers - 1) * chunk, (length) => length + chunk);
      for (const length of [...sequence(0, 1_000_000, (length) => 2 * length + 1), ...multiples]) {
        const fault = faultIn(workers, length, chunk);
        if (fault) faults.push({ length, chunk, fault });
      }
    }
    expect(faults).toEqual([]);
  });

  it('works up to the largest length, and reports a claim past the end', () => {
    const [length, chunk] = [2 ** 31 - 1, 2 ** 29];
    expect(faultIn(2 ** 31 - 1, length, chunk)).toBeUndefined();
    const cursor = Int32Array.of(length);
    const stepper = new TaskStepper(4);
    expect(stepper.next(length, cursor, chunk)).toEqual({ index: length, ncreate: 0 });
    expect(stepper.next(length, cursor, chunk)).toEqual({ index: length + chunk, ncreate: 0 });
  });

  it('uses element 0 of the view, wherever that is in the buffer', () => {
    const memory = new Int32Array(3);
    new TaskStepper(2).start(17, memory.subarray(1), 10);
    expect([...memory]).toEqual([0, 7, 0]);
  });

  it('shares one cursor between threads', async () => {
    const [workers, length, chunk] = [4, 3_000_037, 50];
    const shared = (elements: number) => new Int32Array(new SharedArrayBuffer(4 * elements));
    const job = {
      workers,
      length,
      chunk,
      cursor: shared(1),
      waiting: shared(1),
      ready: shared(1),
      visits: shared(length),
    };

    function work({ TaskStepper }: Library, { workers, length, chunk, cursor, waiting, ready, visits }: typeof job) {
      const stepper = new TaskStepper(workers);
      Atomics.add(ready, 0, 1);
      while (Atomics.load(ready, 0) < workers) Atomics.wait(ready, 0, Atomics.load(ready, 0), 1);
      let tasks = 0;
      let mostWaiting = 0;
      while (Atomics.load(cursor, 0) < length) {
        const tokens = Atomics.load(waiting, 0);
        if (tokens === 0 || Atomics.compareExchange(waiting, 0, tokens, tokens - 1) !== tokens) continue;
        const { index, ncreate } = stepper.next(length, cursor, chunk);
        mostWaiting = Math.max(mostWaiting, Atomics.add(waiting, 0, ncreate) + ncreate);
        for (let i = index; i < index + chunk; i++) Atomics.add(visits, i, 1);
        tasks++;
      }
      return { tasks, mostWaiting };
    }

    const { index, ncreate } = new TaskStepper(workers).start(length, job.cursor, chunk);
    job.visits.fill(1, 0, index);
    job.waiting[0] = ncreate;
    const results = await Promise.all(Array.from({ length: workers }, () => inWorker(work, job)));

    expect(results.reduce((sum, { tasks }) => sum + tasks, 0)).toBe(Math.floor(length / chunk));
    expect(Math.max(...results.map(({ mostWaiting }) => mostWaiting))).toBeLessThanOrEqual(workers);
    expect([job.cursor[0], job.waiting[0]]).toEqual([length, 0]);
    expect(job.visits.findIndex((visits) => visits !== 1)).toBe(-1);
  });

  describe('refuses', () => {
    const wrongType = expect.objectContaining({ name: 'TypeError', code: 'ERR_INVALID_ARG_TYPE' });
    const outOfRange = expect.objectContaining({ name: 'RangeError', code: 'ERR_OUT_OF_RANGE' });
    const stepper = new TaskStepper(4);

    it.each([
      ...[-1, 1.5, NaN, Infinity, 2 ** 31].map((value) => [value, outOfRange]),
      ...['4', 4n, null, undefined].map((value) => [value, wrongType]),
    ])('%o as a count, leaving the cursor alone', (value, error) => {
      const cursor = Int32Array.of(5);
      expect(() => new TaskStepper(value)).toThrow(error);
      for (const method of ['start', 'next'] as const) {
        expect(() => stepper[method](value, cursor, 10)).toThrow(error);
        expect(() => stepper[method](100, cursor, value)).toThrow(error);
      }
      expect(cursor[0]).toBe(5);
    });

    it('no workers, and an empty chunk', () => {
      expect(() => new TaskStepper(0)).toThrow(outOfRange);
      expect(() => stepper.start(100, new Int32Array(1), 0)).toThrow(outOfRange);
    });

    it('a cursor of the wrong type, or with no element', () => {
      const detached = new Int32Array(1);
      structuredClone(detached, { transfer: [detached.buffer] });
      expect(() => stepper.next(100, new Uint32Array(1) as never, 10)).toThrow(wrongType);
      expect(() => stepper.next(100, new Int32Array(0), 10)).toThrow(outOfRange);
      expect(() => stepper.next(100, detached, 10)).toThrow(outOfRange);
    });
  });
});
