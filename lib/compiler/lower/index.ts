/** Lowers a loop's body to IR, with every call inlined. */
import { accessesIn, arrayOf, collect, writes, type Kernel } from '../ir/ir';
import { pruneUnused } from '../ir/prune';
import { tooLarge, Unsupported } from '../obstacle';
import type { Transfers } from '../transfers';
import type { ArrayShape, Memory, World } from '../world';
import { invoke } from './calls';
import type { Context } from './context';
import { evaluate } from './expressions';
import { Findings, Restart, Wandering } from './findings';
import { Flow } from './flow';
import { Item } from './item';
import { withLibrary } from './library';
import { fromShape } from './shapes';
import { holdStates } from './states';
import { addRoot, holdOwnElements, surveyColumns } from './tables';
import { holdPromoted } from './typed-arrays';
import { only, scalar, type JsValue } from './values';

const MOST_ATTEMPTS = 200;

export interface Lowered {
  readonly kernel: Kernel;
  readonly transfers: Transfers;
  /** Arrays whose elements an item holds in cells. No other array may overlap them. */
  readonly exclusive: readonly ArrayShape[];
  readonly drawsRandom: boolean;
  /** Whether an item may take any time at all. */
  readonly hasLoops: boolean;
  readonly written: readonly Memory[];
  /** Some branch could not be compiled. */
  readonly leavesToV8: boolean;
}

/** What an item holds is stored only if it ends. V8 stores it before a throw too, from loads that may have no other use. */
function keepLoadsBeforeThrows({ root: { body } }: Kernel, firstId: number): void {
  if (!collect(body, 'bail').some(({ cause }) => cause === 'throw')) return;
  for (const value of collect(body, 'value')) {
    if (value.op === 'load' && value.id > firstId && !arrayOf(value).scope && !arrayOf(value).isTemporary)
      Object.assign(value, { detail: { ...value.detail, isKept: true } });
  }
}

function attempt(world: World, findings: Findings): Kernel {
  const flow = new Flow();
  const { builder } = flow;
  const parsed = findings.parse('() => {}');
  const { node } = parsed;
  const item = new Item(flow, world.dimensions);
  const cx: Context = {
    ...{ world, findings, item, flow, builder, parsed, evaluate, invoke },
    ...{
      owner: -1,
      cells: new Map(),
      self: undefined,
      home: undefined,
      construction: undefined,
      targets: [],
      calls: [],
    },
    blamed: { within: { source: 'the body' }, start: 0, end: Infinity },
  };
  surveyColumns(findings, world, false);
  findings.changed = false;
  holdStates(cx, node);
  holdPromoted(cx, node);
  holdOwnElements(cx, node);
  const bodyStart = builder.newId();
  const argument = (shape: World['body']): JsValue =>
    shape.kind === 'opaque' ? only(builder, { kind: 'unknown', obstacle: shape.obstacle }) : fromShape(cx, node, shape);
  const args = [...item.indices.map((index) => scalar(builder, index)), ...world.args.map(argument)];
  invoke(cx, { node, callee: fromShape(cx, node, world.body)[0].is, args });
  item.finish();
  const kernel = builder.finish();
  if (item.held.size > 0) keepLoadsBeforeThrows(kernel, bodyStart);
  return kernel;
}

export function lower(given: World): Lowered {
  const world = withLibrary(given);
  const findings = new Findings(world);
  for (let attempts = 0; attempts < MOST_ATTEMPTS; attempts++) {
    try {
      const kernel = attempt(world, findings);
      if (!findings.changed) surveyColumns(findings, world, true);
      if (findings.changed) continue;
      const { transfers, promoted } = findings;
      const leavesToV8 = collect(kernel.root.body, 'bail').some(({ cause }) => cause === 'opaque');
      return {
        kernel: pruneUnused(kernel),
        hasLoops: collect(kernel.root.body, 'loop').length > 0,
        written: [...new Set(accessesIn(kernel.root.body).filter(writes).map(arrayOf))],
        leavesToV8,
        transfers,
        exclusive: [...promoted.keys()],
        drawsRandom: findings.has('random'),
      };
    } catch (error) {
      if (error instanceof Wandering && !findings.roots.has(error.start.reference)) {
        addRoot(findings, world, error.start);
        findings.forgetStoredObjects();
        continue;
      }
      if (error instanceof Wandering) throw tooLarge('follows links between too many arrays');
      const mayPass = error instanceof Unsupported && findings.changed && !error.isLimit;
      if (!(error instanceof Restart) && !mayPass) throw error;
    }
  }
  throw tooLarge('writes too many different variables and fields');
}
