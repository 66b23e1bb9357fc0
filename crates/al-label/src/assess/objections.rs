//! Which labels are likeliest to be mistakes.

use al_loop::ClassId;

use super::evidence::Observation;
use super::folds::CrossFit;
use crate::taxonomy::Tree;

/// Chosen labels lie between classes, so the model disagrees with a third of the right ones. It
/// objects only where it gives the label less than this probability.
const MAX_SUPPORT: f32 = 0.15;
/// Objections stop at this share of the labels, or at `FEWEST_KEPT`. Further down, hardly one in a
/// hundred is a mistake.
const MAX_SHARE: f64 = 0.1;
const FEWEST_KEPT: usize = 5;
/// A class with this many labels or fewer may be unknown to the model that scores them.
const TINY_CLASS: usize = 2;

/// A label that may be wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Objection {
    /// The label's index among the observations.
    pub observation: usize,
    pub given: ClassId,
    /// The class that it may be instead.
    pub predicted: ClassId,
    /// Its place among the objections, from 0.
    pub rank: usize,
}

/// The labels of mistyped `classes`, then those that have the least held-out probability.
///
/// If a slip is as likely to give one class as another, that is the order of the posterior odds.
pub(super) fn objections(
    observations: &[Observation],
    classes: &[(ClassId, &str)],
    tree: &Tree,
    fit: &CrossFit,
) -> Vec<Objection> {
    let labels =
        || (observations.iter().enumerate()).filter_map(|(at, seen)| Some((at, seen.class?)));
    let mut sizes = vec![0; fit.probabilities.ncols()];
    labels().for_each(|(_, class)| sizes[class.0] += 1);
    let mut meant = vec![None; sizes.len()];
    for &(class, name) in classes {
        if (1..=TINY_CLASS).contains(&sizes[class.0]) {
            let larger = classes.iter().filter(|it| sizes[it.0.0] > sizes[class.0]);
            let near = larger.filter(|(_, other)| is_slip_for(name, other));
            meant[class.0] = near.map(|it| it.0).max_by_key(|other| sizes[other.0]);
        }
    }

    // A class is no mistake for one of its own children.
    let support = |at: usize, given: ClassId| -> f32 {
        let within = classes.iter().filter(|it| tree.is_within(it.0, given));
        within.map(|it| fit.probabilities[[at, it.0.0]]).sum()
    };
    let (mut mistyped, mut unlikely) = (Vec::new(), Vec::new());
    for (at, given) in labels() {
        let Some(predicted) = fit.last().predictions[at].filter(|&it| !tree.is_within(it, given))
        else {
            continue;
        };
        if let Some(meant) = meant[given.0] {
            mistyped.push((at, given, meant));
        } else if sizes[given.0] > TINY_CLASS && support(at, given) < MAX_SUPPORT {
            unlikely.push((at, given, predicted));
        }
    }
    // The bits of positive numbers are in the numbers' order.
    unlikely.sort_by_cached_key(|it| support(it.0, it.1).abs().to_bits());
    unlikely.truncate(FEWEST_KEPT.max((MAX_SHARE * labels().count() as f64) as usize));
    let objection = |(rank, (observation, given, predicted))| Objection {
        observation,
        given,
        predicted,
        rank,
    };
    let ranked = mistyped.into_iter().chain(unlikely).enumerate();
    ranked.map(objection).collect()
}

/// Whether `name` could be a slip of the fingers for `other`. Numbers, signs and short words tell
/// real classes apart ("type 1", "Gram+", "stage II"), so they must be the same in both.
fn is_slip_for(name: &str, other: &str) -> bool {
    let words = |name: &str| -> Vec<String> {
        let words = name.split([' ', '_']).filter(|word| !word.is_empty());
        words.map(String::from).collect()
    };
    let is_near = |(word, other): (&String, &String)| {
        let length = word.chars().count().max(other.chars().count());
        let n_slips = if length < 10 { 1 } else { 2 };
        let is_plain = word.chars().chain(other.chars()).all(char::is_alphabetic);
        let distance = || strsim::osa_distance(&word.to_lowercase(), &other.to_lowercase());
        word == other || (length >= 4 && is_plain && distance() <= n_slips)
    };
    let (name, other) = (words(name), words(other));
    name.len() == other.len() && name.iter().zip(&other).all(is_near)
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    /// The observation and the suggested class of each objection to these audit `labels`, which
    /// come with their held-out probabilities.
    fn objected(labels: &[(usize, [f32; 3])], third_name: &str) -> Vec<(usize, usize)> {
        let observations = Observation::sample(labels.iter().map(|it| Some(it.0)));
        let fit = CrossFit::of(Array2::from(Vec::from_iter(labels.iter().map(|it| it.1))));
        let classes = Vec::from_iter((0..).map(ClassId).zip(["copepod", "diatom", third_name]));
        let found = objections(&observations, &classes, &Tree::default(), &fit).into_iter();
        found.map(|it| (it.observation, it.predicted.0)).collect()
    }

    fn agreed() -> Vec<(usize, [f32; 3])> {
        [(0, [0.9, 0.1, 0.0]), (1, [0.1, 0.9, 0.0])].repeat(5)
    }

    #[test]
    fn the_least_probable_label_comes_first_and_a_close_call_not_at_all() {
        let mut labels = agreed();
        labels.extend([
            (0, [0.4, 0.6, 0.0]),
            (0, [0.1, 0.9, 0.0]),
            (1, [0.99, 0.01, 0.0]),
        ]);
        assert_eq!(objected(&labels, "egg"), [(12, 0), (11, 1)]);
    }

    #[test]
    fn a_tiny_class_is_doubted_only_if_its_name_is_near_another() {
        let mut labels = agreed();
        labels.extend([(1, [0.99, 0.01, 0.0]), (2, [0.4, 0.6, 0.0])]);
        assert_eq!(objected(&labels, "copeopd"), [(11, 0), (10, 0)]);
        assert_eq!(objected(&labels, "egg"), [(10, 0)]);
    }

    #[test]
    fn a_model_that_doubts_everything_flags_a_tenth() {
        assert_eq!(objected(&[(0, [0.1, 0.9, 0.0]); 300], "egg").len(), 30);
    }

    #[test]
    fn names_that_differ_on_purpose_are_not_slips() {
        for (name, other) in [
            ("copepd", "Copepod"),
            ("trichodesmum puf", "trichodesmium_puff"),
            ("apendicularain", "appendicularian"),
        ] {
            assert!(is_slip_for(name, other), "{name}");
        }
        for (name, other) in [
            ("type1", "type2"),
            ("stage II", "stage III"),
            ("Gram+", "Gram-"),
            ("male", "female"),
            ("cat", "bat"),
            ("copepod", "copepod eggs"),
        ] {
            assert!(!is_slip_for(name, other), "{name}");
        }
    }
}
