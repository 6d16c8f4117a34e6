/** The realm of this file, and Node's own if that is another, as it is under Jest. */
import { runInThisContext } from 'node:vm';

function realmOf(array: unknown[], object: object) {
  const [arrays, objects]: [unknown[], object] = [Object.getPrototypeOf(array), Object.getPrototypeOf(object)];
  const iterator: { next: unknown } = Object.getPrototypeOf(array.values());
  return { arrays, objects, iterator, next: iterator.next };
}

const [own, main] = [realmOf([], {}), realmOf(runInThisContext('[]'), runInThisContext('({})'))];
const REALMS = own.arrays === main.arrays ? [own] : [own, main];

/** Whether arrays iterate as they do at start-up, and no prototype of theirs has an element. */
export function arraysArePlain(): boolean {
  return REALMS.every(({ arrays, objects, iterator, next }) => {
    const iteratesPlainly =
      Object.getOwnPropertyDescriptor(iterator, 'next')?.value === next && !('return' in iterator);
    const inheritsPlainly = Object.getPrototypeOf(arrays) === objects && arrays.length === 0;
    return iteratesPlainly && inheritsPlainly && !/^\d/.test(String(Reflect.ownKeys(objects)[0]));
  });
}
