import { vectorType, type Operand, type Writer } from './writer';

const WIDTHS = [2, 4, 8, 16];

function declare(writer: Writer, type: string): string {
  const name = `opaque.${type.replace(/[<> ]/g, '')}`;
  writer.define(`declare ${type} @${name}(${type}) nounwind readnone speculatable willreturn`);
  return name;
}

/** The attribute that names a scalar call's vector forms, without which the vectoriser leaves its loop alone. */
function vectorForms(writer: Writer, name: string, element: string): string {
  const forms = WIDTHS.map((width) => {
    const type = vectorType(width, element);
    const form = declare(writer, type);
    writer.keep(`${type} (${type})* @${form}`);
    return `_ZGV_LLVM_N${width}v_${name}(${form})`;
  });
  return ` "vector-function-abi-variant"="${forms.join()}"`;
}

/** Gives `x`, but LLVM's passes cannot see that, nor apply a wrong rule to it. The addon takes the call out afterwards. */
export function opaque(writer: Writer, x: Operand, mayWiden = false): Operand {
  const name = declare(writer, x.type);
  return writer.call(`@${name}`, x.type, [x], mayWiden ? vectorForms(writer, name, x.type) : '');
}
