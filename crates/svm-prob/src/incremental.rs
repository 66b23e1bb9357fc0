//! An SVM that follows a changing set of labels.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};

use svm_core::{Dual, Features, Points, Solver, SolverParams};

use crate::pairs::{Machine, Members, Pair, mean_weight_norm, solve_all};
use crate::{ClassBalance, Error, Model, SvmParams};

/// The solver gets one in this many parts of the cache; the rest is for [`Scores`](crate::Scores).
pub(crate) const SOLVER_PARTS: usize = 4;

/// A one-vs-one SVM bound to one feature matrix, which refits only the pairs that a change of
/// labels touches, each from its last solution.
///
/// ```
/// use ndarray::array;
/// use svm_prob::{IncrementalSvm, Scores, SvmParams};
///
/// let pool = array![[0.0], [0.4], [3.0], [3.3], [7.0]];
/// let mut svm = IncrementalSvm::new(pool.view(), SvmParams::default())?;
/// let mut scores = Scores::new(pool.view())?;
///
/// svm.update(&[Some(0), None, Some(1), None, None])?;
/// assert!(scores.refresh(&svm)?[[3, 1]] > 0.9);
/// svm.update(&[Some(0), None, Some(1), None, Some(2)])?;
/// assert_eq!(scores.refresh(&svm)?.ncols(), 3);
/// # Ok::<(), svm_prob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct IncrementalSvm<'a> {
    pub(crate) points: Points<'a>,
    pub(crate) members: Members,
    pub(crate) pairs: BTreeMap<Pair, Fitted<'a>>,
    /// Changes when kernel values do.
    pub(crate) kernel_stamp: Stamp,
    params: SvmParams,
}

#[derive(Clone, Debug)]
pub(crate) struct Fitted<'a> {
    pub machine: Machine,
    /// Changes whenever the pair is refitted.
    pub stamp: Stamp,
    /// Whether the last fit started from an earlier solution.
    is_warm: bool,
    resume: Resume<'a>,
}

/// What a pair's next fit starts from.
#[derive(Clone, Debug, Default)]
struct Resume<'a> {
    dual: Option<Dual>,
    /// The pair's own solver and so its kernel rows, while there is room for every pair to have one.
    solver: Option<Solver<'a>>,
}

/// A mark that no other has, by which [`Scores`](crate::Scores) tell what they have already seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp(u64);

impl Stamp {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl<'a> IncrementalSvm<'a> {
    /// An SVM over `features`, shape `(rows, features)`, with no labels yet.
    pub fn new(features: impl Into<Features<'a>>, params: SvmParams) -> Result<Self, Error> {
        Ok(Self {
            points: params.points(features)?,
            members: Members::default(),
            pairs: BTreeMap::new(),
            kernel_stamp: Stamp::new(),
            params,
        })
    }

    /// Takes every row's class, if it has one, and refits whatever differs from the last call.
    ///
    /// Adding, correcting and withdrawing labels are all the same. After an error nothing has changed.
    pub fn update(&mut self, labels: &[Option<usize>]) -> Result<(), Error> {
        Error::unless_one_each("labels", labels.len(), self.points.features().nrows())?;
        let rows = labels.iter().enumerate();
        self.update_sparse(rows.filter_map(|(row, &class)| Some((row, class?))))
    }

    /// As [`update`](Self::update), from the labelled rows alone, each with its class. Its cost does
    /// not depend on the number of other rows.
    pub fn update_sparse(
        &mut self,
        labels: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result<(), Error> {
        let mut labels = Vec::from_iter(labels);
        labels.sort_unstable();
        let n_rows = self.points.features().nrows();
        if let Some(&(row, _)) = labels.last().filter(|last| last.0 >= n_rows) {
            return Err(svm_core::Error::UnknownRow { row, n_rows }.into());
        }
        if let Some(pair) = labels.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(svm_core::Error::RepeatedRow { row: pair[0].0 }.into());
        }
        let old = std::mem::replace(&mut self.members, Members::new(labels.into_iter())?);
        let changed: Vec<bool> = (0..self.n_classes().max(old.n_classes()))
            .map(|class| old.rows(class) != self.members.rows(class))
            .collect();
        // Balanced costs all follow the number of labels.
        let costs_changed =
            self.params.class_balance == ClassBalance::Balanced && changed.contains(&true);
        self.refit(|pair| costs_changed || pair.iter().any(|&class| changed[class]))
    }

