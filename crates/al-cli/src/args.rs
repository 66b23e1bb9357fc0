//! Options that several commands share.

use std::path::Path;

use al_data::{Decimal, Header, Label, OutputFile, ReadOptions};
use al_image::{FeatureSet, ImageKind};
use al_model::{DataOptions, Dataset};
use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};

/// How to read any file or folder.
#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct FormatArgs {
    /// The id column [default: found by its name, or else the row's number]
    #[arg(long, value_name = "COL")]
    id: Option<String>,

    /// Whether the first row names the columns [default: found from the file]
    #[arg(long, value_parser = choice([("present", Header::Present), ("absent", Header::Absent)]))]
    header: Option<Header>,

    /// The decimal mark [default: found from the file]
    #[arg(long, value_parser = choice([("point", Decimal::Point), ("comma", Decimal::Comma)]))]
    decimal: Option<Decimal>,

    /// The sheet of a workbook, or the matrix of an .npz, that has several
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,

    #[command(flatten)]
    source: SourceArgs,
}

/// How to read a folder of images or an export.
#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct SourceArgs {
    /// The column that names each row's sample, or `folder` for the sub-folders [default: what the
    /// format says]
    #[arg(long, value_name = "COL|folder")]
    sample: Option<String>,

    /// The encoding of text with no byte-order mark, such as windows-1252 [default: the model's, or
    /// UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,

    /// What to measure on images; full downloads a network of 88 MB once, and fine is a slower and
    /// better full [default: full, or the model's]
    #[arg(long, value_name = "SET")]
    #[arg(value_parser = choice(FeatureSet::ALL.iter().map(|&set| (set.name(), set))))]
    features: Option<FeatureSet>,

    /// Whether images show one object on an even background, or fill their frame [default: found
    /// from their borders, or the model's]
    #[arg(long, value_name = "KIND")]
    #[arg(value_parser = choice([ImageKind::Objects, ImageKind::Photos].map(|it| (it.name(), it))))]
    image_kind: Option<ImageKind>,

    /// Leave out images that cannot be read, and name each
    #[arg(long)]
    skip_broken: bool,
}

/// How to read data whose columns are not yet settled by a model.
#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct DataArgs {
    /// The column of classes: a name or a number from 1; `folder` for the sub-folders; or a second
    /// .npy file [default: found]
    #[arg(long, value_name = "COL")]
    label: Option<String>,

    /// The label that means "not labelled" [default: None, null, unlabelled and, among words, -1]
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    unlabelled: Option<String>,

    /// A column whose equal values keep rows on one side of every split
    #[arg(long, value_name = "COL")]
    group: Option<String>,

    /// Use columns as features that would be left out
    #[arg(long = "use", value_name = "COL,...", value_delimiter = ',')]
    use_columns: Vec<String>,

    /// Leave out columns
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    ignore: Vec<String>,

    /// Take columns of numbers as categories
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    categorical: Vec<String>,

    #[command(flatten)]
    format: FormatArgs,
}

impl SourceArgs {
    pub fn options(self) -> DataOptions {
        DataOptions {
            table: ReadOptions {
                sample: self.sample,
                encoding: self.encoding,
                ..ReadOptions::default()
            },
            features: self.features,
            default_features: FeatureSet::Full,
            image_kind: self.image_kind,
            skip_broken: self.skip_broken,
            ..DataOptions::default()
        }
    }
}

impl FormatArgs {
    pub fn options(self) -> DataOptions {
        let options = self.source.options();
        let table = ReadOptions {
            id: self.id,
            header: self.header,
            decimal: self.decimal,
            sheet: self.sheet,
            ..options.table
        };
        DataOptions { table, ..options }
    }
}

impl DataArgs {
    /// `otherwise` says what to do without `--label`.
    pub fn options(self, otherwise: Label) -> DataOptions {
        let mut options = self.format.options();
        options.table.label = self.label.map_or(otherwise, label);
        options.table.unlabelled = self.unlabelled;
        options.table.group = self.group;
        options.table.use_columns = self.use_columns;
        options.table.ignore_columns = self.ignore;
        options.table.categorical_columns = self.categorical;
        options
    }
}

/// A project keeps the path of a file of labels, so it must not depend on where `al` is run.
fn label(name: String) -> Label {
    match std::path::absolute(&name) {
        Ok(path) if name.ends_with(".npy") => Label::File(path),
        _ => Label::Column(name),
    }
}

/// Starts an output, unless it would replace one of `inputs` or a file that is read from them.
pub fn create_output(path: &Path, inputs: &[&Path]) -> anyhow::Result<OutputFile> {
    // Only an existing file can be lost, so only then is it worth listing a folder.
    let inputs = inputs.iter().filter(|_| path.exists());
    let files = inputs.flat_map(|input| Dataset::files(input));
    Ok(OutputFile::create(path, files)?)
}

/// Parses a whole number from 1.
pub fn count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..)
}

/// Parses a number in the range that the SVM takes for its settings.
pub fn positive(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok();
    let number = number.filter(|number: &f64| *number > 0.0 && *number <= 1e12);
    number.ok_or("it must be a number above 0 and at most 1e12")
}

/// Parses one of a few names into its value.
fn choice<T: Copy + Send + Sync + 'static>(
    choices: impl IntoIterator<Item = (&'static str, T)>,
) -> impl TypedValueParser<Value = T> {
    let choices: std::collections::BTreeMap<_, _> = choices.into_iter().collect();
    PossibleValuesParser::new(choices.keys().copied()).map(move |name| choices[name.as_str()])
}
