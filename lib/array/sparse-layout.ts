// How a sparse matrix lies in memory, and how the work of its product is divided.
//
// The entries of row r are those of `columns` and `values` from `starts[r]` up to `starts[r + 1]`. Both arrays may go on
// beyond the last row's entries. A product takes one step for each entry and one for the end of each row, in their order.
// Cutting those steps into equal stretches gives every worker the same work, however uneven the rows are. `milestones[k]`
// is the number of rows that have ended before stretch k, and the other steps before it are entries.

/** The steps in a stretch. */
export const STRETCH = 256
