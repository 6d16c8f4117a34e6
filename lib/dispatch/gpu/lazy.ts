import type * as GpuLaunches from './launch';

let loaded: typeof GpuLaunches | undefined;
// eslint-disable-next-line @typescript-eslint/no-require-imports -- only programs that use a GPU need it
export const gpuLaunches = (): typeof GpuLaunches => (loaded ??= require('./launch') as typeof GpuLaunches);
