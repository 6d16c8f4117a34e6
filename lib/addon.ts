// The native addon and its types. It is loaded on first use, so a program whose loops all stay in V8 never pays for it.
import { join } from 'node:path';

export interface MachineTarget {
  triple: string;
  cpu: string;
  /** As LLVM spells them: `+avx2,-avx512f`. */
  features: string;
}

/** A compiled kernel. Its machine code is freed when this is collected. */
export interface Code {
  readonly __brand: unique symbol;
}

export interface Addon {
  /** This machine, and the version of LLVM. Starts neither threads nor the JIT. */
  host(): MachineTarget & { llvm: string };

  /** The cores that CPU affinity and cgroup quotas allow, at least 1. It reads several files on each call. */
  usableCores(): number;

  hasOpenMp(): boolean;

  /**
   * Compiles and links `void kernel(T* frame, i64 begin, i64 end, i64 worker)`. Any error or warning from LLVM throws.
   *
   * `passes` is a pipeline as for `opt -passes`, and may be empty.
   */
  compile(ir: string, target: MachineTarget, passes: string): Code;

  /** As `compile`, but gives assembly text, and takes x86-64, AArch64 and NVPTX targets on any host. */
  assemble(ir: string, target: MachineTarget, passes: string): string;

  /** Calls `pow`, or one of V8's `ieee754` routines by its symbol. Gives nothing if this process lacks it. */
  callRoutine(name: string, x: number, y: number): number | undefined;

  /** The address of the view's first element, or 0 if its buffer is detached. */
  addressOf(view: ArrayBufferView): number;

  /** Asks the system to back a new, large view with huge pages, which makes its first touch several times cheaper. */
  adviseHugePages(view: ArrayBufferView): void;

  /**
   * Calls the kernel on each piece `[begin + k * chunk, begin + (k + 1) * chunk)`, the last cut short at `end`, and
   * returns when all have run. `worker` is below `threads` (at most 1024), and unique among the calls in progress.
   * With one thread, the whole range is a single piece.
   */
  launch(
    code: Code,
    frame: Float64Array,
    begin: number,
    end: number,
    chunk: number,
    threads: number,
    openMp: boolean,
  ): void;

  /** `TaskStepper`'s two methods. Each writes `[index, ncreate]` into `step`. */
  stepperStart(workers: number, length: number, cursor: Int32Array, chunk: number, step: Float64Array): void;
  stepperNext(workers: number, length: number, cursor: Int32Array, chunk: number, step: Float64Array): void;
}

let loaded: Addon | undefined;

export function addon(): Addon {
  return (loaded ??= load());
}

function load(): Addon {
  const root = join(__dirname, '..');
  const file = process.env.ABREAST_ADDON || join(root, 'build', 'Release', 'abreast.node');
  const module = { exports: {} };
  try {
    process.dlopen(module, file);
  } catch (cause) {
    throw new Error(`abreast could not load ${file}. Build it with \`npm run build\` in ${root}.`, { cause });
  }
  return module.exports as Addon;
}
