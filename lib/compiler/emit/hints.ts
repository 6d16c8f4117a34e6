/** What LLVM may do with a loop, or assume of an access. */
import {
  accessesIn,
  arrayOf,
  collect,
  indexOf,
  isFloat,
  numberOf,
  sizeOf,
  writes,
  type Access,
  type Loop,
  type Statement,
  type Value,
} from '../ir/ir';
import type { Aliases } from '../passes/aliases';
import { stepOfWalk, sumsDearTerms, type LanePlan } from '../passes/cost';
import type { Memory } from '../world';
import type { Writer } from './writer';

const NO_VECTORS = ['!"llvm.loop.vectorize.width", i32 1', '!"llvm.loop.interleave.count", i32 1'];

/** A loop with fewer rounds than this has a limit that is a constant, and not a guard. */
const FEW_ROUNDS = 64;
const SMALL_LOOP = 1024;
/** Each lists all the others. */
const MOST_SCOPES = 64;

/** The suffix that says that stores to one group leave the others alone. The vectoriser trusts only scopes under a guard. */
export function aliasHints(writer: Writer, array: Memory, aliases: Aliases): string {
  const root = writer.metadata('!{!"arrays"}');
  const scopes = (groups: readonly number[]): string =>
    writer.metadata(`!{${groups.map((group) => writer.metadata(`!{!"group${group}", ${root}}`)).join(', ')}}`);
  const own = aliases.groupOf(array);
  const type = writer.metadata(`!{!"group${own}", ${root}, i64 0}`);
  const byType = `, !tbaa ${writer.metadata(`!{${type}, ${type}, i64 0}`)}`;
  if (aliases.writtenGroups.size > MOST_SCOPES) return byType;
  const others = [...aliases.writtenGroups].filter((group) => group !== own);
  return `${byType}, !alias.scope ${scopes([own])}, !noalias ${scopes(others)}`;
}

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

/** Whether an index goes up by one in each round. */
function isDense(loop: Loop, index: Value): boolean {
  const step = stepOfWalk(loop, index);
  return step !== undefined && numberOf(step) === 1;
}

/**
 * LLVM 14's vectoriser can miss a dependence among several strided accesses to one array, as when each round shifts four
 * elements up by one. So it gets only loops in which what is written is touched at one index, or with no stride.
 */
export function vectorHints(body: readonly Statement[], aliases: Aliases, loop?: Loop): string[] {
  if (loop?.carried.some(({ type }) => isFloat(type)) && !sumsDearTerms(loop)) return NO_VECTORS;
  const written = new Map<number, Access>();
  const accesses = accessesIn(body);
  for (const access of accesses.filter(writes)) written.set(aliases.groupOf(arrayOf(access)), access);
  const isSimple = (access: Access): boolean => {
    const write = written.get(aliases.groupOf(arrayOf(access))) ?? access;
    if (arrayOf(write) !== arrayOf(access)) return false;
    const indices = [write, access].map(indexOf);
    return indices[0] === indices[1] || (loop !== undefined && indices.every((index) => isDense(loop, index)));
  };
  return accesses.every(isSimple) ? [] : NO_VECTORS;
}
