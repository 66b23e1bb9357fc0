//! A fitted model, and prediction.

use al_simd::{Block, Columns, Expansion, Space, Sums, TASK_COST, Term, WIDTH, argmax, checkpoint};
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use svm_core::{Kernel, Points, check_features};

use crate::coupling::{self, Coupler};
use crate::pairs::{Machine, Members, mean_weight_norm};
use crate::stored::{Stored, VERSION};
use crate::{Error, SvmParams};

/// A one-vs-one SVM that gives class probabilities. It serialises with serde, under a format version.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Stored")]
pub struct Model {
    stored: Stored,
    space: Space,
    expansion: Expansion,
    coupler: Coupler,
}

impl Model {
    /// Keeps each support vector once, for all the pairs that use it, and gives their rows too.
    pub(crate) fn from_machines(
        points: &Points,
        params: &SvmParams,
        members: &Members,
        mut machines: Vec<Machine>,
    ) -> (Self, Vec<usize>) {
        let rows = index_support(members, points.features().nrows(), &mut machines);
        if let Some(unfinished) = machines.iter().find(|machine| !machine.report.converged) {
            tracing::debug!(
                gap = unfinished.report.gap,
                "the SVM stopped short of its tolerance"
            );
        }
        let model = Self::from_valid(Stored {
            version: VERSION,
            kernel: params.kernel,
            c: params.c,
            slope: params.slope,
            coupling: params.coupling,
            centre: points.space().centre().to_vec(),
            feature_weights: params.feature_weights.clone(),
            support_vectors: points.features().select(Axis(0), &rows),
            machines,
        });
        (model, rows)
    }

    pub(crate) fn from_valid(stored: Stored) -> Self {
        let space = Space::centred_on(stored.kernel, stored.centre.clone())
            .weighted(&stored.feature_weights);
        let expansion = Expansion::new(
            space.queries(stored.support_vectors.rows()),
            stored.machines.iter().map(terms),
        );
        let present = stored.machines.iter().flat_map(|machine| machine.classes);
        let coupler = Coupler::new(
            stored.coupling,
            stored.machines.iter(),
            present,
            stored.n_classes(),
        );
        Self {
            stored,
            space,
            expansion,
            coupler,
        }
    }

    /// Class probabilities, shape `(rows, classes)`.
    pub fn probabilities(&self, features: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        self.map_sums(features, self.n_classes(), |sums, scratch, out| {
            let classes = self.couple(sums, scratch);
            for (lane, row) in (0..WIDTH).zip(out.chunks_exact_mut(classes.len())) {
                for (probability, class) in row.iter_mut().zip(classes) {
                    *probability = class.0[lane];
                }
            }
        })
    }

    /// The decision value `f` of each of [`Model::pairs`], shape `(rows, pairs)`. Above zero speaks
    /// for the pair's first class, and the margins lie at 1 and -1.
    pub fn decision_values(&self, features: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        let machines = &self.stored.machines;
        self.map_sums(features, machines.len(), |sums, _: &mut (), out| {
            for (lane, row) in (0..WIDTH).zip(out.chunks_exact_mut(machines.len())) {
                for ((value, sums), machine) in row.iter_mut().zip(sums).zip(machines) {
                    *value = (sums[lane] + machine.bias) as f32;
                }
            }
        })
    }

    /// Every two classes of the training set, the lower first, in ascending order.
    pub fn pairs(&self) -> impl ExactSizeIterator<Item = [usize; 2]> {
        self.stored.machines.iter().map(|machine| machine.classes)
    }

    pub(crate) fn machines(&self) -> &[Machine] {
        &self.stored.machines
    }

