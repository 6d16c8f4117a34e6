/** From the world's answers to values. */
import type * as ES from 'estree';
import type { Captured, Pending, Shape } from '../world';
import { unsupported, type Context } from './context';
import { literal, only, scalar, type JsValue } from './values';

/** Stands in for an answer that is pending, so that lowering can go on and find the other wishes. */
const NOT_YET = { cause: 'has not been read yet', remedy: 'call the loop again' };

export function fromShape(cx: Context, node: ES.Node, shape: Shape | Pending): JsValue {
  const { builder } = cx;
  switch (shape.kind) {
    case 'constant':
      return literal(builder, shape.value);
    case 'number':
      cx.findings.note(`captured ${shape.slot}`);
      return scalar(builder, builder.input(shape.slot));
    case 'bigint':
      return scalar(builder, builder.input(shape.slot, 'bigint', { bits: shape.bits, signed: shape.signed }));
    case 'units':
      return only(builder, {
        kind: 'text',
        array: shape,
        offset: builder.constant(0),
        length: builder.input(shape.lengthSlot),
      });
    case 'binding':
      return cx.item.read(`binding ${shape.id}`);
    case 'opaque':
    case 'pending': {
      const { cause, remedy } = shape.kind === 'opaque' ? shape.obstacle : NOT_YET;
      throw unsupported(cx, node, cause, remedy);
    }
    default: {
      const table = cx.findings.roots.get(shape.reference);
      return only(builder, table?.form === 'Object' ? { kind: 'row', table, value: builder.constant(0) } : shape);
    }
  }
}

/** For an answer that is an object or null. */
export function objectFrom(cx: Context, node: ES.Node, shape: Shape): Captured | null {
  const [{ is }] = fromShape(cx, node, shape);
  if (is.kind === 'row') throw unsupported(cx, node, 'inherits from an object that the loop follows links from');
  if ('reference' in is && cx.findings.roots.has(is.reference))
    throw unsupported(cx, node, 'inherits from an array that the loop indexes');
  return 'reference' in is ? is : null;
}

export function intrinsic(cx: Context, node: ES.Node, name: string): Captured {
  return objectFrom(cx, node, cx.world.intrinsic(name))!;
}
