// What a bound function holds, which only the inspector shows.

import { connect, post, withObjectId } from './inspector.js';
import { isSafeToInspect } from './properties.js';

interface Remote {
  objectId?: string;
  value?: unknown;
  unserializableValue?: string;
}

const PARTS = ['[[TargetFunction]]', '[[BoundThis]]', '[[BoundArgs]]'];
const known = new WeakMap<object, unknown[]>();

/** `[target, this, ...args]`, or nothing if the function is not bound. */
export function boundPartsOf(fn: object): unknown[] | undefined {
  const connection = known.has(fn) || !isSafeToInspect(fn) ? undefined : connect();
  if (!connection) return known.get(fn);
  const { session, mailbox, mailboxId } = connection;
  withObjectId(connection, fn, (objectId) => {
    const { internalProperties = [] } = post<{ internalProperties?: { name: string; value: Remote }[] }>(
      session,
      'Runtime.getProperties',
      { objectId, ownProperties: true },
    );
    const parts = PARTS.flatMap((part) => internalProperties.find(({ name }) => name === part)?.value ?? []);
    if (parts.length < PARTS.length) return;
    post(session, 'Runtime.callFunctionOn', {
      objectId: mailboxId,
      functionDeclaration: 'function(f,t,a){this.value={f,t,a}}',
      arguments: Object.setPrototypeOf(
        parts.map(({ objectId: id, value, unserializableValue }) => ({ objectId: id, value, unserializableValue })),
        null,
      ) as object,
    });
    const { f, t, a } = mailbox.value as { f: unknown; t: unknown; a: unknown[] };
    known.set(fn, [f, t, ...a]);
  });
  return known.get(fn);
}
