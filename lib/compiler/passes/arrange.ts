/** Chooses how many lanes to use, and which body runs the items that do not fill a gang of the interior. */
import type { Body } from '../emit/program';
import {
  accessesIn,
  arrayOf,
  bitsOf,
  collect,
  indexOf,
  isFloat,
  sizeOf,
  type Access,
  type Kernel,
  type Loop,
  type Statement,
  type Value,
} from '../ir/ir';
import { isRenaming } from '../narrow/shorts';
import type { Target } from '../target';
import type { Aliases } from './aliases';
import { costOf, MOST_WALKING_LANES } from './cost';
import { inferLanes, ONE_LANE, type Lanes } from './lanes';
import { mergeStores } from './merge-stores';
import { findRuns } from './runs';
import { unrollWalks } from './unroll';

/** A second body costs compile time, and its edges run on one lane, so it has to save this much. */
const INTERIOR_GAIN = 0.85;
/** The costs are rough, so a later choice has to win clearly. */
const LANES_GAIN = 0.9;
/** Below this cost for each item, in cycles, a few items on one lane cost less than compiling a masked body. */
const LIGHT_ITEM = 40;
/** A loop that carries no more vectors than this has registers to spare for twice the lanes, which hides latency. */
const FEW_CARRIED = 4;
const LONG_CHAIN = 40;
/** A loop this small, that carries so few bits for each item, has room in 32 registers for four times the lanes. */
const SMALL_BODY = 64;
const SMALL_BODY_OF_BYTES = 96;
const FEW_BITS = 64;
/** LLVM unrolls a loop of this many rounds, which lets it carry short values. */
const UNROLLED_ROUNDS = 8;
/** In rounds of a loop. */
const LONG_ITEM = 1024;
const FEWEST_LANES = 4;
/** A transform's rows lie a power of two apart, so the lanes fight over a few ways of the cache: shortTimeFourier. */
const CROWDED_STAGES = 3;

export interface Candidates {
  readonly general: Kernel;
  readonly interior: Kernel | undefined;
  readonly aliases: Aliases;
  readonly target: Target;
  /** Whether rows have at least so many items. Nothing, if the items must run in order. */
  readonly rowsHold: ((items: number) => boolean) | undefined;
  /** Whether each thread gets at least so many items. */
  readonly sharesHold: (items: number) => boolean;
  readonly hasStages: boolean;
}

export interface Arrangement {
  readonly main: Body;
  readonly edge: Body | undefined;
  readonly partitioned: boolean;
  readonly cost: number;
}

/** A body for any number of lanes but one. */
type Laid = Omit<Body, 'width'>;

interface Choice {
  readonly body: Body;
  readonly cost: number;
  readonly scalar: Body;
  readonly scalarCost: number;
  /** With no loop unrolled. */
  readonly plain: Laid;
}

function unrollsAllLoops(body: readonly Statement[], lanes: Lanes): boolean {
  return collect(body, 'loop').every((loop) => loop.rounds <= UNROLLED_ROUNDS && !lanes.leaks(loop));
}

/** Whether all that varies is 16 bits wide at most, from the loads to the stores. */
function runsShort({ root: { body } }: Kernel, lanes: Lanes): boolean {
  const varying = collect(body, 'value').filter((value) => lanes.shapeOf(value) === 'varying');
  const staysShort = ({ op, type }: Value): boolean => op === 'load' || op === 'select' || type === 'bool';
  return (
    varying.some(({ detail }) => detail.isShort) &&
    varying.every((value) => value.detail.isShort || isRenaming(value) || staysShort(value)) &&
    accessesIn(body).every((access) => {
      const shape = lanes.shapeOf(indexOf(access));
      return shape === 0 || (shape === 1 && arrayOf(access).element.bytes <= 2);
    }) &&
    unrollsAllLoops(body, lanes)
  );
}

/** Whether it takes a whole register of bytes to fill the loads and stores, with only integers between them. */
function worksOnBytes({ root: { body } }: Kernel, lanes: Lanes): boolean {
  const varying = collect(body, 'value').filter((value) => lanes.shapeOf(value) === 'varying');
  const isDenseByte = (access: Access): boolean =>
    arrayOf(access).element.bytes === 1 &&
    (lanes.shapeOf(indexOf(access)) === 1 || (access.kind === 'value' && access.detail.fromTable === true));
  return (
    varying.every(({ type }) => !isFloat(type) && bitsOf(type) <= 32) &&
    accessesIn(body).every((access) => lanes.shapeOf(indexOf(access)) === 0 || isDenseByte(access)) &&
    unrollsAllLoops(body, lanes)
  );
}

