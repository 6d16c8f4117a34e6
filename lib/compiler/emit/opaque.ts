import type { Operand, Writer } from './writer';

/** Gives `x`, but LLVM's passes cannot see that, nor apply a wrong rule to it. The addon takes the call out afterwards. */
export function opaque(writer: Writer, x: Operand): Operand {
  const name = `@"opaque.${x.type}"`;
  writer.define(`declare ${x.type} ${name}(${x.type}) nounwind readnone speculatable willreturn`);
  return writer.call(name, x.type, [x]);
}
