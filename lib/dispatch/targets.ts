/** The machines that a call's code is compiled for, or listed for. */
import { addon, ADDON_REMEDY, findAddon } from '../addon';
import type { Obstacle } from '../compiler/obstacle';
import type { Target } from '../compiler/target';
import { passesFor } from './build';
import { GPU_TARGET } from './gpu/device';
import { machine, targetOf } from './machine';
import { Plan, type PlanTarget } from './plan';
import { settings } from './settings';
import { llvmFor, type Variant } from './variants';

export const cpuTarget = (): Target => targetOf(settings().simd ?? machine().levels[0]);

export function cpuTargetOrObstacle(): Target | Obstacle {
  const found = findAddon();
  return typeof found === 'string' ? { cause: found, remedy: ADDON_REMEDY } : cpuTarget();
}

export function describe(plan: Plan, variant: Variant): void {
  const { inOrder, lanes, notes, gpu } = variant.compilation;
  Object.assign(plan, { engine: gpu ? 'gpu' : 'cpu', parallel: !inOrder, lanes });
  plan.notes.push(...notes.filter((note) => !plan.notes.includes(note)));
  const own = gpu ? cpuTarget() : variant.request.target;
  const resolve = (name: PlanTarget): Target =>
    name === 'cpu' ? own : name === 'gpu' ? GPU_TARGET : targetOf(name === 'aarch64' ? 'neon' : name);
  Plan.attach(plan, {
    ir: (name) => llvmFor(variant, resolve(name)),
    assembly: (name) => addon().assemble(llvmFor(variant, resolve(name)), resolve(name), passesFor(resolve(name))),
  });
}
