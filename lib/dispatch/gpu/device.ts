/** The machine's GPU, if it has one that abreast can use. Asking starts the driver, which takes about 300 ms. */
import { addon, type GpuDescription } from '../../addon';
import type { Target } from '../../compiler/target';

/** Turing. Earlier GPUs can stall a thread for ever behind its neighbour's endless loop. */
const LEAST_CAPABILITY = 75;

export const GPU_TARGET: Target = {
  ...{ triple: 'nvptx64-nvidia-cuda', cpu: `sm_${LEAST_CAPABILITY}`, features: '+ptx63', isGpu: true },
  ...{ vectorBits: 128, fma: true, maskedBytes: Infinity, gathers: false, wideIntegers: true },
};

let found: GpuDescription | string | undefined;

function probe(): GpuDescription | string {
  try {
    const gpu = addon().gpu.describe();
    return gpu.capability >= LEAST_CAPABILITY ? gpu : `the ${gpu.name} is older than compute capability 7.5`;
  } catch (error) {
    return (error as Error).message;
  }
}

/** A text is the reason why there is none. */
export function findGpu(): GpuDescription | string {
  return (found ??= probe());
}

export const hasGpu = (): boolean => typeof findGpu() !== 'string';

export const hasAskedForGpu = (): boolean => found !== undefined;
