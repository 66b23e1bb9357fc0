//! Fuzzy c-means, the network and the shape features beside their peers.

use al_image::{Extractor, FeatureSet, Image, ImageFolder};
use fcm::FcmParams;
use mlp::{MlpParams, Trainer};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use super::Bench;
use super::cases::accuracy;
use super::command::in_checkout;
use super::timing::{Ratios, ms, timed};
use crate::datasets::plankton::Plankton;

/// Iterations or epochs in a timed fit. Setting up is included, on both sides.
const PASSES: usize = 20;

pub fn fcm(bench: &mut Bench) -> anyhow::Result<()> {
    let mut ratios = Ratios::with_target(20.0);
    let mut rows = Vec::new();
    for (case, _) in bench.cases_at_each_size() {
        let params = FcmParams {
            tolerance: 0.0,
            max_iterations: PASSES,
            ..FcmParams::paper(case.n_classes())
        };
        let (ours, partition) =
            timed(|| params.fit(case.features.view(), &mut ChaCha8Rng::seed_from_u64(0)))?;
        let arguments = json!({ "features": bench.peer.array(case.features.view())?, "n_clusters": params.n_clusters, "count": PASSES });
        let [theirs, objective]: [f64; 2] = bench.peer.call("speed.fcm_iterations", arguments)?;
        rows.push(vec![
            case.name.to_owned(),
            case.n_rows().to_string(),
            ms(ours / PASSES as f64),
            ms(theirs / PASSES as f64),
            ratios.cell(theirs, ours),
            format!("{:.3}", partition.objective() / objective),
        ]);
    }
    bench.report.block(format!(
        "Times in ms an iteration, over {PASSES} from a random start, with a cluster a class."
    ));
    bench.report.table(
        &[
            "Data",
            "Rows",
            "Ours",
            "scikit-fuzzy",
            "Ratio",
            "Objective, ours over theirs",
        ],
        rows,
    );
    bench.report.block(ratios.summary("FCM"));
    Ok(())
}

pub fn mlp(bench: &mut Bench) -> anyhow::Result<()> {
    let mut ratios = Ratios::with_target(4.0);
    let mut rows = Vec::new();
    for (case, _) in bench.cases_at_each_size() {
        let (features, classes) = (case.features.view(), &case.classes);
        let params = MlpParams {
            trainer: Trainer::Adam,
            epochs: Some(PASSES),
            ..MlpParams::default()
        };
        let (ours, network) = timed(|| {
            params.fit(
                features,
                classes,
                case.n_classes(),
                &mut ChaCha8Rng::seed_from_u64(0),
            )
        })?;
        let arguments = json!({ "features": bench.peer.array(features)?, "classes": classes, "n_hidden": network.n_hidden(), "count": PASSES });
        let [theirs, their_accuracy]: [f64; 2] = bench.peer.call("speed.mlp_epochs", arguments)?;
        rows.push(vec![
            case.name.to_owned(),
            case.n_rows().to_string(),
            network.n_hidden().to_string(),
            ms(ours / PASSES as f64),
            ms(theirs / PASSES as f64),
            ratios.cell(theirs, ours),
            format!(
                "{:.3} / {their_accuracy:.3}",
                accuracy(&network.predict(features)?, classes)
            ),
        ]);
    }
    bench.report.block(format!(
        "Times in ms an epoch, over {PASSES} of Adam in f32, in batches of 200."
    ));
    let header = [
        "Data",
        "Rows",
        "Hidden units",
        "Ours",
        "scikit-learn",
        "Ratio",
        "Training accuracy, ours / theirs",
    ];
    bench.report.table(&header, rows);
    bench.report.block(ratios.summary("MLP"));
    Ok(())
}

pub fn shape(bench: &mut Bench) -> anyhow::Result<()> {
    let mut folders = vec![("FlowCam demo", in_checkout("datasets/flowcam-demo"))];
    let sample = tempfile::tempdir()?;
    if let Ok(archive) = crate::datasets::locate("plankton") {
        for (index, image) in Plankton::load(&archive, 0)?
            .images
            .iter()
            .step_by(5)
            .enumerate()
        {
            std::fs::write(sample.path().join(format!("{index}.jpg")), &image.bytes)?;
        }
        folders.push(("plankton", sample.path().to_owned()));
    }

    let mut ratios = Ratios::with_target(20.0);
    let mut rows = Vec::new();
    for (name, path) in folders {
        let folder = ImageFolder::scan(&path)?;
        let (ours, features) =
            timed(|| Extractor::new(FeatureSet::Shape)?.extract_all(folder.files(), Image::open))?;
        let paths = Vec::from_iter(folder.files().iter().map(|file| path.join(&file.id)));
        let (theirs, their_features): (f64, Vec<Vec<f32>>) = bench
            .peer
            .call("speed.shape_features", json!({ "paths": paths }))?;
        let their_width = their_features.first().map_or(0, Vec::len);
        let per_image = |seconds: f64| ms(seconds / paths.len() as f64);
        rows.push(vec![
            name.to_owned(),
            paths.len().to_string(),
            format!("{} / {their_width}", features.ncols()),
            per_image(ours),
            per_image(theirs),
            ratios.cell(theirs, ours),
        ]);
    }
    bench
        .report
        .block("Times in ms an image, from file to features, on all cores.");
    bench.report.table(
        &[
            "Data",
            "Images",
            "Features, ours / theirs",
            "Ours",
            "scikit-image",
            "Ratio",
        ],
        rows,
    );
    Ok(())
}
