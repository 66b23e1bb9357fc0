//! Leaving out the rows that only repeat others.

use std::collections::BTreeMap;

use ndarray::ArrayView2;

use crate::ClassId;

/// The rows of a training set that are worth learning from, and those that stand in for the rest.
///
/// Of equal rows, the fewest are kept that have their classes in the same proportions: one, if they
/// agree. So a table that is repeated teaches just what it would teach once.
pub(crate) struct Copies {
    /// Ascending.
    pub kept: Vec<usize>,
    /// For each row, the position in `kept` of a row with its features and its class.
    pub stand_ins: Vec<usize>,
}

impl Copies {
    /// `originals` are those of [`svm_prob::originals`].
    pub fn find(originals: &[usize], classes: &[usize]) -> Self {
        let mut rows = Vec::from_iter(0..classes.len());
        rows.sort_by_key(|&row| (originals[row], classes[row]));
        let mut stand_ins = vec![0; rows.len()];
        for equal in rows.chunk_by(|&a, &b| originals[a] == originals[b]) {
            let by_class = || equal.chunk_by(|&a, &b| classes[a] == classes[b]);
            let divisor = by_class().map(<[_]>::len).fold(0, greatest_common_divisor);
            for alike in by_class() {
                let kept = alike[..alike.len() / divisor].iter().cycle();
                (alike.iter().zip(kept)).for_each(|(&row, &kept)| stand_ins[row] = kept);
            }
        }
        let kept = Vec::from_iter((0..rows.len()).filter(|&row| stand_ins[row] == row));
        for row in &mut stand_ins {
            *row = kept.partition_point(|other| other < row);
        }
        Self { kept, stand_ins }
    }
}

/// The rows of `features` that [`Training`](super::Training) learns from when it leaves out copies,
/// ascending. Fit a scaling on these, and copies change nothing at all.
///
/// # Panics
/// If there are more `classes` than rows.
pub fn distinct_rows(features: ArrayView2<f32>, classes: &[ClassId]) -> Vec<usize> {
    let numbers = Vec::from_iter(classes.iter().map(|class| class.0));
    Copies::find(&svm_prob::originals(features), &numbers).kept
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 {
        a
    } else {
        greatest_common_divisor(b, a % b)
    }
}

/// A group for each row, such that rows which share a number in any of `groupings` share a group.
/// A copy goes wherever its original does, and joins no groups: a row that happens to occur in
/// every group would otherwise make them all one.
///
/// # Panics
/// If one of `originals` is no row, which cannot be if they are from [`originals`](crate::originals).
pub fn joint_groups(originals: &[usize], groupings: &[&[usize]]) -> Vec<usize> {
    fn root(parents: &mut [usize], mut row: usize) -> usize {
        while parents[row] != row {
            parents[row] = parents[parents[row]];
            row = parents[row];
        }
        row
    }
    let mut parents = Vec::from_iter(0..originals.len());
    for numbers in groupings {
        let mut firsts = BTreeMap::new();
        for (row, number) in (0..originals.len()).zip(*numbers) {
            let first = *firsts.entry(number).or_insert(row);
            let [a, b] = [first, row].map(|row| root(&mut parents, row));
            parents[a.max(b)] = a.min(b);
        }
    }
    (originals.iter().map(|&row| root(&mut parents, row))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_rows_that_disagree_keep_their_proportions() {
        let copies = Copies::find(&[0, 1, 0, 1, 1, 1, 1, 1], &[5, 0, 5, 0, 1, 0, 0, 1]);
        assert_eq!(copies.kept, [0, 1, 3, 4]);
        assert_eq!(copies.stand_ins, [0, 1, 0, 2, 3, 1, 2, 3]);
    }

    #[test]
    fn groupings_join_but_a_copy_only_follows() {
        let (samples, patients) = ([0, 0, 1, 1, 2, 2], [7, 8, 8, 9, 5, 6]);
        let groups = joint_groups(&[0, 1, 2, 3, 4, 0], &[&samples, &patients]);
        assert_eq!(groups, [0, 0, 0, 0, 4, 0]);
    }
}
