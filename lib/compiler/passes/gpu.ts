/** What compiling for a GPU adds to the running order. */
import { accessesIn, arrayOf, collect, escapes, guardOf, isAccess, isTrue, type Kernel, type Value } from '../ir/ir';
import { Rewriter } from '../ir/rewriter';
import type { Obstacle } from '../obstacle';
import type { Bound, Bounds } from '../ranges/bounds';
import type { Schedule } from '../schedule';
import type { Dimension } from '../space';
import type { ArrayShape } from '../world';
import { footprintsOf, type Footprint } from './footprints';
import { isMirror } from './inspector';

/** The driver takes 4 KB of them. */
const MOST_PARAMETERS = 500;

export interface Traffic<T = Bound> extends Footprint<T> {
  readonly reads: boolean;
  /** It is a store that every item makes. */
  readonly isCertain: boolean;
}

class WithoutRoutines extends Rewriter {
  protected override value(value: Value): Value {
    return super.value(value.op === 'call' ? { ...value, detail: { ...value.detail, routine: undefined } } : value);
  }
}

/** A GPU cannot call V8's own maths routines, so the rare item that needs one goes to V8. */
export function withoutRoutines(kernel: Kernel): Kernel {
  return collect(kernel.root.body, 'value').some(({ op }) => op === 'call')
    ? new WithoutRoutines().rewrite(kernel)
    : kernel;
}

/** One footprint for each access that can happen, outside the lanes' own memory and the arenas. */
export function trafficOf(scheduled: Schedule): Traffic[] {
  const { body } = scheduled.kernel.root;
  const always = body.slice(
    0,
    body.findIndex((statement) => escapes([statement]) || statement.kind === 'loop'),
  );
  const certain = always.filter(isAccess).filter((access) => access.kind === 'store' && isTrue(guardOf(access)));
  const accesses = accessesIn(body).filter((access) => !arrayOf(access).scope && scheduled.facts.at(access));
  return footprintsOf(scheduled).footprints.map((footprint, k) => ({
    ...footprint,
    reads: accesses[k].kind === 'value',
    isCertain: certain.includes(accesses[k]),
  }));
}

/** One over the count of each inner dimension, if positions are small enough to be divided through doubles. */
export function inversesOf(space: readonly Dimension[], bounds: Bounds): Bound[] {
  const total = space.map(({ count }) => count).reduce((a, b) => bounds.mul(a, b));
  const isExact = space.length > 1 && bounds.decide(total, 'le', 2 ** 48);
  return isExact ? space.slice(1).map(({ count }) => bounds.apply('div', 1, count)) : [];
}

const onCpu = (cause: string): Obstacle => ({ cause, remedy: "leave out `device: 'gpu'`" });

/** Why a loop has to run on the CPU, if it does. */
export function needOfCpu({ kernel, inOrder, needsOneLane }: Schedule, parameters: number): Obstacle | undefined {
  const { body } = kernel.root;
  if (inOrder) return onCpu('its items must run in order');
  if (accessesIn(body).map(arrayOf).some(isMirror)) return onCpu('it uses the memory of other processes');
  if (needsOneLane) return onCpu('it has a large histogram that cannot be updated atomically');
  if (parameters > MOST_PARAMETERS) return onCpu(`it captures over ${MOST_PARAMETERS} values`);
  if (body.some((statement) => statement.kind === 'value' && statement.op === 'call'))
    return onCpu("a function of Math has V8's bits only through V8's own routine");
  const isSharedAtomic = (value: Value): boolean => value.op === 'atomic' && (arrayOf(value) as ArrayShape).isShared;
  return collect(body, 'value').some(isSharedAtomic) ? onCpu('other threads must see its atomic updates') : undefined;
}
