//! What a column's values have to do with the classes and the samples.

use foldhash::HashMap;

use crate::Grouping;

/// How the values of some rows go together with their classes.
pub(crate) struct Association {
    n_rows: usize,
    n_values: usize,
    n_classes: usize,
    /// The combinations of a value and a class that occur.
    n_pairs: usize,
    /// The mutual information and the classes' entropy, in nats, summed over the rows.
    information: f64,
    class_entropy: f64,
}

impl Association {
    /// Counts pairs of a value and a class. It is `None` if there are over `most_values` values.
    pub fn count(pairs: impl Iterator<Item = (f32, usize)>, most_values: usize) -> Option<Self> {
        let (mut of_values, mut of_classes) = (HashMap::default(), HashMap::default());
        let (mut of_pairs, mut n_rows) = (HashMap::default(), 0);
        for (value, class) in pairs {
            *of_values.entry(value.to_bits()).or_insert(0) += 1;
            *of_classes.entry(class).or_insert(0) += 1;
            *of_pairs.entry((value.to_bits(), class)).or_insert(0) += 1;
            n_rows += 1;
            if of_values.len() > most_values {
                return None;
            }
        }
        let entropy = |mut counts: Vec<usize>| -> f64 {
            // A map's order differs from run to run, and a sum's rounding with it.
            counts.sort_unstable();
            let term = |count: usize| count as f64 * (n_rows as f64 / count as f64).ln();
            counts.into_iter().map(term).sum()
        };
        let (n_values, n_classes, n_pairs) = (of_values.len(), of_classes.len(), of_pairs.len());
        let class_entropy = entropy(of_classes.into_values().collect());
        Some(Self {
            n_rows,
            n_values,
            n_classes,
            n_pairs,
            information: class_entropy + entropy(of_values.into_values().collect())
                - entropy(of_pairs.into_values().collect()),
            class_entropy,
        })
    }

    /// Whether each value goes with one class, and the values are few enough for that to mean
    /// something.
    pub fn value_gives_class(&self) -> bool {
        self.n_pairs == self.n_values && (2..=self.n_rows / 2).contains(&self.n_values)
    }

    /// Whether each class goes with one value, and not all with the same.
    pub fn class_gives_value(&self) -> bool {
        self.n_pairs == self.n_classes && self.n_values > 1
    }

    /// Whether the values are the classes under other names, but for a few rows.
    pub fn is_nearly_a_copy(&self) -> bool {
        self.n_values == self.n_classes && self.information > 0.85 * self.class_entropy
    }

    /// Whether chance would do this to fewer than about one in a thousand sets of `n_tried`
    /// columns. It is the G-test, with a bound on the tail of chi-squared (Laurent and Massart 2000).
    pub fn is_beyond_chance(&self, n_tried: usize) -> bool {
        let freedom = (self.n_values.saturating_sub(1) * self.n_classes.saturating_sub(1)) as f64;
        // The bound is loose, so e^-4 stands for a thousandth.
        let surprise = 4.0 + (n_tried as f64).ln();
        2.0 * self.information > freedom + 2.0 * (freedom * surprise).sqrt() + 2.0 * surprise
    }
}

/// Whether each sample has one of `values` throughout, in enough rows to rule out chance.
pub(crate) fn is_fixed_by(samples: &Grouping, values: impl Iterator<Item = f32>) -> bool {
    let (n_rows, n_samples) = (samples.of_rows.len(), samples.names.len());
    let mut firsts = vec![None; n_samples];
    n_rows - n_samples >= (n_rows / 2).max(20)
        && (values.zip(&samples.of_rows)).all(|(value, &sample)| {
            *firsts[sample].get_or_insert(value.to_bits()) == value.to_bits()
        })
}
