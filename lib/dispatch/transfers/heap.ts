/** V8 ends the process when its heap is full. While results are made, this turns that into an error just before. */
import { getHeapSpaceStatistics, getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { resourceLimits } from 'node:worker_threads';
import { KernelError } from '../../errors';

/** A share of the old generation's limit. Above it, V8 gives up after a few collections that gain little. */
const FULL = 0.8;
/** The share that must be added between two collections. */
const LEAST_GROWTH = 0.05;
/** In milliseconds. */
const LOOK_EVERY = 0.5;

let collect: (() => void) | undefined;

export function collectGarbage(): void {
  if (!collect && !(collect = globalThis.gc)) {
    setFlagsFromString('--expose-gc');
    collect = runInNewContext('gc') as () => void;
    setFlagsFromString('--no-expose-gc');
  }
  collect();
}

/** In bytes. The last flag counts, and overrides a worker's own limit. */
function askedLimit(): number {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ');
  const flag = [...flags.matchAll(/--max[-_]old[-_]space[-_]size=(\d+)/g)].at(-1);
  return 2 ** 20 * (Number(flag?.[1]) || resourceLimits.maxOldGenerationSizeMb || Infinity);
}

const ASKED_LIMIT = askedLimit();

/**
 * The heap's limit includes three semi-spaces, of which the new space is at most two. V8 shrinks that when memory is
 * short, so the difference is close only for the default limits, of which the semi-spaces are a small part.
 */
function shareInUse(): number {
  const spaces = getHeapSpaceStatistics();
  const young = spaces.find(({ space_name }) => space_name === 'new_space')?.space_size ?? 0;
  const { used_heap_size, heap_size_limit } = getHeapStatistics();
  return used_heap_size / Math.min(heap_size_limit - 1.5 * young, ASKED_LIMIT);
}

export class HeapWatch {
  private nextLook = performance.now() + LOOK_EVERY;
  private nextCollection = FULL;

  assertRoom(): void {
    if (performance.now() < this.nextLook) return;
    if (shareInUse() > this.nextCollection) {
      collectGarbage();
      const live = shareInUse();
      if (live > FULL) {
        const remedy = 'Keep the results in typed arrays, or raise --max-old-space-size.';
        throw new KernelError('ERR_KERNEL_OUT_OF_MEMORY', `The objects that the loop makes fill V8's heap. ${remedy}`);
      }
      this.nextCollection = Math.max(FULL, live + LEAST_GROWTH);
    }
    this.nextLook = performance.now() + LOOK_EVERY;
  }
}
