/** What LLVM may do with a loop. */
import {
  accessesIn,
  arrayOf,
  collect,
  indexOf,
  sizeOf,
  writes,
  type Access,
  type Loop,
  type Statement,
} from '../ir/ir';
import type { Aliases } from '../passes/aliases';
import type { LanePlan } from '../passes/cost';
import type { Writer } from './writer';

const NO_VECTORS = ['!"llvm.loop.vectorize.width", i32 1', '!"llvm.loop.interleave.count", i32 1'];

/** A loop with fewer rounds than this has a limit that is a constant, and not a guard. */
const FEW_ROUNDS = 64;
const SMALL_LOOP = 1024;

/** The suffix for the back edge of a loop that is to stay as it is. */
export function plainLoop(writer: Writer): string {
  return writer.loopHints(['!"llvm.loop.unroll.disable"', ...NO_VECTORS]);
}

/** A GPU's instructions cost little room, and each of a short round's counts. */
export function unrollingHints(loop: Loop, { width, target }: LanePlan): string[] {
  if (width > 1) return ['!"llvm.loop.unroll.runtime.disable"'];
  const isSmall = loop.rounds < FEW_ROUNDS && loop.rounds * sizeOf(loop.body) <= SMALL_LOOP;
  return target.isGpu && isSmall && collect(loop.body, 'loop').length === 0 ? ['!"llvm.loop.unroll.full"'] : [];
}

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
