import type { Variable } from 'eslint-scope';
import type * as ES from 'estree';
import type { Builder } from '../ir/builder';
import type { Block } from '../ir/ir';
import { quote, Unsupported, type Place } from '../obstacle';
import type { Reference, World } from '../world';
import type { Cell, Flow } from './flow';
import type { ParsedFunction } from './parse';
import { NEVER, partsOf, type JsValue, type Simple } from './values';

/** Where `break` and `continue` may go. */
export interface JumpTarget {
  readonly kind: 'break' | 'continue';
  /** Includes null if a statement with no label may use it. */
  readonly labels: readonly (string | null)[];
  readonly block: Block;
}

/** Everything that lowering knows at one point of one inlined call. */
export interface Context {
  readonly world: World;
  readonly flow: Flow;
  readonly builder: Builder;
  /** The captured function whose text is being lowered. Its closure holds the free variables. */
  readonly parsed: ParsedFunction;
  readonly owner: Reference;
  readonly cells: ReadonlyMap<Variable, Cell>;
  /** `this`, where the call says what it is. */
  readonly receiver: Simple | undefined;
  readonly targets: readonly JumpTarget[];
  readonly exit: Block;
  /** The functions being inlined, outermost first. */
  readonly calls: readonly object[];
  /** The two ways back to the top of the recursion, so that the files of this folder need no import cycle. */
  readonly evaluate: (cx: Context, node: ES.Expression) => JsValue;
  readonly invoke: (cx: Context, call: Call) => JsValue;
}

export interface Call {
  readonly node: ES.Node;
  readonly callee: Simple;
  readonly receiver: Simple | undefined;
  readonly args: readonly JsValue[];
}

export function placeOf(cx: Context, node: ES.Node): Place {
  const [start, end] = node.range!;
  return { source: cx.parsed.source, start, end };
}

const USUAL_REMEDY = 'keep the body to numbers, BigInts, typed arrays and functions of them';

/** `problem` reads on from a quotation of the node. */
export function unsupported(cx: Context, node: ES.Node, problem: string, remedy = USUAL_REMEDY): Unsupported {
  return new Unsupported(`${quote(placeOf(cx, node))} ${problem}`, remedy);
}

/** `shown` is a value that V8 puts in its message. */
export function throwAt(cx: Context, node: ES.Node, shown = NEVER): JsValue {
  return cx.flow.throw(placeOf(cx, node), undefined, partsOf(shown));
}
