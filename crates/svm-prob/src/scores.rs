//! Class probabilities of a fixed set of rows, kept up to date as an SVM learns.

use std::cmp::Ordering;

use al_simd::{Block, Columns, Sums, TASK_COST, Term, WIDTH, add_weighted_blocks};
use ndarray::{Array2, ArrayView2, Axis, ShapeBuilder};
use rayon::prelude::*;
use svm_core::{Features, check_features};

use crate::coupling::{self, Coupler};
use crate::incremental::{SOLVER_PARTS, Stamp};
use crate::pairs::Pair;
use crate::row_slots::{Plan, RowSlots};
use crate::{Error, IncrementalSvm};

/// Beyond this much memory for the pairs' decision values, they are computed anew each time.
/// It is not a setting, because it decides the order of sums, and so the last bits of a result.
const MAX_SUM_BYTES: usize = 256 << 20;

/// Refreshes after which decision values are summed from zero, before rounding can add up.
const REBUILD_PERIOD: usize = 2000;

/// Stored kernel values go mostly to rows whose coefficients still move, and those are fewer than this.
const MAX_SLOTS: usize = 4096;

/// The probabilities of some rows, such as a pool or a test set, under an [`IncrementalSvm`].
///
/// A refresh costs in proportion to the coefficients that changed. Kernel values are stored within
/// the three quarters of the SVM's `cache_bytes` that its solver leaves.
#[derive(Clone, Debug)]
pub struct Scores<'a> {
    features: Features<'a>,
    probabilities: Array2<f32>,
    /// The kernel that `columns`, `slots` and the strips' values belong to.
    kernel_stamp: Option<Stamp>,
    columns: Columns,
    slots: RowSlots,
    strips: Vec<Strip>,
    /// The coefficients that the strips' sums hold.
    applied: Vec<Applied>,
    /// The slope that `probabilities` holds.
    slope: f64,
    n_refreshes: usize,
    cache_share: f64,
}

/// What is kept for [`WIDTH`] rows.
#[derive(Clone, Debug, Default)]
struct Strip {
    /// Each pair's decision values, without the bias.
    sums: Vec<Sums>,
    /// Kernel values, by slot.
    kernel: Vec<Block>,
}

#[derive(Clone, Debug)]
struct Applied {
    pair: Pair,
    stamp: Option<Stamp>,
    support: Vec<(usize, f64)>,
}

impl<'a> Scores<'a> {
    /// Scores for `features`, shape `(rows, features)`. Nothing is computed before the first refresh.
    pub fn new(features: impl Into<Features<'a>>) -> Result<Self, Error> {
        let features = features.into();
        let (n_rows, n_features) = features.view().dim();
        check_features(features.view(), n_features)?;
        Ok(Self {
            features,
            probabilities: Array2::zeros((n_rows, 0)),
            kernel_stamp: None,
            columns: Columns::default(),
            slots: RowSlots::default(),
            strips: Vec::new(),
            applied: Vec::new(),
            slope: 0.0,
            n_refreshes: 0,
            cache_share: 1.0,
        })
    }

    /// Takes only `share` of the cache, from 0 to 1, so that several scores of one SVM fit into it.
    #[must_use]
    pub fn with_cache_share(self, share: f64) -> Self {
        Self {
            cache_share: share.clamp(0.0, 1.0),
            ..self
        }
    }

