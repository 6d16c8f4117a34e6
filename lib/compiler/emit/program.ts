/** What is to be emitted, and the parts of a kernel that the CPU's driver and the GPU's share. */
import { collect, type Kernel, type Store } from '../ir/ir';
import type { Aliases } from '../passes/aliases';
import type { LanePlan } from '../passes/cost';
import type { Target } from '../target';
import { Bails } from './bails';
import { BodyEmitter } from './control';
import type { Frame } from './frame';
import { Gang, type Surroundings } from './gang';
import type { Streaming } from './memory';
import { constant, scalarType, type Operand, type Writer } from './writer';

export interface Body extends LanePlan {
  readonly kernel: Kernel;
}

/** A whole number that is known now, or found in a slot of the frame. */
export type Quantity = number | { readonly slot: number };

export interface Program {
  readonly target: Target;
  readonly aliases: Aliases;
  readonly inOrder: boolean;
  readonly space: readonly { readonly start: Quantity; readonly count: Quantity }[];
  /** Runs whole gangs, within the interior if there is one. */
  readonly main: Body;
  readonly interior: readonly { readonly first: Quantity; readonly last: Quantity }[] | undefined;
  /** Runs any items. There is none where the main body can run them all. */
  readonly edge: Body | undefined;
  /** Running an item twice changes nothing, so a row's last gang may step back over finished items. */
  readonly repeatable: boolean;
  /** Whole rows may be run out of order, in tiles. */
  readonly tiled: boolean;
  /** How many rows a body runs in step. Only tiles have more than one. */
  readonly rowsInStep: number;
  /** Stores of the main body that bypass the cache wherever they are aligned. The row is aligned for the first. */
  readonly streamed: readonly Store[];
  /** Names an array whose single elements bypass the cache too. */
  readonly streamedSlot: number | undefined;
}

export function canBail({ main, edge }: Pick<Program, 'main' | 'edge'>): boolean {
  return [main, edge].some((body) => body && collect(body.kernel.root.body, 'bail').length > 0);
}

export function quantityOf(frame: Frame): (quantity: Quantity) => Operand {
  return (quantity) => (typeof quantity === 'number' ? constant('i64', quantity) : frame.integer(quantity.slot));
}

/** The index in each dimension of the item at a position. */
export function indicesAt(
  writer: Writer,
  space: readonly { start: Operand; count: Operand }[],
  position: Operand,
  divide = (rest: Operand, k: number): Operand => writer.binary('udiv', rest, space[k].count),
): Operand[] {
  const indices: Operand[] = [];
  let rest = position;
  for (let k = space.length - 1; k >= 0; k--) {
    const outer = k > 0 ? divide(rest, k) : constant('i64', 0);
    const own = writer.binary('sub', rest, writer.binary('mul', outer, space[k].count));
    [indices[k], rest] = [writer.binary('add', space[k].start, own), outer];
  }
  return indices;
}

interface Placing {
  /** Of lane 0. */
  readonly indices: readonly Operand[];
  readonly position: Operand;
  /** How many lanes are on, as an i32, if not all. */
  readonly count?: Operand;
  readonly streaming?: Streaming;
}

export function emitGang(
  program: Program,
  around: Surroundings,
  body: Body,
  { indices, position, count, streaming }: Placing,
): void {
  const { writer } = around;
  const { kernel } = body;
  const gang = new Gang(around, body, position);
  indices.forEach((operand, k) => {
    const item = kernel.items[k];
    const isUniform = body.lanes.shapeOf(item) === 0;
    gang.define(item, isUniform ? writer.cast('trunc', operand, scalarType(item.type)) : operand, operand);
  });
  if (count) {
    gang.isWhole = false;
    gang.mask = writer.compare('icmp slt', gang.ramp(constant('i32', 0), 1), writer.splat(count, body.width));
  }
  const bails = canBail(program) ? new Bails(gang, kernel, program.inOrder) : undefined;
  new BodyEmitter(gang, kernel, bails, streaming).emit();
  bails?.finish();
}
