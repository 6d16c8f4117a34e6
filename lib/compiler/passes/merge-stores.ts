/** Merges stores to neighbouring elements, such as the channels of a pixel, so that a gang can write them at once. */
import {
  accessesIn,
  arrayOf,
  escapes,
  indexOf,
  isAtomic,
  isTrue,
  type Kernel,
  type Statement,
  type Store,
  type Value,
} from '../ir/ir';
import type { Aliases } from './aliases';
import { placeOfIndex } from './indices';
import { LONGEST_DENSE_STRIDE, type Lanes } from './lanes';
import { isScattered, longestRun } from './runs';

/** In place: a store moves down to the next one, past statements that can neither see it nor skip it. */
export function mergeStores(kernel: Kernel, lanes: Lanes, aliases: Aliases): void {
  /** How many elements after a store's first one an access is, if that is known. */
  const distance = (store: Store, access: Store | Value): number | undefined => {
    const [from, to] = [store, access].map((each) => placeOfIndex(indexOf(each)));
    return arrayOf(access) === store.array && from.base === to.base ? to.offset - from.offset : undefined;
  };
  const touches = (store: Store, access: Store | Value): boolean => {
    if (!aliases.mayMeet(access, store.array)) return false;
    const apart = isAtomic(access) ? undefined : distance(store, access);
    const length = access.kind === 'store' ? access.values.length : 1;
    return apart === undefined || (apart < store.values.length && apart + length > 0);
  };
  const mostValues = (store: Store): number => {
    const { array, index, guard, undoable } = store;
    if (!isTrue(guard) || undoable || array.scope || array.element.bytes > 8) return 0;
    if (isScattered(store, lanes)) return longestRun(array);
    const stride = lanes.shapeOf(index);
    return stride !== 'varying' && stride <= LONGEST_DENSE_STRIDE ? stride : 0;
  };

  function joined(early: Store, late: Statement): Store | undefined {
    if (late.kind !== 'store') return undefined;
    if (early.values.length + late.values.length > Math.min(mostValues(early), mostValues(late))) return undefined;
    const apart = distance(early, late);
    if (apart === early.values.length) return { ...early, values: [...early.values, ...late.values] };
    return apart === -late.values.length ? { ...late, values: [...late.values, ...early.values] } : undefined;
  }

  function sink(body: Statement[], from: number, store: Store): boolean {
    for (let to = from + 1; to < body.length; to++) {
      const both = joined(store, body[to]);
      if (both) {
        body[to] = both;
        return true;
      }
      const passed = [body[to]];
      if (escapes(passed) || accessesIn(passed).some((access) => touches(store, access))) break;
    }
    return false;
  }

  function merge(body: Statement[]): void {
    for (let k = 0; k < body.length; k++) {
      const statement = body[k];
      if (statement.kind === 'block' || statement.kind === 'loop') merge(statement.body);
      else if (statement.kind === 'store' && mostValues(statement) > 1 && sink(body, k, statement)) body.splice(k--, 1);
    }
  }
  merge(kernel.root.body);
}
