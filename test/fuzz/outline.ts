/**
 * Lists everything that can be seen of some state, by path: values, classes, the order of keys, holes, and which paths
 * lead to one object. It travels as text, as `judge` does.
 */
export function outline(state: object): Map<string, unknown> {
  const facts = new Map<string, unknown>();
  const places = new Map<object, string>();
  function visit(value: unknown, path: string): void {
    if (typeof value !== 'object' || value === null)
      return void facts.set(path, value === undefined ? '(undefined)' : value);
    if (places.has(value)) return void facts.set(path, `the object at ${places.get(value)}`);
    places.set(value, path);
    const holder = value instanceof DataView ? new Uint8Array(value.buffer) : value;
    const isList = Array.isArray(holder) || ArrayBuffer.isView(holder);
    facts.set(
      path,
      `${value.constructor.name} ${isList ? `of ${(holder as unknown[]).length}` : `{ ${Object.keys(holder)} }`}`,
    );
    if (value.constructor.name === 'Sealed')
      for (const key of ['x', 'y']) visit(Reflect.get(value, key), `${path}.${key}`);
    for (const [key, part] of Object.entries(holder)) visit(part, isList ? `${path}[${key}]` : `${path}.${key}`);
  }
  for (const [name, value] of Object.entries(state)) visit(value, name);
  return facts;
}
