// The native addon and its types. It is loaded on first use, so a program whose loops all stay in V8 never pays for it.
import { KernelError } from './errors';
import { loadAddon } from './load-addon';

export interface MachineTarget {
  triple: string;
  cpu: string;
  /** As LLVM spells them: `+avx2,-avx512f`. */
  features: string;
}

/** A compiled kernel. Its machine code is freed when this is released or collected, and no task is running it. */
export interface Code {
  readonly __brand: unique symbol;
}

/** What `launch` takes first. */
export type LaunchArguments = [
  code: Code,
  frame: Float64Array,
  begin: number,
  end: number,
  chunk: number,
  threads: number,
];

export interface TaskStatus {
  readonly ended: boolean;
  /** It met its deadline, so some pieces have not run, or only in part. */
  readonly stopped: boolean;
  /** How many positions have run. */
  readonly done: number;
  /** In milliseconds, summed over the threads. */
  readonly cpuTime: number;
}

/** Work on threads other than the caller's. Starting it gives false if there is no thread or no memory. */
export interface Task {
  /**
   * As `Addon.launch`, but with one thread too the range is cut into pieces, and it stops after `timeLeft` ms.
   *
   * With `pinned`, which needs `canPin`, it runs until it ends, and keeps the memory of those buffers alive. The caller
   * must hold any shared ones. Without, it runs only inside `runFor`.
   */
  launch(...args: [...LaunchArguments, timeLeft: number, pinned: ArrayBuffer[] | undefined]): boolean;
  compile(ir: string, target: MachineTarget, passes: string): boolean;
  /** Waits until the task ends, or for this many milliseconds. A launch is then paused at a poll. */
  runFor(time: number): void;
  /** Calls back from the event loop once the task has ended, and keeps the process alive until `end`. */
  listen(listener: () => void): void;
  status(): TaskStatus;
  /** What an ended compilation made. Throws its error. */
  code(): Code;
  /** Stops a launch, waits until no thread is running it, and lets go of all that the task holds. */
  end(): void;
}

export interface GpuDescription {
  readonly name: string;
  readonly multiprocessors: number;
  /** 90 for compute capability 9.0. */
  readonly capability: number;
  readonly freeBytes: number;
  readonly totalBytes: number;
}

/** It is freed by `free` or by a collection. Its address is zero if there was no room. */
export interface GpuMemory {
  readonly address: number;
  free(): void;
}

/** See native/gpu/queue.h. Times are in microseconds, and no transfer is larger than `stageBytes`. */
export interface GpuQueue {
  upload(device: number, host: number, bytes: number, threads: number): void;
  fill(device: number, word: number, count: number): void;
  /** The code for the next launches, which stays loaded even if it is released. */
  take(code: Code): void;
  launch(
    parameters: Int32Array,
    frame: Float64Array,
    begin: number,
    end: number,
    blocks: number,
    mayBeLong: boolean,
  ): void;
  request(device: number, bytes: number): boolean;
  collect(host: number, time: number, threads: number): boolean;
  waitFor(time: number): boolean;
  stop(time: number): boolean;
}

/** The driver's errors have the code `ERR_KERNEL_GPU` or `ERR_KERNEL_OUT_OF_MEMORY`. */
export interface Gpu {
  /** Starts the driver. */
  describe(): GpuDescription;
  /** How many of a kernel's blocks run at once. */
  residentBlocks(code: Code): number;
  readonly Memory: new (bytes: number) => GpuMemory;
  /** Frees the memory of objects that have been collected, without waiting for the event loop. */
  freeCollected(): void;
  /** What is let go of, and cannot be freed until no launch that may be long is running. */
  retiredBytes(): number;
  readonly Queue: new () => GpuQueue;
  readonly stageBytes: number;
}

export interface Addon {
  readonly gpu: Gpu;
  readonly Task: new () => Task;
  /** Whether this Node lets a task share the ownership of a buffer's memory. */
  readonly canPin: boolean;

  /** This machine, and the version of LLVM. Starts neither threads nor the JIT. */
  host(): MachineTarget & { llvm: string };

  /** The cores that CPU affinity and cgroup quotas allow, at least 1. It reads several files on each call. */
  usableCores(): number;

  hasOpenMp(): boolean;

  /**
   * Compiles and links `void kernel(T* frame, i64 begin, i64 end, i64 worker)`. Any error or warning from LLVM throws.
   *
   * `passes` is a pipeline as for `opt -passes`, and may be empty. For an NVPTX target, the kernel is loaded on the GPU.
   */
  compile(ir: string, target: MachineTarget, passes: string): Code;

  release(code: Code): void;

  /** As `compile`, but gives assembly text, and takes x86-64, AArch64 and NVPTX targets on any host. */
  assemble(ir: string, target: MachineTarget, passes: string): string;

  /** Calls `pow`, or one of V8's `ieee754` routines by its symbol. Gives nothing if this process lacks it. */
  callRoutine(name: string, x: number, y: number): number | undefined;

  /** The address of the view's first element, or 0 if its buffer is detached. */
  addressOf(view: ArrayBufferView): number;

  /** Asks the system to back a new, large view with huge pages, which makes its first touch several times cheaper. */
  adviseHugePages(view: ArrayBufferView): void;

  /** Whether the process's limits let it map so many more bytes. */
  hasRoomFor(bytes: number): boolean;

  /**
   * Calls the kernel on each piece `[begin + k * chunk, begin + (k + 1) * chunk)`, the last cut short at `end`, and
   * returns when all have run. `worker` is below `threads` (at most 1024), and unique among the calls in progress.
   * With one thread, the whole range is a single piece.
   *
   * `heartbeat` is an empty function that is called every few milliseconds, so that V8 can terminate this thread.
   * The launch then stops, and gives false.
   */
  launch(...args: [...LaunchArguments, openMp: boolean, heartbeat?: () => void]): boolean;

  /** `TaskStepper`'s two methods. Each writes `[index, ncreate]` into `step`. */
  stepperStart(workers: number, length: number, cursor: Int32Array, chunk: number, step: Float64Array): void;
  stepperNext(workers: number, length: number, cursor: Int32Array, chunk: number, step: Float64Array): void;
}

let loaded: Addon | string | undefined;

/** A text is the reason why there is none. */
export function findAddon(): Addon | string {
  return (loaded ??= loadAddon<Addon>());
}

export const ADDON_REMEDY =
  "on a platform with no prebuilt addon, install abreast from its git repository, which builds one; in a bundle, mark 'abreast' as external; in a checkout, run `npm run build`";

export function addon(): Addon {
  const found = findAddon();
  if (typeof found !== 'string') return found;
  throw new KernelError(
    'ERR_KERNEL_UNAVAILABLE',
    `This needs abreast's native addon, but ${found}. Remedy: ${ADDON_REMEDY}.`,
  );
}