/** Where lanes leave at different times, more of them idle longer, which pays only while they wait for gathers. */
function takesMostLanes(loop: Loop, lanes: Lanes): boolean {
  const varying = loop.carried.filter((value) => lanes.shapeOf(value) === 'varying');
  const gathers = accessesIn(loop.body).some((access) => lanes.shapeOf(indexOf(access)) === 'varying');
  return varying.reduce((bits, { type }) => bits + bitsOf(type), 0) <= FEW_BITS && (gathers || !lanes.leaks(loop));
}

/** A few long items would leave lanes empty, and threads too. This is how many each thread has, if under `width`. */
function fewItems({ root }: Kernel, { sharesHold }: Candidates, width: number): number {
  if (!collect(root.body, 'loop').some(({ rounds }) => rounds > LONG_ITEM)) return width;
  let items = width;
  while (items > 1 && !sharesHold(items)) items /= 2;
  return items;
}

function widthsFor({ kernel, lanes, isShort }: Laid, { target, rowsHold }: Candidates): number[] {
  const usual = target.vectorBits / 32;
  const loops = collect(kernel.root.body, 'loop');
  const carried = loops.map((loop) => loop.carried.filter((value) => lanes.shapeOf(value) === 'varying').length);
  // A long chain of steps with no loop waits on latency too.
  const doubles = loops.length > 0 ? Math.max(...carried) <= FEW_CARRIED : sizeOf(kernel.root.body) >= LONG_CHAIN;
  const waits = usual === 16 && loops.length > 0 && loops.every((loop) => takesMostLanes(loop, lanes));
  const quadruples =
    sizeOf(kernel.root.body) <= (worksOnBytes(kernel, lanes) ? SMALL_BODY_OF_BYTES : waits ? SMALL_BODY : 0) &&
    collect(kernel.root.body, 'bail').length === 0 &&
    accessesIn(kernel.root.body).every((access) => !arrayOf(access).scope) &&
    rowsHold?.(16 * usual);
  const widest = quadruples
    ? 4 * usual
    : [doubles || isShort ? 2 * usual : usual, usual, FEWEST_LANES].find((width) => rowsHold?.(width));
  return widest === undefined ? [] : widest > MOST_WALKING_LANES ? [widest, MOST_WALKING_LANES] : [widest];
}

/** Merges a kernel's stores, in place. */
function layOut(kernel: Kernel, { target, aliases }: Candidates, lanes = inferLanes(kernel)): Laid {
  mergeStores(kernel, lanes, aliases);
  return { kernel, lanes, target, isShort: runsShort(kernel, lanes), runs: findRuns(kernel, lanes, aliases) };
}

/** The best body for a kernel, and what an item then costs. One lane gains nothing from merged stores, so it is costed first. */
function bestBody(kernel: Kernel, candidates: Candidates): Choice {
  const lanes = inferLanes(kernel);
  const scalar: Body = { kernel, width: 1, lanes: ONE_LANE, target: candidates.target };
  const scalarCost = costOf(kernel.root.body, scalar, { acrossItems: lanes });
  const plain = layOut(kernel, candidates, lanes);
  const widest = widthsFor(plain, candidates);
  const items = widest.length > 0 ? fewItems(kernel, candidates, widest[0]) : 1;
  const widths = [...new Set(widest.map((width) => Math.min(width, Math.max(items, FEWEST_LANES))))];
  const bodies = widths.map((width): Body => ({ ...plain, width }));
  const unrolled = widths.length > 0 && unrollWalks(kernel, lanes);
  if (unrolled) {
    // A row of small elements stays in one line of the cache for long, so there is room for more rows.
    const rows = unrolled.walksSmallElements ? candidates.target.vectorBits / 32 : MOST_WALKING_LANES;
    bodies.push({ ...layOut(unrolled.kernel, candidates), width: Math.min(widths[0], rows) });
  }

  let best: Choice = { body: scalar, cost: scalarCost, scalar, scalarCost, plain };
  for (const body of bodies) {
    const crowding = candidates.hasStages ? CROWDED_STAGES : 1;
    const cost = (crowding * costOf(body.kernel.root.body, body)) / Math.min(body.width, items);
    if (cost < best.cost * LANES_GAIN) best = { ...best, body, cost };
  }
  return best;
}

export function arrange(candidates: Candidates): Arrangement {
  const general = bestBody(candidates.general, candidates);
  const interior = candidates.interior && bestBody(candidates.interior, candidates);
  const { body, scalar } = general;
  if (interior && interior.cost < general.cost * INTERIOR_GAIN)
    return { main: interior.body, edge: scalar, partitioned: true, cost: interior.cost };
  if (body.width === 1) return { main: body, edge: undefined, partitioned: false, cost: general.cost };
  const masked = { ...general.plain, width: Math.min(body.width, candidates.target.vectorBits / 32) };
  return {
    main: body,
    edge: general.scalarCost < LIGHT_ITEM ? scalar : masked,
    partitioned: false,
    cost: general.cost,
  };
}
