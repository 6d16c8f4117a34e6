/** The operands on which a recipe must give the running V8's bits. */
export function probesFor(_name: string): number[][] {
  return [];
}
