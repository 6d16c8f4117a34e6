/** What LLVM may do with a loop. */
import { accessesIn, arrayOf, indexOf, writes, type Access, type Statement } from '../ir/ir';
import type { Aliases } from '../passes/aliases';

export const NO_VECTORS = ['!"llvm.loop.vectorize.width", i32 1', '!"llvm.loop.interleave.count", i32 1'];

/**
 * LLVM 14's vectoriser can miss a dependence among several strided accesses to one array, as when each round shifts four
 * elements up by one. So it gets only loops in which what is written is touched at one index.
 */
export function vectorHints(body: readonly Statement[], aliases: Aliases): string[] {
  const written = new Map<number, Access>();
  const accesses = accessesIn(body);
  for (const access of accesses.filter(writes)) written.set(aliases.groupOf(arrayOf(access)), access);
  const isSimple = (access: Access): boolean => {
    const write = written.get(aliases.groupOf(arrayOf(access))) ?? access;
    return arrayOf(write) === arrayOf(access) && indexOf(write) === indexOf(access);
  };
  return accesses.every(isSimple) ? [] : NO_VECTORS;
}
