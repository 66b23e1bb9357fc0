//! Dividing rows into folds, and visiting each fold.

use std::cmp::Reverse;

use rand::Rng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

/// The folds of a cross-validation. Each row is held out by one of them, and none is empty.
///
/// Groups are given as a number for each row, and rows with the same number share a fold. To keep
/// copies of a row together, pass [`originals`](crate::originals).
///
/// ```
/// use rand::SeedableRng;
/// use svm_prob::Folds;
///
/// let (classes, patients) = ([0, 1, 0, 1, 0, 1], [7, 7, 8, 8, 9, 9]);
/// let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(0);
/// let folds = Folds::stratified(&classes, &patients, 5, &mut rng);
/// let sizes = folds.map(|fold| Ok::<_, ()>((fold.kept.len(), fold.held_out.len())));
/// assert_eq!(sizes, Ok(vec![(4, 2); 3]));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folds {
    of_rows: Vec<usize>,
    held_out: Vec<Vec<usize>>,
}

/// One fold's division of the rows. Both lists are ascending.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fold<'a> {
    /// The fold's position among all, from 0.
    pub index: usize,
    /// The rows to learn from.
    pub kept: Vec<usize>,
    /// The rows to predict.
    pub held_out: &'a [usize],
}

impl Folds {
    /// The caller's own folds: rows with the same one of `numbers` are held out together.
    pub fn from_numbers(numbers: &[usize]) -> Self {
        let held_out = rows_by_number(numbers);
        let mut of_rows = vec![0; numbers.len()];
        for (fold, rows) in held_out.iter().enumerate() {
            rows.iter().for_each(|&row| of_rows[row] = fold);
        }
        Self { of_rows, held_out }
    }

    /// Up to `n_folds` random folds, among which each class is dealt as evenly as the `groups`
    /// allow. If all rows are one group, there is nothing to hold out but single rows, so those are.
    ///
    /// # Panics
    /// If there are more `groups` than `classes`: each row has one of each.
    pub fn stratified(
        classes: &[usize],
        groups: &[usize],
        n_folds: usize,
        rng: &mut impl Rng,
    ) -> Self {
        let mut groups = rows_by_number(groups);
        if groups.len() < 2 {
            groups = (0..classes.len()).map(|row| vec![row]).collect();
        }
        groups.shuffle(rng);
        // The large groups go first, so that the small ones can even out what they leave.
        groups.sort_by_key(|rows| (Reverse(rows.len()), classes[rows[0]]));

        let by_class = Self::from_numbers(classes);
        let n_folds = n_folds.clamp(1, groups.len().max(1));
        // Each fold's share of each class, and its number of rows.
        let mut loads = vec![(vec![0.0; by_class.n_folds()], 0); n_folds];
        let mut numbers = vec![0; classes.len()];
        for rows in groups {
            let classes = || rows.iter().map(|&row| by_class.of_rows[row]);
            let crowding = |(shares, size): &(Vec<f64>, usize)| {
                (classes().map(|class| shares[class]).sum::<f64>(), *size)
            };
            let folds = loads.iter().map(crowding).enumerate();
            let emptiest = folds.min_by(|a, b| a.1.partial_cmp(&b.1).expect("shares are numbers"));
            let fold = emptiest.expect("there is a fold").0;
            for class in classes() {
                loads[fold].0[class] += 1.0 / by_class.held_out[class].len() as f64;
            }
            loads[fold].1 += rows.len();
            rows.iter().for_each(|&row| numbers[row] = fold);
        }
        Self::from_numbers(&numbers)
    }

    /// Up to `n_folds` folds that take the `groups` in turn, as they first appear. Rows keep their
    /// folds when more are appended, which suits labels that are still coming in.
    pub fn in_turn(groups: &[usize], n_folds: usize) -> Self {
        let mut members = rows_by_number(groups);
        members.sort_by_key(|rows| rows[0]);
        let mut numbers = vec![0; groups.len()];
        for (turn, rows) in members.iter().enumerate() {
            let fold = turn % n_folds.max(1);
            rows.iter().for_each(|&row| numbers[row] = fold);
        }
        Self::from_numbers(&numbers)
    }

