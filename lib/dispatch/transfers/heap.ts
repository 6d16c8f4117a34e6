/** V8 ends the process when its heap is full. While results are made, this turns that into an error just before. */
import { getHeapSpaceStatistics, getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { KernelError } from '../../errors';

/** Shares of the old generation's limit. V8 itself gives up somewhere above four fifths, when collections gain little. */
const FIRST_LOOK = 0.75;
const FULL = 0.9;
/** In milliseconds. */
const LOOK_EVERY = 0.5;

let collect: (() => void) | undefined;

function collectGarbage(): void {
  if (!collect && !(collect = globalThis.gc)) {
    setFlagsFromString('--expose-gc');
    collect = runInNewContext('gc') as () => void;
    setFlagsFromString('--no-expose-gc');
  }
  collect();
}

/** The heap's limit includes three semi-spaces, of which the new space is two. */
function shareInUse(): number {
  const spaces = getHeapSpaceStatistics();
  const young = spaces.find(({ space_name }) => space_name === 'new_space')?.space_size ?? 0;
  const { used_heap_size, heap_size_limit } = getHeapStatistics();
  return used_heap_size / (heap_size_limit - 1.5 * young);
}

export class HeapWatch {
  private nextLook = performance.now() + LOOK_EVERY;
  private nextCollection = FIRST_LOOK;

  assertRoom(): void {
    if (performance.now() < this.nextLook) return;
    if (shareInUse() > this.nextCollection) {
      collectGarbage();
      const live = shareInUse();
      if (live > FULL) {
        const remedy = 'Keep the results in typed arrays, or raise --max-old-space-size.';
        throw new KernelError('ERR_KERNEL_OUT_OF_MEMORY', `The objects that the loop makes fill V8's heap. ${remedy}`);
      }
      this.nextCollection = Math.max(FIRST_LOOK, (1 + live) / 2);
    }
    this.nextLook = performance.now() + LOOK_EVERY;
  }
}