    /// Changes the settings and refits. New costs start warm.
    pub fn set_params(&mut self, params: SvmParams) -> Result<(), Error> {
        let points = params.points(self.points.share_features())?;
        if (params.kernel, &params.feature_weights)
            != (self.params.kernel, &self.params.feature_weights)
        {
            self.points = points;
            self.pairs.clear();
            self.kernel_stamp = Stamp::new();
        }
        if params.solver() != self.params.solver() {
            self.pairs
                .values_mut()
                .for_each(|fitted| fitted.resume.solver = None);
        }
        self.params = params;
        self.refit(|_| true)
    }

    /// Changes `A` alone, which needs no refit.
    pub fn set_slope(&mut self, slope: f64) -> Result<(), Error> {
        svm_core::Error::unless_positive("the slope A", slope)?;
        self.params.slope = slope;
        Ok(())
    }

    /// Solves again, from nothing, each pair that was started warm.
    ///
    /// A warm start ends within the tolerance of the optimum, at a point that depends on the labels
    /// that came before. After this, the SVM is bit for bit that of a new one with the same labels.
    pub fn settle(&mut self) -> Result<(), Error> {
        let mut warm = BTreeSet::new();
        for (&pair, fitted) in self.pairs.iter_mut().filter(|(_, fitted)| fitted.is_warm) {
            fitted.resume.dual = None;
            warm.insert(pair);
        }
        self.refit(|pair| warm.contains(pair))
    }

    fn refit(&mut self, is_due: impl Fn(&Pair) -> bool) -> Result<(), Error> {
        let Self {
            points,
            members,
            pairs,
            params,
            ..
        } = self;
        pairs.retain(|pair, _| pair.iter().all(|&class| !members.rows(class).is_empty()));
        let solving = SolverParams {
            cache_bytes: params.cache_bytes / SOLVER_PARTS,
            ..params.solver()
        };
        let all_pairs = members.pairs();
        let bytes_needed = |&pair: &Pair| Solver::bytes_needed(points, members.size(pair));
        let has_room = all_pairs.iter().map(bytes_needed).sum::<usize>() <= solving.cache_bytes;
        if !has_room {
            pairs
                .values_mut()
                .for_each(|fitted| fitted.resume.solver = None);
        }

        let tasks = all_pairs
            .into_iter()
            .filter(is_due)
            .map(|pair| (pair, pairs.remove(&pair).map(|fitted| fitted.resume)))
            .collect();
        let refit = |shared: &mut Solver<'a>, (pair, resume): (Pair, Option<Resume<'a>>)| {
            let mut resume = resume.unwrap_or_default();
            if has_room && resume.solver.is_none() {
                resume.solver = Some(Solver::new(points, solving)?);
            }
            let solver = resume.solver.as_mut().unwrap_or(shared);
            let is_warm = resume.dual.is_some();
            let dual = resume.dual.get_or_insert_default();
            let report = solver.fit(dual, &members.examples(pair, params))?;
            let machine = Machine::new(pair, dual, report);
            Ok((
                pair,
                Fitted {
                    machine,
                    stamp: Stamp::new(),
                    is_warm,
                    resume,
                },
            ))
        };
        pairs.extend(solve_all(
            points,
            solving,
            tasks,
            |task| members.size(task.0),
            refit,
        )?);
        Ok(())
    }

    /// The current settings.
    pub fn params(&self) -> &SvmParams {
        &self.params
    }

    /// One more than the highest class among the labels.
    pub fn n_classes(&self) -> usize {
        self.members.n_classes()
    }

    /// The number of rows that are a support vector of at least one pair.
    pub fn n_support_vectors(&self) -> usize {
        let mut used = vec![0_u64; self.points.features().nrows().div_ceil(64)];
        for &(row, _) in self.machines().flat_map(|machine| &machine.support) {
            used[row / 64] |= 1 << (row % 64);
        }
        used.iter().map(|bits| bits.count_ones() as usize).sum()
    }

    /// The pairs' mean `‖w‖`, or 0 if there are none. A row on the margin has a logit of about `A`
    /// over this.
    pub fn weight_norm(&self) -> f64 {
        mean_weight_norm(self.machines())
    }

    /// Whether every pair reached the tolerance before the iteration cap.
    pub fn converged(&self) -> bool {
        self.machines().all(|machine| machine.report.converged)
    }

    /// The current model, free of the feature matrix. It needs labels of two classes.
    pub fn model(&self) -> Result<Model, Error> {
        self.members.check_two_classes()?;
        Ok(Model::from_machines(
            &self.points,
            &self.params,
            &self.members,
            self.machines().cloned().collect(),
        )
        .0)
    }

    pub(crate) fn machines(&self) -> impl ExactSizeIterator<Item = &Machine> {
        self.pairs.values().map(|fitted| &fitted.machine)
    }
}
