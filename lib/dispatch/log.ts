import { debuglog } from 'node:util';

/** `NODE_DEBUG=abreast` shows each decision. */
export const log = debuglog('abreast');

/** `NODE_DEBUG=abreast-ir` shows the IR after each step of the compiler. */
export const logIr = debuglog('abreast-ir');
