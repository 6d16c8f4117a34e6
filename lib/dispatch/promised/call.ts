/** A call of `abreast/promises`, from when it is made until it settles. */
import { addAbortListener } from 'node:events';
import { clearTimeout, setTimeout } from 'node:timers';
import type { Steps } from '../steps';
import { Supervisor } from '../supervisor';
import { Ticket } from './queue';
import { endOfSlice, isSliceOver, nextTurn } from './turns';

const LONGEST_TIMER = 2 ** 31 - 1;

/** A signal gets one listener however many calls share it, as Node warns of more than ten. */
const sleepers = new WeakMap<AbortSignal, { readonly wakes: Set<() => void>; readonly listener: Disposable }>();

function listen(signal: AbortSignal, wake: () => void): () => void {
  if (!sleepers.has(signal)) {
    const wakes = new Set<() => void>();
    sleepers.set(signal, { wakes, listener: addAbortListener(signal, () => wakes.forEach((each) => each())) });
  }
  const { wakes, listener } = sleepers.get(signal)!;
  wakes.add(wake);
  return () => {
    if (wakes.delete(wake) && wakes.size === 0 && sleepers.delete(signal)) listener[Symbol.dispose]();
  };
}

export class PromiseCall extends Supervisor {
  override readonly isAsync = true;
  readonly ticket = new Ticket();
  private awaited: Promise<unknown> | undefined;
  private resume: (() => void) | undefined;
  private readonly wake = (): void => this.resume?.();

  /** The steps start at once, and run up to their first break before this returns. */
  async settle<T>(steps: Steps, result: () => T): Promise<T> {
    const { signal } = this.controls;
    let stopListening, value;
    try {
      this.ticket.open();
      this.begin();
      for (let step = steps.next(); !step.done; step = steps.next()) {
        if (!step.value && !this.isDue()) continue;
        stopListening ??= signal && listen(signal, this.wake);
        const endBreak = this.takeBreak();
        if (!signal?.aborted) await this.sleep(step.value ?? nextTurn());
        // One event can end the waits of many calls.
        if (step.value && isSliceOver() && !signal?.aborted) await this.sleep(nextTurn());
        endBreak();
      }
      value = result();
    } finally {
      stopListening?.();
      this.close(steps);
      this.ticket.close();
      // Short calls that follow each other must not keep the event loop from turning either, even if they fail.
      if (isSliceOver()) await nextTurn();
    }
    this.reportEnd();
    return value;
  }

  protected override plan(): void {
    super.plan();
    this.due = Math.min(this.due, endOfSlice());
  }

  /** Ends early on an abort, at the deadline, and when a report is due. */
  private async sleep(until: Promise<unknown>): Promise<void> {
    if (until !== this.awaited) until.then(this.wake, this.wake);
    this.awaited = until;
    const delay = Math.min(this.deadline, this.nextReport) - performance.now();
    const timer = delay < Infinity ? setTimeout(this.wake, Math.min(Math.max(delay, 0), LONGEST_TIMER)) : undefined;
    await new Promise<void>((resolve) => (this.resume = resolve));
    clearTimeout(timer);
  }
}
