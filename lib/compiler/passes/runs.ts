/**
 * Finds the gathers of neighbouring elements, such as a pixel's channels or the next few elements of a row. Each lane
 * reads such a run in one go, and shuffles turn the runs into a vector for each element.
 */
import {
  accessesIn,
  arrayOf,
  collect,
  escapes,
  indexOf,
  isAtomic,
  isTrue,
  writes,
  type Access,
  type Kernel,
  type Statement,
  type Value,
} from '../ir/ir';
import type { ArrayShape, Memory } from '../world';
import type { Aliases } from './aliases';
import { placeOfIndex } from './indices';
import { LONGEST_DENSE_STRIDE, type Lanes } from './lanes';

const MOST_RUN_BYTES = 32;
const MOST_RUN_ELEMENTS = 8;

export interface Run {
  /** The first of its loads to be made, which reads for all of them. */
  readonly leader: Value;
  /** The elements from the first that is loaded to the last. */
  readonly span: number;
  /** Where each load's element is in it. */
  readonly places: ReadonlyMap<Value, number>;
  /** A lane that is on at the leader loads both ends, so the run is within the array. */
  readonly isWhole: boolean;
}

/** By load. */
export type Runs = ReadonlyMap<Value, Run>;

interface Member {
  readonly load: Value;
  readonly offset: number;
  /** Its place in the list, and how many statements before it may keep a lane from coming here. */
  readonly at: number;
  readonly exits: number;
}

export function longestRun({ element }: Memory): number {
  return Math.min(MOST_RUN_ELEMENTS, MOST_RUN_BYTES / element.bytes);
}

/** Whether the lanes' elements lie far apart, in memory that can be read ahead. */
export function isScattered(access: Access, lanes: Lanes): boolean {
  const [array, shape] = [arrayOf(access), lanes.shapeOf(indexOf(access))];
  if (array.scope || (array as ArrayShape).isMirror || array.element.bytes > 8) return false;
  if (access.kind === 'value' && (access.op !== 'load' || access.detail.fromTable)) return false;
  return shape === 'varying' || shape < -1 || shape > LONGEST_DENSE_STRIDE;
}

function runOf(members: readonly Member[]): Run {
  const first = members[0].offset;
  const leader = members.reduce((a, b) => (a.at < b.at ? a : b));
  const last = members.at(-1)!.offset;
  const sure = members.filter(({ load, exits }) => isTrue(load.args[1]) && exits === leader.exits);
  return {
    leader: leader.load,
    span: last - first + 1,
    places: new Map(members.map(({ load, offset }) => [load, offset - first])),
    isWhole: isTrue(leader.load.args[1]) && [first, last].every((end) => sure.some(({ offset }) => offset === end)),
  };
}

export function findRuns(kernel: Kernel, lanes: Lanes, aliases: Aliases): Runs {
  const runs = new Map<Value, Run>();

  function close(group: Member[]): void {
    const longest = longestRun(arrayOf(group[0].load));
    for (group.sort((a, b) => a.offset - b.offset); group.length > 0;) {
      const members = group.splice(0, group.findLastIndex(({ offset }) => offset < group[0].offset + longest) + 1);
      if (members[0].offset === members.at(-1)!.offset) continue;
      const run = runOf(members);
      for (const { load } of members) runs.set(load, run);
    }
  }

  function search(body: readonly Statement[]): void {
    const groups = new Map<string, Member[]>();
    let exits = 0;
    body.forEach((statement, at) => {
      if (statement.kind === 'block' || statement.kind === 'loop') search(statement.body);
      if (statement.kind === 'value' && statement.op === 'load' && isScattered(statement, lanes)) {
        const { base, offset } = placeOfIndex(indexOf(statement));
        const key = `${arrayOf(statement).addressSlot} ${base}`;
        groups.set(key, [...(groups.get(key) ?? []), { load: statement, offset, at, exits }]);
      }
      if (groups.size === 0) return;
      if (escapes([statement]) || collect([statement], 'loop').length > 0) exits++;
      for (const access of accessesIn([statement]).filter((each) => writes(each) || isAtomic(each))) {
        for (const [key, group] of groups)
          if (aliases.mayMeet(access, arrayOf(group[0].load)) && groups.delete(key)) close(group);
      }
    });
    groups.forEach(close);
  }

  search(kernel.root.body);
  return runs;
}
