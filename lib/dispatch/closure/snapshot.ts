// A function's `[[Scopes]]`, as live values. Nothing is retained once the caller drops the snapshot.

import { post, withObjectId, type Connection } from './inspector.js';

export interface Scope {
  /** 'Block', 'Catch', 'Closure', 'Closure (name)', 'With Block', 'Module', 'Script' or 'Global'. */
  readonly description: string;
  /** A copy of the variables, with no prototype. For 'With Block' and 'Global', the real object. */
  readonly object: Readonly<Record<string, unknown>>;
}

/** Zero-based, and shifted by the offsets that the script was compiled with. */
export interface Location {
  readonly scriptId: string;
  readonly lineNumber: number;
  readonly columnNumber: number;
}

export interface Snapshot {
  /** Innermost first, with no prototype. Scopes that have no variables to show are left out. */
  readonly scopes: ArrayLike<Scope>;
  /** Of the parameter list. */
  readonly location: Location;
}

interface Properties {
  internalProperties: { name: string; value: { objectId: string; value: Location } }[];
}

/**
 * Undefined for a function without source. It takes four round trips: each of the first three needs an id from the
 * one before, and without the last the inspector would keep `fn` and all that it captures alive.
 */
export function takeSnapshot(connection: Connection, fn: object): Snapshot | undefined {
  const { session, mailbox, mailboxId } = connection;
  return withObjectId(connection, fn, (objectId) => {
    const { internalProperties } = post<Properties>(session, 'Runtime.getProperties', {
      objectId,
      ownProperties: true,
    });
    const scopesId = internalProperties.find(({ name }) => name === '[[Scopes]]')?.value.objectId;
    const location = internalProperties.find(({ name }) => name === '[[FunctionLocation]]')?.value.value;
    if (scopesId === undefined || location === undefined) return undefined;
    post(session, 'Runtime.callFunctionOn', {
      objectId: mailboxId,
      functionDeclaration: 'function(v){this.value=v}',
      // Some libraries define Array.prototype.toJSON.
      arguments: Object.setPrototypeOf([{ objectId: scopesId }], null) as object,
    });
    return Array.isArray(mailbox.value) ? { scopes: mailbox.value as Scope[], location } : undefined;
  });
}

let showsDeadZones: boolean | undefined;

/** Whether reading a variable in its dead zone from a snapshot throws. On Node 20 it gives `undefined`. */
export function snapshotsShowDeadZones(connection: Connection): boolean {
  if (showsDeadZones === undefined) {
    const variables = takeSnapshot(connection, () => dead)?.scopes[0].object;
    const dead = true;
    try {
      void variables?.dead;
      showsDeadZones = false;
    } catch {
      showsDeadZones = true;
    }
  }
  return showsDeadZones;
}
