/** Why a variable has no value that compiled code may use. */
export class Unreadable {
  readonly #brand = true;

  constructor(
    readonly reason:
      | 'no-inspector'
      /** In its dead zone, or not known to be out of it. */
      | 'uninitialised'
      | 'undeclared'
      /** Looked up through a `with` statement. */
      | 'dynamic-scope'
      /** Reading it could run a getter or a proxy trap. */
      | 'accessor'
      /** The own name of an enclosing function expression, which V8 does not show. */
      | 'function-name',
  ) {}

  /** Unlike `instanceof`, this runs no trap when `value` is a proxy or inherits from one. */
  static is(value: unknown): value is Unreadable {
    return typeof value === 'object' && value !== null && #brand in value;
  }

  static [Symbol.hasInstance](value: unknown): boolean {
    return Unreadable.is(value);
  }
}