    pub(crate) fn support_features(&self) -> ArrayView2<'_, f32> {
        self.stored.support_vectors.view()
    }

    pub(crate) fn centre(&self) -> &[f32] {
        &self.stored.centre
    }

    /// A block of probabilities for each class, from the pairs' kernel sums.
    pub(crate) fn couple<'a>(
        &self,
        sums: &[Sums],
        scratch: &'a mut coupling::Scratch,
    ) -> &'a [Block] {
        self.coupler.probabilities(sums, self.slope(), scratch)
    }

    /// Vector operations that predicting `n_rows` takes, roughly.
    pub fn cost(&self, n_rows: usize) -> usize {
        (n_rows.next_multiple_of(WIDTH)).saturating_mul(self.expansion.cost())
    }

    /// A matrix of `n_columns`, of which `write` fills [`WIDTH`] rows at a time from their pairs'
    /// kernel sums, with working space of its own.
    pub(crate) fn map_sums<T: Clone + Default + Send, S: Default>(
        &self,
        features: ArrayView2<f32>,
        n_columns: usize,
        write: impl Fn(&[Sums], &mut S, &mut [T]) + Sync,
    ) -> Result<Array2<T>, Error> {
        check_features(features, self.n_features())?;
        let mut values = Array2::from_elem((features.nrows(), n_columns), T::default());
        let out = values.as_slice_mut().expect("a new array is contiguous");
        out.par_chunks_mut(WIDTH * n_columns)
            .enumerate()
            .with_min_len(TASK_COST / (WIDTH * self.expansion.cost()).max(1))
            .for_each_init(Scratch::default, |scratch, (strip, out)| {
                checkpoint();
                let rows = (strip * WIDTH..features.nrows())
                    .take(WIDTH)
                    .map(|row| features.row(row));
                scratch.columns.pack(&self.space, rows);
                scratch.sums.clear();
                scratch.sums.resize(self.coupler.n_pairs(), [0.0; WIDTH]);
                self.expansion
                    .add_to(&scratch.columns, 0, &mut scratch.sums, &mut scratch.kernel);
                write(&scratch.sums, &mut scratch.writer, out);
            });
        Ok(values)
    }

    /// Each row's most probable class; the lowest of equals.
    pub fn predict(&self, features: ArrayView2<f32>) -> Result<Vec<usize>, Error> {
        let probabilities = self.probabilities(features)?;
        Ok(probabilities
            .rows()
            .into_iter()
            .map(|row| argmax(row.iter().copied()))
            .collect())
    }

    /// The number of features that rows must have.
    pub fn n_features(&self) -> usize {
        self.stored.centre.len()
    }

    /// One more than the highest class in the training set.
    pub fn n_classes(&self) -> usize {
        self.stored.n_classes()
    }

    /// The number of training rows that are a support vector of at least one pair.
    pub fn n_support_vectors(&self) -> usize {
        self.stored.support_vectors.nrows()
    }

    /// Those rows, `(support vectors, features)`.
    pub fn support_vectors(&self) -> ArrayView2<'_, f32> {
        self.stored.support_vectors.view()
    }

    /// The kernel.
    pub fn kernel(&self) -> Kernel {
        self.stored.kernel
    }

    /// The `C` that it was fitted with.
    pub fn c(&self) -> f64 {
        self.stored.c
    }

    /// `A` of eq. 6.
    pub fn slope(&self) -> f64 {
        self.stored.slope
    }

    /// The pairs' mean `‖w‖`. A row on the margin has a logit of about `A` over this.
    pub fn weight_norm(&self) -> f64 {
        mean_weight_norm(self.stored.machines.iter())
    }

    /// The dual objective `½ ‖w‖² - Σ α`, summed over the pairs. Lower is better.
    pub fn dual_objective(&self) -> f64 {
        self.stored.machines.iter().map(Machine::objective).sum()
    }

    /// Whether every pair reached the tolerance before the iteration cap.
    pub fn converged(&self) -> bool {
        self.stored
            .machines
            .iter()
            .all(|machine| machine.report.converged)
    }
}

impl Serialize for Model {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.stored.serialize(serializer)
    }
}

#[derive(Default)]
struct Scratch<S> {
    columns: Columns,
    sums: Vec<Sums>,
    kernel: Vec<Block>,
    writer: S,
}

/// Lists the rows that any of `machines` rests on, and makes the machines index that list.
///
/// The list goes class by class, so that each stretch of it concerns few pairs.
pub(crate) fn index_support(
    members: &Members,
    n_rows: usize,
    machines: &mut [Machine],
) -> Vec<usize> {
    const UNUSED: usize = usize::MAX;
    let mut index_of_row = vec![UNUSED; n_rows];
    for &(row, _) in machines.iter().flat_map(|machine| &machine.support) {
        index_of_row[row] = 0;
    }
    let by_class = members
        .present()
        .flat_map(|class| members.rows(class))
        .copied();
    let rows: Vec<usize> = by_class
        .filter(|&row| index_of_row[row] != UNUSED)
        .collect();
    for (index, &row) in rows.iter().enumerate() {
        index_of_row[row] = index;
    }
    machines
        .par_iter_mut()
        .with_min_len(64)
        .for_each(|machine| {
            // The positive class is the lower one, so its rows come first in the list.
            let mut support = Vec::with_capacity(machine.support.len());
            for positive in [true, false] {
                let side = machine
                    .support
                    .iter()
                    .filter(|(_, beta)| (*beta > 0.0) == positive);
                support.extend(side.map(|&(row, beta)| (index_of_row[row], beta)));
            }
            machine.support = support;
        });
    rows
}

/// A machine's coefficients, once [`index_support`] has numbered them.
pub(crate) fn terms(machine: &Machine) -> impl Iterator<Item = Term> {
    machine.support.iter().map(|&(index, beta)| Term {
        index: index as u32,
        weight: beta as f32,
    })
}
