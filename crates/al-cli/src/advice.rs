//! The libraries' remedies, in terms of this program's options.

use al_data::Decimal;
use al_model::Remedy;

use crate::model_args;

/// What to change about the call so that `error` goes away, if anything would do that.
pub fn for_error(error: &anyhow::Error) -> Option<String> {
    let of_model = |error: &al_model::Error| match error {
        al_model::Error::Conflict(conflict) => model_args::advice(conflict),
        _ => error.remedy().map(words),
    };
    let of_data = |error: &al_data::Error| error.remedy().map(Remedy::Table).map(words);
    match error.downcast_ref() {
        Some(al_label::Error::Model(error)) => of_model(error),
        Some(al_label::Error::Data(error)) => of_data(error),
        _ => (error.downcast_ref().and_then(of_model))
            .or_else(|| error.downcast_ref().and_then(of_data)),
    }
}

/// A remedy as a clause that follows the problem.
pub fn words(remedy: Remedy) -> String {
    use al_data::Remedy::*;
    match remedy {
        Remedy::Table(NumberLabel { n_columns }) => {
            return format!("pass --label with its number, from 1 to {n_columns}");
        }
        Remedy::Table(NameLabel) => "pass --label with the column of classes",
        Remedy::Table(LeaveOutLabel) => "leave --label out",
        Remedy::Table(NameId) => "or pass --id with another column",
        Remedy::Table(NameSheet) => "pass --sheet with the name of the one to read",
        Remedy::Table(SetDecimal(None)) => "pass --decimal comma or --decimal point",
        Remedy::Table(SetDecimal(Some(Decimal::Comma))) => "or pass --decimal comma",
        Remedy::Table(SetDecimal(Some(Decimal::Point))) => "or pass --decimal point",
        Remedy::Table(SetEncoding) => {
            "or pass --encoding with its name, such as windows-1252, windows-1250 or utf-16le"
        }
        Remedy::Table(UseColumns) => "or pass --use",
        Remedy::Table(IgnoreOrCategorise) => "or pass --ignore or --categorical for this column",
        Remedy::LabelByFolder => "if the sub-folders are classes, pass --label folder",
        Remedy::SkipBroken => "remove it, or pass --skip-broken",
        Remedy::UseShapeFeatures => "or pass --features shape, which needs no download",
        Remedy::LeaveOutFeatures => "leave --features out",
        Remedy::MeasureFirst => "`al features` makes one from images",
    }
    .to_owned()
}
