/** Goes through an object's properties, whose names are all known at compile time. */
import type * as ES from 'estree';
import { known, unsupported, type Context } from './context';
import { readCell } from './locals';
import { readProperty } from './members';
import { ABSENT, isNullish, isScalar, narrowed, where, type JsValue, type Simple } from './values';

/** The enumerable keys of its own that an object may have, in the language's order. */
export function keysOf(cx: Context, node: ES.Node, source: Simple): readonly string[] {
  if (isNullish(source) || isScalar(source)) return [];
  if (source.kind === 'local' && source.form === 'Object' && !source.isVague)
    return Object.keys(Object.fromEntries(source.cells));
  const keys = source.kind === 'object' && source.form === 'Object' && cx.world.keys(source.reference);
  if (keys) return keys;
  throw unsupported(cx, node, 'lists the keys of an object that is large, or in an array', 'name the properties');
}

/** Lowers `use` for each property that is there. */
export function forEachProperty(
  cx: Context,
  node: ES.Node,
  sources: JsValue,
  use: (key: string, read: () => JsValue, cx: Context) => void,
): void {
  const { builder, flow } = cx;
  const isPresent = (is: Simple): boolean => is !== ABSENT;
  flow.split(known(cx, node, sources), (source) => {
    const keys = keysOf(cx, node, source);
    // A property that `use` adds is not visited.
    const present =
      source.kind === 'local' ? keys.map((key) => where(builder, readCell(cx, source, key), isPresent)) : [];
    for (const [k, key] of keys.entries()) {
      const copy = cx.findings.copyOf(node, key);
      const inner = { ...cx, calls: [...cx.calls, { callee: copy, node: copy }] };
      if (source.kind !== 'local') {
        use(key, () => readProperty(cx, node, source, key), inner);
        continue;
      }
      const read = (): JsValue => narrowed(builder, readCell(cx, source, key), isPresent);
      flow.when(present[k], () => use(key, read, inner));
    }
  });
}
