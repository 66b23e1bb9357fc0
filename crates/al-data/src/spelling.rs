//! When two spellings are one class or category.

use indexmap::IndexMap;
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use crate::error::quoted;
use crate::text::tidy;

/// Spellings that were taken as one name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Merge {
    /// The column they are in.
    pub column: String,
    /// The name they now have: their most frequent spelling, tidied.
    pub name: String,
    /// The other spellings, as in the file.
    pub spellings: Vec<String>,
}

/// A key that is equal for two spellings of one class or category.
///
/// Spacing, Unicode form, a final full stop and letter case make no difference, except that case
/// tells short codes and genotypes apart. Nor do the zeros with which a whole number was saved as
/// a float.
///
/// ```
/// use al_data::class_key;
/// assert_eq!(class_key("Copepod"), class_key("copepod "));
/// assert_ne!(class_key("AA"), class_key("Aa"));
/// assert_eq!(class_key("1.0"), class_key("1"));
/// assert_ne!(class_key("007"), class_key("7"));
/// ```
pub fn class_key(name: &str) -> String {
    let name: String = tidy(name).nfkc().collect();
    let name = name
        .strip_suffix('.')
        .filter(|rest| !rest.is_empty())
        .unwrap_or(&name);
    if let Some(whole) = whole_float(name) {
        return whole.to_string();
    }
    let lower = name.to_lowercase();
    let letters: Vec<char> = lower
        .chars()
        .filter(|letter| letter.is_alphabetic())
        .collect();
    let is_short = letters.len() <= 2 && !["no", "ok"].contains(&lower.as_str());
    let is_genotype = letters.chunk_by(char::eq).all(|run| run.len() > 1);
    if is_short || is_genotype {
        name.to_owned()
    } else {
        lower
    }
}

/// The value of a whole number that is written as a float: `3.0`, `3,0` or NumPy's `3.000e+00`.
fn whole_float(name: &str) -> Option<i64> {
    let (whole, fraction) = name.split_once(['.', ','])?;
    // Padded digits are a code, and a comma before three digits may group thousands.
    let digits = whole.strip_prefix('-').unwrap_or(whole);
    let is_plain = digits.parse::<u64>().ok()?.to_string() == digits
        && !(name.contains(',') && fraction.len() == 3);
    let value: f64 = format!("{whole}.{fraction}").parse().ok()?;
    (is_plain && value.fract() == 0.0 && value.abs() < 1e15).then_some(value as i64)
}

/// The distinct names among a column's spellings.
pub(crate) struct Vocabulary {
    /// Sorted, by value if all are numbers.
    pub names: Vec<String>,
    /// How many cells have each name.
    pub counts: Vec<usize>,
    /// For each spelling, its index in `names`, or `None` if it means "no value".
    pub name_of: Vec<Option<usize>>,
    pub merges: Vec<Merge>,
}

impl Vocabulary {
    /// Says so if two names in `column` differ only in case, which may as well be a slip.
    pub fn note(names: &[String], column: &str) -> Option<String> {
        let mut by_lower_case = IndexMap::new();
        let mut twins = (names.iter())
            .filter_map(|name| Some((by_lower_case.insert(name.to_lowercase(), name)?, name)));
        let (one, other) = twins.next()?;
        let [one, other, column] = [one, other, column].map(quoted);
        Some(format!(
            "kept {one} and {other} apart in {column}, since case tells short codes apart"
        ))
    }

    /// Groups `spellings`, each with its count, by `key`.
    pub fn new(
        column: &str,
        spellings: &[(&str, usize)],
        key: impl Fn(&str) -> Option<String>,
    ) -> Self {
        let mut groups = IndexMap::<String, Vec<usize>>::new();
        for (index, &(spelling, count)) in spellings.iter().enumerate() {
            if let Some(key) = key(spelling).filter(|_| count > 0) {
                groups.entry(key).or_default().push(index);
            }
        }
        let mut named: Vec<(String, Vec<usize>)> = (groups.into_values())
            .map(|mut members| {
                // Ties go by the text, so that the order of the rows never changes a name.
                members.sort_by_key(|&index| {
                    let (spelling, count) = spellings[index];
                    (std::cmp::Reverse(count), spelling.len(), spelling)
                });
                (tidy(spellings[members[0]].0), members)
            })
            .collect();
        named.sort();
        let value = |name: &str| name.parse::<f64>().unwrap_or(f64::NAN);
        if named.iter().all(|(name, _)| value(name).is_finite()) {
            named.sort_by(|a, b| value(&a.0).total_cmp(&value(&b.0)));
        }

        let mut vocabulary = Self {
            names: vec![],
            counts: vec![],
            name_of: vec![None; spellings.len()],
            merges: vec![],
        };
        for (position, (name, members)) in named.into_iter().enumerate() {
            members
                .iter()
                .for_each(|&index| vocabulary.name_of[index] = Some(position));
            vocabulary
                .counts
                .push(members.iter().map(|&index| spellings[index].1).sum());
            if members.len() > 1 {
                let others = members
                    .iter()
                    .map(|&index| spellings[index].0)
                    .filter(|other| *other != name);
                let spellings = others.map(str::to_owned).collect();
                vocabulary.merges.push(Merge {
                    column: column.to_owned(),
                    name: name.clone(),
                    spellings,
                });
            }
            vocabulary.names.push(name);
        }
        vocabulary
    }
}
