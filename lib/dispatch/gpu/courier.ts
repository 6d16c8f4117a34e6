/** Moves bytes and launches kernels through one of the driver's queues, which one call has to itself at a time. */
import { performance } from 'node:perf_hooks';
import { setTimeout } from 'node:timers';
import { setTimeout as sleep } from 'node:timers/promises';
import { addon, type GpuMemory, type GpuQueue } from '../../addon';
import { machine } from '../machine';
import { atOnce, type Steps } from '../steps';
import type { Supervisor } from '../supervisor';
import { collectGarbage } from '../transfers/heap';

/** In microseconds: a wait between two chances for V8 to terminate the thread, and a promise call's first wait. */
const LONGEST_WAIT = 10_000;
const BRIEF_WAIT = 200;
/** In milliseconds. */
const IDLE_LIFE = 2000;
const RETRY_AFTER = 10;
/** More threads than this copy no faster than the bus takes it. */
const MOST_COPYING_THREADS = 8;
const TOLERATED_BYTES = 32 << 20;
/** In milliseconds. */
const DRAIN_TIME = 50;

interface Download {
  readonly host: number;
  readonly device: number;
  readonly bytes: number;
}

const idle: Courier[] = [];
const busy = new Set<Courier>();
/** It was given back with launches still running, which touch only arrays that stay on the GPU. */
let unsettled: Courier | undefined;
let idleTimer: NodeJS.Timeout | undefined;
let tolerance = 1;

/** Nothing if there is no room, even once all that is unused has been freed. */
export function allocate(bytes: number): GpuMemory | undefined {
  const { gpu } = addon();
  let memory = new gpu.Memory(bytes);
  if (memory.address !== 0) return memory;
  for (const courier of idle) courier.dropScratch();
  collectGarbage();
  gpu.freeCollected();
  memory = new gpu.Memory(bytes);
  return memory.address === 0 ? undefined : memory;
}

function hasSettled(time: number): boolean {
  if (unsettled?.queue.waitFor(time)) unsettled = undefined;
  return !unsettled;
}

/**
 * Calls that always overlap would never let memory be freed, so a new one waits for a gap once enough is due.
 * Behind a kernel that gives none, it goes on, and twice as much must be due before the next waits twice as long.
 */
function* letMemoryGo(): Steps {
  const { gpu } = addon();
  const end = performance.now() + tolerance * DRAIN_TIME;
  while (gpu.retiredBytes() > tolerance * TOLERATED_BYTES) {
    if (performance.now() > end) tolerance *= 2;
    else yield sleep(1);
  }
  if (gpu.retiredBytes() === 0) tolerance = 1;
}

export class Courier {
  readonly queue = new (addon().gpu.Queue)();
  private readonly threads = Math.min(machine().cores, MOST_COPYING_THREADS);
  private supervisor: Supervisor | undefined;
  private scratch: { readonly memory: GpuMemory; readonly bytes: number } | undefined;
  private wanted: Download[] = [];
  private requested = 0;
  /** Its call was given up, and its launches have yet to end. */
  private isStopping = false;

  /** Runs `use` with a courier, and stops whatever it started if it does not come to its end. */
  static *lend<T>(supervisor: Supervisor | undefined, use: (courier: Courier) => Steps<T>): Steps<T> {
    if (!idleTimer) {
      idleTimer = setTimeout(() => idle.forEach((each) => each.dropScratch()), IDLE_LIFE).unref();
      process.once('exit', () => busy.forEach((each) => each.queue.stop(LONGEST_WAIT)));
    }
    if (supervisor?.isAsync) yield* letMemoryGo();
    // A call that must take breaks waits for these only in `after`, and on a queue that it can stop.
    while (!supervisor && !hasSettled(LONGEST_WAIT));
    const at = idle.findLastIndex((each) => each !== unsettled);
    const courier = at < 0 ? new Courier() : idle.splice(at, 1)[0];
    courier.supervisor = supervisor;
    busy.add(courier);
    let isDone = false;
    try {
      const result = yield* use(courier);
      isDone = true;
      return result;
    } finally {
      [courier.supervisor, courier.wanted, courier.requested] = [undefined, [], 0];
      courier.isStopping = !isDone;
      if (isDone) courier.giveBack();
      else courier.keepStopping(LONGEST_WAIT);
    }
  }

