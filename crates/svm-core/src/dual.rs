//! The dual problem and its current solution.
//!
//! With `β = y α`, the dual of Luo et al.'s eqs. 1-2 is to maximise `Σ y β - ½ βᵀKβ`, where
//! `Σ β = 0` and each `β` lies between 0 and `y C`. Its gradient is `y - Kβ`. At the optimum, no
//! variable that may rise has a larger gradient than one that may fall.

use al_simd::WIDTH;
use ndarray::ArrayView2;

use crate::{Error, Points, check_features};

/// Which of the two classes a row is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    /// `y = -1`.
    Negative = -1,
    /// `y = +1`.
    Positive = 1,
}

impl Sign {
    /// `y`.
    pub fn value(self) -> f64 {
        f64::from(self as i8)
    }
}

/// A labelled row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Example {
    /// Its index in the [`Points`].
    pub row: usize,
    /// Its class.
    pub sign: Sign,
    /// Its `C`, class weight included. A cost of 0 holds the row out: it has no say in the
    /// solution, but stays in the kernel cache, which the folds of a cross-validation can then share.
    pub cost: f64,
}

impl Example {
    /// `y C`, the far end of its `β`'s range.
    pub(crate) fn limit(&self) -> f64 {
        self.cost.abs() * self.sign.value()
    }
}

/// A solution for some examples of one [`Points`], from which the next fit starts.
///
/// The default has no examples.
#[derive(Clone, Debug, Default)]
pub struct Dual {
    /// In ascending order of rows.
    pub(crate) variables: Vec<Variable>,
    /// `Σ |Δβ|` over all updates of the gradients, whose rounding errors grow with it.
    pub(crate) churn: f64,
}

/// One example's part of the solution.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variable {
    pub row: usize,
    /// `y C`. A held-out row keeps its label in the sign of the zero.
    pub limit: f64,
    pub beta: f64,
    pub gradient: f64,
}

impl Variable {
    /// At `β = 0`, with the gradient that it has while all others are too.
    pub fn new(example: &Example) -> Self {
        Self {
            row: example.row,
            limit: example.limit(),
            beta: 0.0,
            gradient: example.sign.value(),
        }
    }

    pub fn stands_for(&self, example: &Example) -> bool {
        (self.row == example.row) & (self.label() == example.sign.value())
    }

    pub fn label(&self) -> f64 {
        1.0_f64.copysign(self.limit)
    }

    pub fn upper(&self) -> f64 {
        if self.limit > 0.0 { self.limit } else { 0.0 }
    }

    pub fn lower(&self) -> f64 {
        if self.limit < 0.0 { self.limit } else { 0.0 }
    }

    pub fn may_rise(&self) -> bool {
        self.beta < self.upper()
    }

    pub fn may_fall(&self) -> bool {
        self.beta > self.lower()
    }

    pub fn is_free(&self) -> bool {
        self.may_rise() & self.may_fall()
    }

    /// `Kβ` at this row: the decision value without the bias.
    pub fn kernel_sum(&self) -> f64 {
        self.label() - self.gradient
    }
}

impl Dual {
    /// The support vectors' rows, ascending, each with its coefficient `y α`.
    pub fn support(&self) -> Vec<(usize, f64)> {
        // Every entry is written, and kept only if the list advances: there is no branch to mispredict.
        let n_support = self.variables.iter().filter(|v| v.beta != 0.0).count();
        let mut support = vec![(0, 0.0); n_support + 1];
        let mut count = 0;
        for variable in &self.variables {
            support[count] = (variable.row, variable.beta);
            count += usize::from(variable.beta != 0.0);
        }
        support.truncate(count);

        support
    }

    /// `b` in the decision function `f(x) = Σ y α k(xᵢ, x) + b`.
    pub fn bias(&self) -> f64 {
        self.survey().bias()
    }

