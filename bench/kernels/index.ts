// To add a kernel, export it from the file of its kind and give the .cpp file beside it a function of the same name.
// Size it for a few milliseconds of OpenMP on two cores.
import type { Kernel, Workload } from '../kernel';
import { Random } from '../random';
import * as bigints from './bigints';
import * as combining from './combining';
import * as dense from './dense';
import * as divergent from './divergent';
import * as formulas from './formulas';
import * as image from './image';
import * as irregular from './irregular';
import * as streaming from './streaming';

const kernels: Record<string, Kernel> = {
  ...streaming,
  ...image,
  ...dense,
  ...divergent,
  ...irregular,
  ...formulas,
  ...bigints,
  ...combining,
};

export const kernelNames = Object.keys(kernels);

export function createWorkload(name: string): Workload {
  return kernels[name](new Random());
}
