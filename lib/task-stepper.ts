import { types } from 'node:util';
import { addon } from './addon';
import { invalidType, outOfRange } from './errors';

export interface Step {
  /** From `start`, the end of the remainder. From `next`, the start of the claimed chunk. */
  index: number;
  /** How many new tasks to create. */
  ncreate: number;
}

const MAX_INT32 = 2 ** 31 - 1;

const step = new Float64Array(2);

/**
 * Splits a range into chunks without queueing them all. A task is only a token that says "one more chunk is there".
 * Exactly `floor(length / chunk)` tasks are made, at most `workers` of them wait at once, and the cursor ends at
 * `length`. Element 0 of the cursor is the only state, and may be shared between threads.
 */
export class TaskStepper {
  readonly #workers: number;

  constructor(workers: number) {
    checkInteger('workers', workers, 1);
    this.#workers = workers;
  }

  /** Resets the cursor. The caller handles the remainder `[0, index)` and creates `ncreate` tasks. */
  start(length: number, cursor: Int32Array, chunk: number): Step {
    checkArguments(length, cursor, chunk);
    addon().stepperStart(this.#workers, length, cursor, chunk, step);
    return { index: step[0], ncreate: step[1] };
  }

  /**
   * Called once by each task, which then creates `ncreate` more and handles `[index, index + chunk)`.
   * A call made after the last chunk has gone gets an `index` of at least `length`, and no tasks.
   */
  next(length: number, cursor: Int32Array, chunk: number): Step {
    checkArguments(length, cursor, chunk);
    addon().stepperNext(this.#workers, length, cursor, chunk, step);
    return { index: step[0], ncreate: step[1] };
  }
}

function checkArguments(length: number, cursor: Int32Array, chunk: number): void {
  checkInteger('length', length, 0);
  if (!types.isInt32Array(cursor)) throw invalidType('cursor', 'an Int32Array', cursor);
  if (cursor[0] === undefined) throw outOfRange('cursor', 'at least one element long', cursor);
  checkInteger('chunk', chunk, 1);
}

function checkInteger(name: string, value: unknown, min: number): void {
  if (typeof value !== 'number') throw invalidType(name, 'a number', value);
  if (!Number.isInteger(value) || value < min || value > MAX_INT32) {
    throw outOfRange(name, `an integer from ${min} to ${MAX_INT32}`, value);
  }
}