    /// `‖w‖²`, from the gradient, with no kernel evaluation. The margin is `2 / ‖w‖`.
    pub fn squared_weight_norm(&self) -> f64 {
        self.variables
            .iter()
            .map(|v| v.beta * v.kernel_sum())
            .sum::<f64>()
            .max(0.0)
    }

    /// The dual objective `½ ‖w‖² - Σ α`, with LIBSVM's sign: lower is better.
    pub fn objective(&self) -> f64 {
        self.squared_weight_norm() / 2.0 - self.alpha_sum()
    }

    /// The largest violation of the optimality conditions, in units of the decision value.
    pub fn gap(&self) -> f64 {
        self.survey().gap()
    }

    /// The decision value of each row of `features`; above zero means [`Sign::Positive`].
    ///
    /// `points` are those that this solution was fitted on.
    pub fn decisions(&self, points: &Points, features: ArrayView2<f32>) -> Result<Vec<f64>, Error> {
        self.check_rows(points)?;
        check_features(features, points.features().ncols())?;
        let columns = points.space().columns(features.rows());
        let mut sums = vec![[self.bias(); WIDTH]; columns.n_strips()];
        points.add_kernel_sums(&self.support(), &columns, &mut sums);
        let mut decisions = sums.into_flattened();
        decisions.truncate(features.nrows());
        Ok(decisions)
    }

    pub(crate) fn check_rows(&self, points: &Points) -> Result<(), Error> {
        let n_rows = points.features().nrows();
        match self.variables.last() {
            Some(&Variable { row, .. }) if row >= n_rows => Err(Error::UnknownRow { row, n_rows }),
            _ => Ok(()),
        }
    }

    pub(crate) fn alpha_sum(&self) -> f64 {
        self.variables.iter().map(|v| v.beta.abs()).sum()
    }

    pub(crate) fn survey(&self) -> Survey {
        // A table, not branches: which way a variable may move is a coin toss to the predictor.
        const CLOSED: f64 = f64::INFINITY;
        const BY_FREEDOM: [[f64; 3]; 4] = [
            [CLOSED, CLOSED, 0.0],
            [0.0, CLOSED, 0.0],
            [CLOSED, 0.0, 0.0],
            [0.0, 0.0, 1.0],
        ];

        let mut survey = Survey {
            highest: f64::NEG_INFINITY,
            lowest: f64::INFINITY,
            extremes: [0; 2],
            free_sum: 0.0,
            n_free: 0,
        };
        for (position, variable) in self.variables.iter().enumerate() {
            let freedom = usize::from(variable.may_rise()) + 2 * usize::from(variable.may_fall());
            let [rise_barrier, fall_barrier, free] = BY_FREEDOM[freedom];
            let (rising, falling) = (
                variable.gradient - rise_barrier,
                variable.gradient + fall_barrier,
            );
            if rising > survey.highest {
                (survey.highest, survey.extremes[0]) = (rising, position);
            }
            if falling < survey.lowest {
                (survey.lowest, survey.extremes[1]) = (falling, position);
            }
            survey.free_sum += free * variable.gradient;
            survey.n_free += usize::from(freedom == 3);
        }
        survey
    }
}

/// What one pass over the gradients tells.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Survey {
    /// The highest gradient that may rise.
    highest: f64,
    /// The lowest gradient that may fall.
    lowest: f64,
    /// The positions of those two.
    pub extremes: [usize; 2],
    free_sum: f64,
    pub n_free: usize,
}

impl Survey {
    pub fn gap(self) -> f64 {
        (self.highest - self.lowest).max(0.0)
    }

    pub fn bias(self) -> f64 {
        if self.n_free > 0 {
            return self.free_sum / self.n_free as f64;
        }
        // Anything between the extremes is optimal. With one class or none, one or both are missing.
        match (self.highest.is_finite(), self.lowest.is_finite()) {
            (true, true) => self.highest.midpoint(self.lowest),
            (true, false) => self.highest,
            (false, true) => self.lowest,
            (false, false) => 0.0,
        }
    }
}
