//! A learner made from any way of fitting a model.

use std::fmt;
use std::sync::Arc;

use ndarray::Array2;
use rand::RngCore;

use crate::{
    AnyLearner, Error, Features, Labels, Learner, LearnerParams, Model, Pool, Probabilities,
    Result, Rows, Vote,
};

/// A learner that is fitted afresh at every update, by [`LearnerParams::fit_model`].
pub struct Refitted<'a, P> {
    params: P,
    /// Indexed by [`Rows`], as is `scores`.
    features: [Features<'a>; 2],
    scores: [Option<Array2<f32>>; 2],
    model: Option<Model>,
}

/// How to fit a [`Predictor`](crate::Predictor) of your own.
///
/// Among the [`members`](crate::AutoParams::members) of `auto`, it is blended with the committee. As a
/// [`Recipe`](crate::Recipe)'s learner, it has the whole vote.
#[derive(Clone)]
pub struct Member(Arc<FitVote>);

type FitVote = dyn Fn(&Pool, &mut dyn RngCore) -> Result<Option<Vote>> + Send + Sync;

impl<'a, P: LearnerParams> Refitted<'a, P> {
    /// An untrained learner for `pool`, `(rows, features)`, with no held-out rows.
    pub fn new(params: P, pool: impl Into<Features<'a>>) -> Self {
        let pool = pool.into();
        Self::with_held_out(params, pool.clone(), pool.without_rows())
    }

    /// An untrained learner for `pool` that also scores `held_out`, both `(rows, features)`.
    pub fn with_held_out(params: P, pool: Features<'a>, held_out: Features<'a>) -> Self {
        Self {
            params,
            features: [pool, held_out],
            scores: [None, None],
            model: None,
        }
    }

    /// The [`LearnerParams::bind`] of settings that are fitted afresh.
    pub fn bound(params: &P, pool: Features<'a>, held_out: Features<'a>) -> Result<AnyLearner<'a>>
    where
        P: Clone + 'a,
    {
        Ok(Box::new(Self::with_held_out(
            params.clone(),
            pool,
            held_out,
        )))
    }
}

impl<P: LearnerParams> Learner for Refitted<'_, P> {
    fn update(&mut self, labels: &Labels, rng: &mut dyn RngCore) -> Result<()> {
        let pool = Pool::new(self.features[Rows::Pool as usize].view(), labels, &[])?;
        self.model = Some(self.params.fit_model(&pool, rng, &|_| ())?);
        self.scores = [None, None];
        Ok(())
    }

    fn probabilities(&mut self, rows: Rows) -> Result<Probabilities<'_>> {
        let model = self.model.as_ref().ok_or(Error::NoLabels)?;
        let scores = match &mut self.scores[rows as usize] {
            Some(scores) => scores,
            stale => stale.insert(model.probabilities(self.features[rows as usize].view())?),
        };
        Probabilities::new(model.classes(), scores.view())
    }

    fn model(&mut self) -> Result<Model> {
        self.model.clone().ok_or(Error::NoLabels)
    }
}

impl Member {
    /// `fit` learns from a pool's labels, of at least two classes, and may look at its other rows
    /// too. It says what share of the blend it deserves, or abstains by giving `None`.
    pub fn new(
        fit: impl Fn(&Pool, &mut dyn RngCore) -> Result<Option<Vote>> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(fit))
    }

    /// The votes of `members`. If together they ask for more than the whole blend, they divide it.
    pub(crate) fn votes(members: &[Self], pool: &Pool, rng: &mut dyn RngCore) -> Result<Vec<Vote>> {
        if pool.labels().class_counts().len() < 2 {
            return Ok(Vec::new());
        }
        let mut votes = Vec::new();
        for member in members {
            votes.extend(member.0(pool, rng)?);
        }
        if let Some(found) = (votes.iter().map(Vote::share)).find(|x| !(0.0..=1.0).contains(x)) {
            return Err(Error::Share { found });
        }
        let total = votes.iter().map(Vote::share).sum::<f32>().max(1.0);
        let divided = |vote: Vote| {
            let share = vote.share() / total;
            vote.with_share(share)
        };
        Ok(votes.into_iter().map(divided).collect())
    }
}

impl LearnerParams for Member {
    fn bind<'a>(&self, pool: Features<'a>, held_out: Features<'a>) -> Result<AnyLearner<'a>> {
        Refitted::bound(self, pool, held_out)
    }

    fn fit_model(
        &self,
        pool: &Pool,
        rng: &mut dyn RngCore,
        _: &(dyn Fn(f64) + Sync),
    ) -> Result<Model> {
        let vote = Self::votes(std::slice::from_ref(self), pool, rng)?.pop();
        Model::blend(pool, Vec::from_iter(vote.map(|vote| vote.with_share(1.0))))
    }
}

impl fmt::Debug for Member {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Member")
    }
}

impl PartialEq for Member {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
