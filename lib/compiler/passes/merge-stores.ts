/** Merges stores to neighbouring elements, such as the channels of a pixel, so that a gang can write them densely. */
import {
  accessesIn,
  arrayOf,
  escapes,
  indexOf,
  isTrue,
  numberOf,
  type Kernel,
  type Statement,
  type Store,
  type Value,
} from '../ir/ir';
import type { Aliases } from './aliases';
import { LONGEST_DENSE_STRIDE, type Lanes } from './lanes';

/** An index as some value plus a constant. */
function split(index: Value): [base: Value, offset: number] {
  const at = index.op === 'add' ? index.args.findIndex(({ op }) => op === 'constant') : -1;
  if (at < 0) return [index, 0];
  const [base, offset] = split(index.args[1 - at]);
  return [base, offset + numberOf(index.args[at])!];
}

/** In place: a store moves down to the next one, past statements that can neither see it nor skip it. */
export function mergeStores(kernel: Kernel, lanes: Lanes, aliases: Aliases): void {
  /** How many elements after a store's first one an access is, if that is known. */
  const distance = (store: Store, access: Store | Value): number | undefined => {
    const [[base, from], [otherBase, to]] = [split(store.index), split(indexOf(access))];
    return arrayOf(access) === store.array && base === otherBase ? to - from : undefined;
  };
  const touches = (store: Store, access: Store | Value): boolean => {
    if (aliases.groupOf(arrayOf(access)) !== aliases.groupOf(store.array)) return false;
    const apart = distance(store, access);
    const length = access.kind === 'store' ? access.values.length : 1;
    return apart === undefined || (apart < store.values.length && apart + length > 0);
  };
  const strideOf = (store: Store): number => {
    const stride = lanes.shapeOf(store.index);
    return isTrue(store.guard) &&
      !store.array.scope &&
      store.array.element.bytes <= 8 &&
      !store.undoable &&
      stride !== 'varying' &&
      stride <= LONGEST_DENSE_STRIDE
      ? stride
      : 0;
  };

  function joined(early: Store, late: Statement): Store | undefined {
    if (late.kind !== 'store' || early.values.length + late.values.length > strideOf(late)) return undefined;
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
      else if (statement.kind === 'store' && strideOf(statement) > 1 && sink(body, k, statement)) body.splice(k--, 1);
    }
  }
  merge(kernel.root.body);
}
