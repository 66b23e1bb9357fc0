//! A page of objects to validate: which they are, and in what order.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::f64::consts::PI;

use al_loop::{ClassId, Prediction, RowId};
use serde::Deserialize;

use super::likeness::{chain, squared_distance};
use super::{Survey, check_size, lowest};
use crate::error::refuse;
use crate::store::{Desk, ObjectId};
use crate::{Project, Question, Result};

/// Which page of unanswered objects to show.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Browse {
    /// Only objects that are predicted as this class, or as a part of it.
    pub class: Option<String>,
    /// Only objects of this sample.
    pub sample: Option<String>,
    /// Which objects come first.
    pub order: Order,
    /// How many objects: at most 1,000, and 500 by default.
    pub size: usize,
    /// The `(id, class)` pairs that were seen and not accepted. Such an object comes back once the
    /// model gives it another class.
    pub passed: Vec<(String, String)>,
    /// Whether to show objects that are with other authors or tabs too.
    pub takes_over: bool,
}

impl Default for Browse {
    fn default() -> Self {
        Self {
            class: None,
            sample: None,
            order: Order::default(),
            size: 500,
            passed: Vec::new(),
            takes_over: false,
        }
    }
}

/// The order in which to go through objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// By falling confidence, so that whole screens are right.
    #[default]
    Surest,
    /// By rising confidence, so that the model's errors come first.
    LeastSure,
    /// By falling area.
    Largest,
    /// The surest object and those most like it, each beside its like.
    Alike,
}

type Page = Vec<(RowId, Prediction)>;

impl Project {
    /// A page of unanswered objects, grouped by the class that `survey` gives them. Correct the wrong
    /// ones by [`answer`](Self::answer), and [`validate`](Self::validate) the rest.
    ///
    /// Other authors are not given the page's objects until this one turns to another page. Open
    /// audit rows are never on it, since they must be answered without a suggestion.
    pub fn browse(&mut self, survey: &Survey, browse: &Browse) -> Result<Vec<Question>> {
        self.refresh()?;
        let (objects, suggestions) = self.browse_at(&self.desk().clone(), survey, browse)?;
        Ok(self.questions(&objects, suggestions))
    }

    pub(crate) fn browse_at(
        &mut self,
        desk: &Desk,
        survey: &Survey,
        browse: &Browse,
    ) -> Result<(Vec<ObjectId>, Vec<Option<Prediction>>)> {
        check_size(browse.size)?;
        let page = self.first(self.wanted(desk, survey, browse)?, browse)?;
        let page = self.grouped(page, browse.order).into_iter();
        let (objects, suggestions): (Vec<_>, _) =
            (page.map(|(row, best)| (self.object(row), Some(best)))).unzip();
        self.show(desk, &objects)?;
        Ok((objects, suggestions))
    }

    pub(crate) fn has_areas(&self) -> bool {
        self.pool().scales().areas_px.iter().any(Option::is_some)
    }

    /// The diameter of a disc with the area of the object in `row`, in micrometres.
    pub(crate) fn diameter_um(&self, row: RowId) -> Option<f64> {
        let area_px = self.pool().scales().areas_px[row.0]?;
        Some(2.0 * (area_px / PI).sqrt() * self.pixel_um(row)?)
    }

    /// All the objects that the page is to be taken from.
    fn wanted(&self, desk: &Desk, survey: &Survey, browse: &Browse) -> Result<Page> {
        let (state, classes, tree) = (self.state(), &self.state().classes, self.tree());
        let within = browse.class.as_deref().map(|name| self.class_called(name));
        let within = within.transpose()?;
        let passed = browse.passed.iter().map(|(id, class)| (&**id, &**class));
        let passed: HashSet<_> = passed.collect();
        let rows = self.candidates(desk, browse.sample.as_deref(), browse.takes_over)?;
        let mut wanted = self.predicted(survey, rows)?;
        wanted.retain(|&(row, Prediction { class, .. })| {
            within.is_none_or(|wider| tree.is_within(class, wider))
                && !passed.contains(&(state.id(self.object(row)), classes.last_name(class)))
        });
        Ok(wanted)
    }

    /// The first of the `wanted` objects, in order.
    fn first(&self, wanted: Page, browse: &Browse) -> Result<Page> {
        let pool = self.pool();
        if browse.order == Order::Largest && !self.has_areas() {
            refuse!("the pool does not give its objects' sizes");
        }
        let (features, areas) = (pool.scaled().1, &pool.scales().areas_px);
        let surest = (wanted.iter()).max_by(|a, b| a.1.confidence.total_cmp(&b.1.confidence));
        let surest = features.row(surest.map_or(0, |(row, _)| row.0));
        let key = |&(row, best): &(RowId, Prediction)| match browse.order {
            Order::Surest => -f64::from(best.confidence),
            Order::LeastSure => f64::from(best.confidence),
            Order::Largest => {
                -(self.diameter_um(row).or(areas[row.0].map(f64::sqrt))).unwrap_or(0.0)
            }
            Order::Alike => f64::from(squared_distance(features.row(row.0), surest)),
        };
        Ok(lowest(wanted.iter().map(|it| (key(it), *it)), browse.size))
    }

    /// `page` by class, the largest group first.
    fn grouped(&self, page: Page, order: Order) -> Page {
        let mut groups = BTreeMap::<ClassId, Page>::new();
        for (row, best) in page {
            groups.entry(best.class).or_default().push((row, best));
        }
        let mut groups = Vec::from_iter(groups.into_values());
        groups.sort_by_key(|group| Reverse(group.len()));
        if order == Order::Alike {
            let features = self.pool().scaled().1;
            (groups.iter_mut()).for_each(|group| chain(group, features, |&(row, _)| row));
        }
        groups.concat()
    }
}
