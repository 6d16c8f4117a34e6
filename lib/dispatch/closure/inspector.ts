// The in-process inspector connection. It opens no port, answers synchronously, and does not keep the process alive.

import type { Session } from 'node:inspector';
import { runInThisContext } from 'node:vm';

export interface Connection {
  readonly session: Session;
  /** Both JavaScript and the protocol can reach this object, so live values cross through it. Empty between uses. */
  readonly mailbox: { value: unknown };
  readonly mailboxId: string;
}

/** The realm of Node's own modules, and the inspector's default. Under Jest this file runs in another. */
export const mainGlobal = runInThisContext('this') as object;
const mainObjectPrototype = Object.getPrototypeOf(runInThisContext('({})')) as object;

/** `null` once connecting has failed. */
let connection: Connection | null | undefined;

/** The connection, or undefined where the inspector is denied, not built in, or unsafe to use just now. */
export function connect(): Connection | undefined {
  if (messagesAreTamperedWith()) return undefined;
  if (connection === undefined) {
    // These would become part of every property descriptor, and break the loading of Node's module for good.
    if (['value', 'get', 'set'].some((key) => key in mainObjectPrototype)) return undefined;
    try {
      connection = open();
    } catch {
      connection = null;
    }
  }
  return connection ?? undefined;
}

export function openSession(): Session {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- loading throws in a Node built without it
  const inspector = require('node:inspector') as typeof import('node:inspector');
  const session = new inspector.Session();
  session.connect();
  return session;
}

/** Sends one command and returns its result, or throws its error. */
export function post<Result = void>(session: Session, method: string, params: object = {}): Result {
  let failure: Error | null | undefined;
  let reply: unknown;
  session.post(method, params, (error, result) => {
    failure = error;
    reply = result;
  });
  if (reply === undefined) throw failure ?? new Error(`${method} was not answered`);
  return reply as Result;
}

/** Names `object` for the protocol. The id, and all that are derived from it, last only as long as `action`. */
export function withObjectId<Result>(
  { session, mailbox, mailboxId }: Connection,
  object: object,
  action: (objectId: string) => Result,
): Result {
  const objectGroup = 'abreast';
  try {
    mailbox.value = object;
    const { result } = post<{ result: { objectId: string } }>(session, 'Runtime.callFunctionOn', {
      objectId: mailboxId,
      functionDeclaration: 'function(){return this.value}',
      objectGroup,
    });
    return action(result.objectId);
  } finally {
    mailbox.value = undefined;
    post(session, 'Runtime.releaseObjectGroup', { objectGroup });
  }
}

/** Node builds and reads messages as ordinary objects, so these inherited keys would run user code or garble them. */
function messagesAreTamperedWith(): boolean {
  const inherited = mainObjectPrototype;
  return 'id' in inherited || 'params' in inherited || 'error' in inherited || 'toJSON' in inherited || 'toJSON' in {};
}

function open(): Connection {
  const session = openSession();
  const mailbox = Object.setPrototypeOf({ value: undefined }, null) as Connection['mailbox'];
  // The protocol can name only what a global leads to. No other code runs while this one exists.
  const key = 'abreast mailbox';
  try {
    Object.defineProperty(
      mainGlobal,
      key,
      Object.setPrototypeOf({ value: mailbox, configurable: true }, null) as object,
    );
    const { result } = post<{ result: { objectId: string } }>(session, 'Runtime.evaluate', {
      expression: `this['${key}']`,
    });
    return { session, mailbox, mailboxId: result.objectId };
  } catch (error) {
    session.disconnect();
    throw error;
  } finally {
    Reflect.deleteProperty(mainGlobal, key);
  }
}