    /// The number of folds.
    pub fn n_folds(&self) -> usize {
        self.held_out.len()
    }

    /// The fold that holds out each row.
    pub fn of_rows(&self) -> &[usize] {
        &self.of_rows
    }

    /// The rows that `fold` holds out, ascending.
    pub fn held_out(&self, fold: usize) -> &[usize] {
        &self.held_out[fold]
    }

    /// Calls `visit` for every fold, in parallel, and gives the results in the folds' order.
    pub fn map<T: Send, E: Send>(
        &self,
        visit: impl Fn(Fold) -> Result<T, E> + Sync,
    ) -> Result<Vec<T>, E> {
        let fold = |index: usize| Fold {
            index,
            kept: Vec::from_iter((0..self.of_rows.len()).filter(|&row| self.of_rows[row] != index)),
            held_out: &self.held_out[index],
        };
        let indices = (0..self.n_folds()).into_par_iter();
        indices.map(|index| visit(fold(index))).collect()
    }
}

/// The rows that have each of `numbers`, with the numbers and the rows ascending.
fn rows_by_number(numbers: &[usize]) -> Vec<Vec<usize>> {
    let mut rows: Vec<usize> = (0..numbers.len()).collect();
    rows.sort_by_key(|&row| numbers[row]);
    let alike = rows.chunk_by(|&a, &b| numbers[a] == numbers[b]);
    alike.map(<[_]>::to_vec).collect()
}

/// A fold number below `n_folds` for each row, with each class dealt out evenly.
pub fn stratified_folds(classes: &[usize], n_folds: usize, rng: &mut impl Rng) -> Vec<usize> {
    Folds::stratified(classes, &[], n_folds, rng).of_rows
}

/// About `size` rows, ascending, in the classes' proportions, but with at least `least` of each
/// class that has so many.
pub fn stratified_sample(
    classes: &[usize],
    size: usize,
    least: usize,
    rng: &mut impl Rng,
) -> Vec<usize> {
    if size >= classes.len() {
        return (0..classes.len()).collect();
    }
    let mut sample = Vec::new();
    for mut members in rows_by_number(classes) {
        let share = (members.len() * size).div_ceil(classes.len());
        sample.extend_from_slice(members.partial_shuffle(rng, share.max(least)).0);
    }
    sample.sort_unstable();
    sample
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn single_rows_are_dealt_like_cards() {
        let classes = Vec::from_iter((0..103).map(|row| row * row % 7));
        let mut order = Vec::from_iter(0..103);
        order.shuffle(&mut ChaCha8Rng::seed_from_u64(0));
        order.sort_by_key(|&row| classes[row]);
        let folds = stratified_folds(&classes, 5, &mut ChaCha8Rng::seed_from_u64(0));
        assert!((0..103).all(|turn| folds[order[turn]] == turn % 5));
    }

    #[test]
    fn groups_of_one_class_each_stay_whole_and_spread_their_class() {
        // Twelve groups of unequal sizes, three to a class.
        let groups = Vec::from_iter((0..12).flat_map(|group| vec![group; 1 + group * 5 % 11]));
        let classes = Vec::from_iter(groups.iter().map(|group| group % 4));
        for seed in 0..20 {
            let folds =
                Folds::stratified(&classes, &groups, 5, &mut ChaCha8Rng::seed_from_u64(seed));
            for (a, b) in (0..groups.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                if classes[a] == classes[b] {
                    assert_eq!(folds.of_rows[a] == folds.of_rows[b], groups[a] == groups[b]);
                }
            }
        }
    }

    #[test]
    fn folds_in_turn_stay_as_rows_are_appended() {
        let groups = [9, 4, 9, 7, 1, 4];
        assert_eq!(Folds::in_turn(&groups, 3).of_rows(), [0, 1, 0, 2, 0, 1]);
        assert_eq!(Folds::in_turn(&groups[..4], 3).of_rows(), [0, 1, 0, 2]);
    }
}
