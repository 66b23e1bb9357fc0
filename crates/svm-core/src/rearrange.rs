//! Making one kernel row out of another.

use al_simd::Block;

/// Fills `out` with `values` at `positions`, with `others` between them, and then with zeros.
pub fn interleave(mut others: &[f32], positions: &[usize], values: &[f32], out: &mut [f32]) {
    let mut next = 0;
    for (&position, &value) in positions.iter().zip(values) {
        let (before, after) = others.split_at(position - next);
        out[next..position].copy_from_slice(before);
        out[position] = value;
        (others, next) = (after, position + 1);
    }
    let (rest, padding) = out[next..].split_at_mut(others.len());
    rest.copy_from_slice(others);
    padding.fill(0.0);
}

/// Fills `out` with the values of `row` at `indices`, and then with zeros.
pub fn gather(row: &[f32], indices: &[usize], out: &mut [Block]) {
    let (values, padding) = Block::flatten_mut(out).split_at_mut(indices.len());
    // Four at a time, the loop's own bookkeeping no longer outweighs the loads.
    let ((fours, rest), (index_fours, index_rest)) =
        (values.as_chunks_mut::<4>(), indices.as_chunks::<4>());
    for (values, indices) in fours.iter_mut().zip(index_fours) {
        *values = indices.map(|index| row[index]);
    }
    for (value, &index) in rest.iter_mut().zip(index_rest) {
        *value = row[index];
    }
    padding.fill(0.0);
}
