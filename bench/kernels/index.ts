// To add a kernel, export it from the file of its kind and give the .cpp file beside it a function of the same name.
// The .py and .ispc files take one too, if those languages can express it.
// Size it for a few milliseconds of OpenMP on two cores.
import type { Kernel, Workload } from '../kernel';
import { Random } from '../random';
import * as applied from './applied';
import * as bigints from './bigints';
import * as combining from './combining';
import * as dense from './dense';
import * as divergent from './divergent';
import * as formulas from './formulas';
import * as graph from './graph';
import * as image from './image';
import * as irregular from './irregular';
import * as maps from './maps';
import * as media from './media';
import * as models from './models';
import * as networks from './networks';
import * as retrieval from './retrieval';
import * as streaming from './streaming';
import * as text from './text';

const untuned = { ...media, ...maps, ...models, ...retrieval, ...networks };

const kernels: Record<string, Kernel> = {
  ...streaming,
  ...image,
  ...dense,
  ...divergent,
  ...irregular,
  ...formulas,
  ...bigints,
  ...combining,
  ...applied,
  ...text,
  ...graph,
  ...untuned,
};

export const kernelNames = Object.keys(kernels);

/** A third of the kernels, written after the tuning. Only their first run shows what to expect of a loop that is new to the compiler. */
export const heldAside = new Set(Object.keys(untuned));

export function createWorkload(name: string): Workload {
  return kernels[name](new Random());
}
