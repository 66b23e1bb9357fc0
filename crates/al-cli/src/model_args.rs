//! The options that choose a model.

use al_model::{Conflict, CouplingKind, KernelKind, LearnerKind, ModelOptions, Scale};

use crate::args::positive;

/// Which model to train.
#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub struct ModelArgs {
    /// The kind of classifier
    #[arg(long, default_value = "svm")]
    learner: LearnerKind,

    /// The SVM's cost of a training error [default: searched for]
    #[arg(long, value_parser = positive, allow_negative_numbers = true)]
    c: Option<f64>,

    /// The kernel's inverse squared width [default: searched for]
    #[arg(long, value_name = "G", value_parser = positive, allow_negative_numbers = true)]
    gamma: Option<f64>,

    /// The slope of the SVM's probabilities [default: searched for]
    #[arg(long, value_parser = positive, allow_negative_numbers = true)]
    a: Option<f64>,

    /// The SVM's kernel
    #[arg(long, default_value = "rbf")]
    kernel: KernelKind,

    /// How the SVM's pairs of classes combine into probabilities
    #[arg(long, default_value = "odds")]
    coupling: CouplingKind,

    /// How to bring the features to a common range
    #[arg(long, default_value = "auto")]
    scale: Scale,

    /// Megabytes of kernel values to keep, which never changes a result
    #[arg(long, value_name = "N")]
    cache_mb: Option<usize>,
}

impl ModelArgs {
    pub fn options(self) -> al_model::Result<ModelOptions> {
        let options = ModelOptions {
            learner: self.learner,
            scale: self.scale,
            kernel: self.kernel,
            c: self.c,
            gamma: self.gamma,
            a: self.a,
            coupling: self.coupling,
            cache_bytes: self.cache_mb.map(|size| size.saturating_mul(1 << 20)),
        };
        options.check().map(|()| options)
    }
}

/// What to change about the options, in their own names.
pub fn advice(conflict: &Conflict) -> Option<String> {
    match conflict {
        Conflict::SvmSettingsForNetwork => {
            Some("leave out --c, --gamma, --a and --kernel with --learner mlp".into())
        }
        _ => None,
    }
}
