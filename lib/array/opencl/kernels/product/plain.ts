// A product by its definition, with one result after another. It stands in for a kernel whose groups the driver refuses.

import type { ElementType } from '../../../../compiler/element-types'
import type { AccessPattern } from '../../../access/access'
import { accessSource } from '../../access'
import type { Template } from '../../recipe'
import { totalSource } from './totals'

/** The accesses define A_AT, B_AT and WRITE. A plane is one matrix of the result, or of totals over a piece of the depth. */
export const PLAIN_PRODUCT: Template<{ total: ElementType; accesses: AccessPattern[] }> = {
  name: 'plainProduct',
  source: ({ total, accesses }, profile) => `
    ${totalSource(profile, total)}
    ${accesses.map((access) => accessSource(access, profile)).join('')}

    KERNEL plainProduct(uint n, uint run, uint count, uint rows, uint columns, uint depth, uint pieceLength A_INPUTS B_INPUTS INPUTS) {
      EACH_INDEX(i) {
        const uint plane = (uint)i / columns / rows, row = (uint)i / columns % rows, column = (uint)i % columns;
        const uint batch = plane % count, start = plane / count * pieceLength;
        W total = 0;
        for (uint k = start; k < min(start + pieceLength, depth); k++) {
          total = MULTIPLY_ADD(A_AT(batch, row, k), B_AT(batch, column, k), total);
        }
        WRITE(total, plane, row, column);
      }
    }`,
}
