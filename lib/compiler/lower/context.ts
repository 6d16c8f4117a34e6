import type { Variable } from 'eslint-scope';
import type * as ES from 'estree';
import type { Builder } from '../ir/builder';
import type { Block } from '../ir/ir';
import { quote, Unsupported, type Obstacle, type Place } from '../obstacle';
import type { Captured, Reference, World } from '../world';
import type { Findings } from './findings';
import type { Flow } from './flow';
import type { Item } from './item';
import type { ParsedFunction } from './parse';
import { narrowed, NEVER, partsOf, type Cell, type JsValue, type Simple } from './values';

/** Where `break`, `continue` or `return` may go. */
export interface JumpTarget {
  readonly kind: 'break' | 'continue' | 'return';
  /** Includes null if a statement with no label may use it. */
  readonly labels: readonly (string | null)[];
  readonly block: Block;
  /** How many handlers were in force at the block. */
  readonly handlers: number;
}

/** Everything that lowering knows at one point of one inlined call. */
export interface Context {
  readonly world: World;
  readonly findings: Findings;
  readonly item: Item;
  readonly flow: Flow;
  readonly builder: Builder;
  /** The captured function whose text is being lowered. Its closure holds the free variables. */
  readonly parsed: ParsedFunction;
  readonly owner: Reference;
  readonly cells: ReadonlyMap<Variable, Cell>;
  /** `this`. A captured arrow function has none here, and asks the world. */
  readonly self: Cell | undefined;
  /** The object whose prototype `super` means. */
  readonly home: Captured | undefined;
  /** In a constructor: `new.target`, and what `super(…)` does. */
  readonly construction: { readonly target: Simple; readonly callSuper?: (call: Call) => JsValue } | undefined;
  readonly targets: readonly JumpTarget[];
  /** The functions being inlined, outermost first, and the places that called them. */
  readonly calls: readonly { readonly callee: object; readonly node: ES.Node }[];
  /** The nearest place in the user's own code, while a function of the library is being lowered. */
  readonly blamed: Place | undefined;
  /** The ways back to the top of the recursion, so that the files of this folder need no import cycle. */
  readonly evaluate: (cx: Context, node: ES.Expression) => JsValue;
  readonly invoke: (cx: Context, call: Call) => JsValue;
}

export interface Call {
  readonly node: ES.Node;
  readonly callee: Simple;
  readonly receiver?: Simple;
  readonly args: readonly JsValue[];
  /** The object that the callee was found on. */
  readonly home?: Captured;
  /** `new.target`, if this is a `new`. */
  readonly target?: Simple;
}

export function placeOf(cx: Context, node: ES.Node): Place {
  const [start, end] = node.range!;
  return cx.blamed ?? { within: cx.parsed.within, start, end, owner: cx.owner };
}

const USUAL_REMEDY = 'move it out of the loop';

/** `problem` reads on from a quotation of the node. */
export function obstacleAt(cx: Context, node: ES.Node, problem: string, remedy = USUAL_REMEDY): Obstacle {
  const place = placeOf(cx, node);
  return { cause: `${quote(place)} ${problem}`, remedy, place };
}

export function unsupported(...where: Parameters<typeof obstacleAt>): Unsupported {
  return Unsupported.from(obstacleAt(...where));
}

/** `shown` is a value that V8 puts in its message. */
export function throwAt(cx: Context, node: ES.Node, shown = NEVER): JsValue {
  return cx.flow.throw(placeOf(cx, node), undefined, partsOf(shown));
}

/** The value, with the kinds for which `problemOf` has a word left to V8. */
export function restrict(
  cx: Context,
  node: ES.Node,
  value: JsValue,
  problemOf: (simple: Simple) => string | false,
): JsValue {
  const obstacleOf = (is: Simple): Obstacle | undefined => {
    if (is.kind === 'unknown') return obstacleAt(cx, node, is.obstacle.cause, is.obstacle.remedy);
    const problem = problemOf(is);
    return problem ? obstacleAt(cx, node, problem) : undefined;
  };
  const kept = narrowed(cx.builder, value, (is) => is.kind !== 'unknown' && !problemOf(is));
  const isHopeless = kept.every(({ is }) => is.kind === 'undefined');
  for (const { when, is } of kept === value ? [] : value) {
    const obstacle = obstacleOf(is);
    if (obstacle) cx.flow.leave(isHopeless ? cx.builder.constant(true) : when, obstacle);
  }
  return kept;
}

/** The value, but for the kinds that cannot be looked at. */
export function known(cx: Context, node: ES.Node, value: JsValue): JsValue {
  return restrict(cx, node, value, () => false);
}
