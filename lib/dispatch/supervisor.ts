/** Drives a call that other JavaScript can interrupt: a promise, or one with `signal`, `timeout` or `onProgress`. */
import type { Task, TaskStatus } from '../addon';
import { detachedError, timeoutError } from '../errors';
import { bytesOf } from './intrinsics';
import type { Loop, Options } from './loop';
import type { Snapshot } from './promised/snapshot';
import type { Steps } from './steps';

/** All times are in milliseconds. */
const REPORT_EVERY = 10;
/** A blocking call comes back to JavaScript this often, so that V8 can terminate its thread. */
const LONGEST_WAIT = 10;
/** A shorter run is mostly spent on waking threads. */
const SHORTEST_WAIT = 0.2;

export type Controls = Pick<Options, 'signal' | 'timeout' | 'onProgress'>;

function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw signal.reason;
}

export class Supervisor {
  readonly isAsync: boolean = false;
  /** What a promise call captured when it was made. */
  snapshot: Snapshot | undefined;
  /** The frames above a promise call, for a message that comes when they have gone. */
  callers: readonly NodeJS.CallSite[] | undefined;
  /** While set, it is put back after each break, in which another call may have used it. */
  frame: Float64Array | undefined;
  protected readonly deadline: number;
  protected nextReport: number;
  /** When the next break is due. */
  protected due = 0;
  private readonly views = new Set<ArrayBufferView>();
  private timeAway = 0;
  private done = 0;
  private gauge: (() => void) | undefined;

  constructor(
    readonly controls: Controls,
    private readonly total: number,
  ) {
    const now = performance.now();
    this.deadline = now + (controls.timeout ?? Infinity);
    this.nextReport = controls.onProgress ? now + REPORT_EVERY : Infinity;
  }

  /** Whether even one long item has to be stoppable. */
  get mayStop(): boolean {
    return this.controls.signal !== undefined || this.controls.timeout !== undefined;
  }

  get timeLeft(): number {
    return this.deadline - performance.now();
  }

  /** How long the calling thread may wait for another. */
  get patience(): number {
    return Math.min(Math.max(this.due - performance.now(), SHORTEST_WAIT), LONGEST_WAIT, Math.max(this.timeLeft, 0));
  }

  /** A clock that stands still during breaks. */
  now(): number {
    return performance.now() - this.timeAway;
  }

  isDue(now = performance.now()): boolean {
    return this.controls.signal?.aborted === true || now >= this.due;
  }

  /** Notes that so many of a loop's items have run. */
  advance({ reach }: Loop, items: number): void {
    this.done = Math.min(Math.max(this.done, Math.floor(reach ? reach(items) : items)), this.total);
  }

  /** The call fails if any view among these loses memory during a break. */
  watch(objects: readonly object[]): void {
    for (const object of objects) if (ArrayBuffer.isView(object)) this.views.add(object);
  }

  /** Sees a launch to its end. `ended` is for one that runs on during breaks. Any other is paused for them. */
  *follow(task: Task, ended: Promise<void> | undefined, onDone: (positions: number) => void): Steps<TaskStatus> {
    this.gauge = () => {
      const { stopped, done } = task.status();
      // A stop counts the pieces that it skips.
      if (!stopped) onDone(done);
    };
    try {
      for (;;) {
        if (!ended) task.runFor(this.patience);
        const status = task.status();
        if (status.stopped) throw timeoutError(this.controls.timeout!);
        if (status.ended) return status;
        yield ended;
      }
    } finally {
      this.gauge = undefined;
    }
  }

  run<T>(steps: Steps, result: () => T): T {
    let value;
    try {
      this.begin();
      while (!steps.next().done) if (this.isDue()) this.takeBreak()();
      value = result();
    } finally {
      this.close(steps);
    }
    this.reportEnd();
    return value;
  }

  /** A call that has only just been made is not yet out of time. */
  protected begin(): void {
    throwIfAborted(this.controls.signal);
    this.plan();
  }

  protected plan(): void {
    this.due = Math.min(this.deadline, this.nextReport);
  }

  /** Gives the function that ends the break, and throws if the call is not to go on. */
  protected takeBreak(): () => void {
    const started = performance.now();
    this.snapshot?.suspend();
    const frame = this.frame?.slice();
    const sizes = [...this.views].map((view) => [view, bytesOf(view)] as const);
    return () => {
      this.attend();
      if (sizes.some(([view, bytes]) => bytesOf(view) < bytes)) throw detachedError();
      if (frame) this.frame!.set(frame);
      this.timeAway += performance.now() - started;
      this.plan();
    };
  }

  protected close(steps: Steps): void {
    try {
      steps.return();
    } catch {
      // Results could not be put back in a buffer that has gone. The caller gets the reason for giving up.
    }
    this.snapshot?.close();
  }

  protected reportEnd(): void {
    const { onProgress } = this.controls;
    onProgress?.(this.total, this.total);
  }

  private attend(): void {
    const { signal, timeout, onProgress } = this.controls;
    if (onProgress && !signal?.aborted && performance.now() >= this.nextReport) {
      this.gauge?.();
      // Only the last report says that all is done.
      onProgress(Math.min(this.done, Math.max(this.total - 1, 0)), this.total);
      this.nextReport = performance.now() + REPORT_EVERY;
    }
    throwIfAborted(signal);
    if (this.timeLeft <= 0) throw timeoutError(timeout!);
  }
}

/** The clock to measure a loop's own work by. */
export function clockOf({ supervisor }: Loop): number {
  return supervisor ? supervisor.now() : performance.now();
}
