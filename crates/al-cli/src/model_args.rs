//! The options that choose a model.

use al_model::{
    ClassWeight, Conflict, CouplingKind, Gamma, KernelKind, LearnerKind, ModelOptions, Scale,
};

use crate::args::positive;

/// Which model to train.
#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub struct ModelArgs {
    /// The kind of classifier
    #[arg(long, default_value = "auto")]
    learner: LearnerKind,

    /// The SVM's cost of a training error [default: searched for]
    #[arg(long, value_parser = positive, allow_negative_numbers = true)]
    c: Option<f64>,

    /// The kernel's inverse squared width, or `scale` for scikit-learn's [default: searched for]
    #[arg(long, value_name = "G", value_parser = gamma, allow_negative_numbers = true)]
    gamma: Option<Gamma>,

    /// The slope of the SVM's probabilities [default: searched for]
    #[arg(long, value_parser = positive, allow_negative_numbers = true)]
    a: Option<f64>,

    /// The SVM's kernel
    #[arg(long, default_value = "rbf")]
    kernel: KernelKind,

    /// How the SVM's pairs of classes combine into probabilities
    #[arg(long, default_value = "odds")]
    coupling: CouplingKind,

    /// How much each class counts for the SVM
    #[arg(long, value_name = "WEIGHT", default_value = "none")]
    class_weight: ClassWeight,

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
            class_weight: self.class_weight,
            cache_bytes: self.cache_mb.map(|size| size.saturating_mul(1 << 20)),
        };
        options.check().map(|()| options)
    }
}

fn gamma(text: &str) -> Result<Gamma, String> {
    match text {
        "scale" => Ok(Gamma::Scale),
        _ => (positive(text).map(Gamma::Value)).map_err(|problem| format!("{problem}, or `scale`")),
    }
}

/// What to change about `options`, whose SVM did not converge.
pub fn convergence_advice(options: &ModelOptions) -> String {
    let remedies = [
        (options.scale == Scale::None, "leave out --scale none"),
        (options.c.is_some(), "lower --c or leave it out"),
        (options.c.is_none(), "give a low --c, such as 1"),
        (options.kernel != KernelKind::Rbf, "use --kernel rbf"),
    ];
    let apt = remedies.into_iter().filter(|&(applies, _)| applies);
    Vec::from_iter(apt.map(|(_, remedy)| remedy)).join(", or ")
}

/// What to change about the options, in their own names.
pub fn advice(conflict: &Conflict) -> Option<String> {
    match conflict {
        Conflict::SvmSettingsForNetwork => Some(
            "leave out --c, --gamma, --a, --kernel and --class-weight with --learner mlp".into(),
        ),
        Conflict::StartOverBudget { .. } => Some("lower --initial-size, or raise --budget".into()),
        Conflict::TrialCount { .. } => Some("change --trials".into()),
        _ => None,
    }
}