  /** For launches that run on after their calls. Whatever uses a device array next comes after them. */
  static queueForUnawaited(): GpuQueue {
    if (idle.length === 0) idle.push(new Courier());
    return (unsettled ??= idle.at(-1)!).queue;
  }

  static atOnce(use: (courier: Courier) => Steps): void {
    atOnce(Courier.lend(undefined, use));
  }

  /** The address of a block for this call's use, or nothing if the GPU has no room. */
  room(bytes: number): number | undefined {
    if (!this.scratch || this.scratch.bytes < bytes) {
      this.dropScratch();
      const memory = allocate(bytes);
      this.scratch = memory && { memory, bytes };
    }
    return this.scratch?.memory.address;
  }

  dropScratch(): void {
    this.scratch?.memory.free();
    this.scratch = undefined;
  }

  *upload(device: number, host: number, bytes: number): Steps {
    const { stageBytes } = addon().gpu;
    for (let at = 0; at < bytes; at += stageBytes) {
      this.queue.upload(device + at, host + at, Math.min(stageBytes, bytes - at), this.threads);
      this.collectArrived();
      yield;
    }
  }

  /** It has arrived once `settle` has ended. */
  download(host: number, device: number, bytes: number): void {
    const { stageBytes } = addon().gpu;
    for (let at = 0; at < bytes; at += stageBytes)
      this.wanted.push({ host: host + at, device: device + at, bytes: Math.min(stageBytes, bytes - at) });
    this.request();
  }

  /** Waits for all that has been asked. */
  *settle(): Steps {
    while (this.wanted.length > 0) {
      yield* this.until((time) => this.collect(time));
      yield;
    }
    yield* this.until((time) => this.queue.waitFor(time));
  }

  /** Waits for the launches that have outlived their calls, and may be using an array that `writer` last wrote. */
  after(writer: Courier | undefined): Steps {
    return this.until((time) => hasSettled(time) && (writer?.hasStopped(time) ?? true));
  }

  /** Launches that have no polls, or wait behind another call's, take a while. A queue whose driver fails is dropped. */
  hasStopped(time: number): boolean {
    if (!this.isStopping) return true;
    try {
      if (!this.queue.stop(time)) return false;
      this.giveBack();
    } catch {
      // The call has its own error to give.
      busy.delete(this);
    }
    this.isStopping = false;
    return true;
  }

  private keepStopping(time: number): void {
    if (!this.hasStopped(time)) setTimeout(() => this.keepStopping(0), RETRY_AFTER).unref();
  }

  private giveBack(): void {
    idle.push(this);
    busy.delete(this);
    if (this.scratch) idleTimer!.refresh();
  }

  private request(): void {
    for (let next; (next = this.wanted[this.requested]) && this.queue.request(next.device, next.bytes);)
      this.requested++;
  }

  private collect(time: number): boolean {
    if (!this.queue.collect(this.wanted[0].host, time, this.threads)) return false;
    this.wanted.shift();
    this.requested--;
    this.request();
    return true;
  }

  private collectArrived(): void {
    while (this.wanted.length > 0 && this.collect(0));
  }

  private *until(hasCome: (time: number) => boolean): Steps {
    const { supervisor } = this;
    if (!supervisor?.isAsync) while (!hasCome(supervisor ? Math.ceil(1000 * supervisor.patience) : LONGEST_WAIT)) yield;
    else for (let time = BRIEF_WAIT; !hasCome(time); time = 0) yield sleep(1);
  }
}
