import type { Primitives } from '../primitives';

export const HELPERS = {};

export const METHODS = {
  'Array.prototype.push': function (this: Primitives, array: unknown[], ...values: unknown[]): number {
    for (const value of values) this.append(array, value);
    return array.length;
  },
};