    /// The probabilities as of the last refresh, shape `(rows, classes)`.
    pub fn probabilities(&self) -> ArrayView2<'_, f32> {
        self.probabilities.view()
    }

    /// Catches up with `svm`, and returns the probabilities, shape `(rows, svm.n_classes())`.
    ///
    /// Each class is contiguous in memory, which suits passes over all rows.
    /// With labels of one class, that class has probability 1. If nothing changed, this is free.
    pub fn refresh(&mut self, svm: &IncrementalSvm) -> Result<ArrayView2<'_, f32>, Error> {
        if self.kernel_stamp != Some(svm.kernel_stamp) {
            self.adopt_kernel(svm)?;
        }
        let shape = (self.features.view().nrows(), svm.n_classes());
        let stamps = svm.pairs.values().map(|fitted| Some(fitted.stamp));
        let current = stamps.eq(self.applied.iter().map(|applied| applied.stamp))
            && self.slope == svm.params().slope;
        if self.probabilities.dim() != shape {
            self.probabilities = Array2::zeros(shape.f());
        } else if current {
            return Ok(self.probabilities.view());
        }
        if !self.probabilities.is_empty() {
            self.recompute(svm);
        }
        Ok(self.probabilities.view())
    }

    fn adopt_kernel(&mut self, svm: &IncrementalSvm) -> Result<(), Error> {
        let (n_training_rows, expected) = svm.points.features().dim();
        if self.features.view().ncols() != expected {
            return Err(svm_core::Error::FeatureCount {
                found: self.features.view().ncols(),
                expected,
            }
            .into());
        }
        self.columns
            .pack(svm.points.space(), self.features.view().rows());
        self.slots = RowSlots::new(n_training_rows);
        self.strips
            .resize_with(self.columns.n_strips(), Strip::default);
        self.strips
            .iter_mut()
            .for_each(|strip| strip.kernel.clear());
        self.applied.clear();
        self.kernel_stamp = Some(svm.kernel_stamp);
        Ok(())
    }

    fn recompute(&mut self, svm: &IncrementalSvm) {
        let sum_bytes = self.strips.len() * svm.pairs.len() * size_of::<Sums>();
        let keep_sums = sum_bytes <= MAX_SUM_BYTES;
        self.n_refreshes += 1;
        let from_zero = !keep_sums
            || self.n_refreshes.is_multiple_of(REBUILD_PERIOD)
            || !svm
                .pairs
                .keys()
                .eq(self.applied.iter().map(|applied| &applied.pair));
        if from_zero {
            self.applied = svm
                .pairs
                .keys()
                .map(|&pair| Applied {
                    pair,
                    stamp: None,
                    support: Vec::new(),
                })
                .collect();
        }
        self.slope = svm.params().slope;

        let budget = svm.params().cache_bytes / SOLVER_PARTS * (SOLVER_PARTS - 1);
        let spare_bytes = ((budget as f64 * self.cache_share) as usize)
            .saturating_sub(if keep_sums { sum_bytes } else { 0 });
        let capacity = (spare_bytes / (self.strips.len() * size_of::<Block>())).min(MAX_SLOTS);
        let (plan, updates) = self.plan_updates(svm, capacity);
        let queries = svm.points.queries(plan.fresh.iter().copied());
        let coupler = Coupler::new(
            svm.params().coupling,
            svm.machines(),
            svm.members.present(),
            svm.n_classes(),
        );

        let n_terms: usize = updates.iter().map(|(_, terms)| terms.len()).sum();
        let strip_cost = WIDTH
            * (queries.len() * queries.cost()
                + 4 * n_terms
                + 30 * svm.n_classes()
                + 30 * svm.pairs.len());
        let Self {
            columns,
            strips,
            probabilities,
            slope,
            ..
        } = self;
        let outs: Vec<_> = probabilities.axis_chunks_iter_mut(Axis(0), WIDTH).collect();
        strips
            .par_iter_mut()
            .zip(outs)
            .enumerate()
            .with_min_len(TASK_COST / strip_cost)
            .for_each_init(Scratch::default, |scratch, (index, (strip, mut out))| {
                al_simd::checkpoint();
                let sums = if keep_sums {
                    &mut strip.sums
                } else {
                    &mut scratch.sums
                };
                if from_zero {
                    sums.clear();
                    sums.resize(coupler.n_pairs(), [0.0; WIDTH]);
                }
                queries.evaluate_on_strip(columns, index, &mut scratch.fresh);
                for (pair, terms) in &updates {
                    add_weighted_blocks(&strip.kernel, &scratch.fresh, terms, &mut sums[*pair]);
                }
                let classes = coupler.probabilities(sums, *slope, &mut scratch.coupler);
                for (column, class) in out.columns_mut().into_iter().zip(classes) {
                    let column = column.into_slice().expect("each class is contiguous");
                    column.copy_from_slice(&class.0[..column.len()]);
                }
                strip.store(&scratch.fresh, &plan.destinations, capacity);
            });
    }

    /// For each pair that changed, its position and the terms that bring its sums up to date.
    fn plan_updates(
        &mut self,
        svm: &IncrementalSvm,
        capacity: usize,
    ) -> (Plan, Vec<(usize, Vec<Term>)>) {
        let mut updates = Vec::new();
        for (position, (applied, fitted)) in
            self.applied.iter_mut().zip(svm.pairs.values()).enumerate()
        {
            if applied.stamp.replace(fitted.stamp) != Some(fitted.stamp) {
                updates.push((
                    position,
                    differences(&applied.support, &fitted.machine.support),
                ));
                applied.support.clone_from(&fitted.machine.support);
            }
        }
        let mut plan = self.slots.plan(
            updates
                .iter()
                .flat_map(|(_, terms)| terms)
                .map(|term| term.index as usize),
        );
        for term in updates.iter_mut().flat_map(|(_, terms)| terms) {
            term.index = self.slots.index(term.index as usize);
        }
        self.slots.admit(&mut plan, capacity);
        (plan, updates)
    }
}

impl Strip {
    fn store(&mut self, blocks: &[Block], slots: &[usize], capacity: usize) {
        for (&block, &slot) in blocks.iter().zip(slots) {
            if slot < self.kernel.len() {
                self.kernel[slot] = block;
            } else {
                // Reserved memory costs nothing until it is written; growing would copy and overshoot.
                self.kernel.reserve_exact(capacity - slot);
                self.kernel.push(block);
            }
        }
    }
}

#[derive(Default)]
struct Scratch {
    fresh: Vec<Block>,
    sums: Vec<Sums>,
    coupler: coupling::Scratch,
}

/// `new - old` by training row, without zeros. Both are in ascending order of rows.
fn differences(mut old: &[(usize, f64)], mut new: &[(usize, f64)]) -> Vec<Term> {
    const END: (usize, f64) = (usize::MAX, 0.0);
    let mut terms = Vec::new();
    while !(old.is_empty() && new.is_empty()) {
        let (before, after) = (*old.first().unwrap_or(&END), *new.first().unwrap_or(&END));
        let (row, change) = match before.0.cmp(&after.0) {
            Ordering::Less => (before.0, -before.1),
            Ordering::Equal => (after.0, after.1 - before.1),
            Ordering::Greater => after,
        };
        old = &old[usize::from(before.0 == row)..];
        new = &new[usize::from(after.0 == row)..];
        if change != 0.0 {
            terms.push(Term {
                index: row as u32,
                weight: change as f32,
            });
        }
    }
    terms
}
