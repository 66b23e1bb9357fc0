//! The composition of the samples, and the size spectrum.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use al_plot::{Bar, Mark, Plot, Point, Series, StackedBars};

use super::table::Spectrum;
use super::{CountTable, SampleCounts};
use crate::error::refuse;
use crate::{Error, Result};

/// The palette has so many colours besides its grey.
const N_COLOURS: usize = 7;
const GREY: usize = 0;

impl CountTable {
    /// A bar for each sample, with the shares of the most abundant classes, as SVG.
    pub fn composition_svg(&self) -> Result<String> {
        let named = self.classes.iter().cloned().zip(1..=N_COLOURS);
        let n_others = self.classes.len().saturating_sub(N_COLOURS);
        let others = (n_others > 0).then(|| (format!("the other {n_others}"), GREY));
        let bar = |sample: &SampleCounts| {
            // Size fractions that were split differently make these shares differ from the counts'.
            let mut sizes = (sample.counts.iter()).map(|it| it.per_litre.unwrap_or(it.count.value));
            let named = Vec::from_iter(sizes.by_ref().take(N_COLOURS));
            Bar {
                name: sample.name.clone(),
                sizes: named.into_iter().chain([sizes.sum()]).collect(),
            }
        };
        let bars = StackedBars {
            title: "Composition".into(),
            x_label: "Share of the objects".into(),
            parts: named.chain(others).collect(),
            bars: self.samples.iter().map(bar).collect(),
        };
        bars.to_svg().map_err(failed)
    }

    /// The normalised biovolume size spectrum of all objects and of the most abundant classes, as
    /// SVG: in the `sample` of that name, or as the mean of the samples whose scales are best known.
    /// There is none if the objects have no areas.
    pub fn spectrum_svg(&self, sample: Option<&str>) -> Result<Option<String>> {
        let is_wanted = |it: &&SampleCounts| sample.is_none_or(|name| it.name == name);
        let wanted = || self.samples.iter().filter(is_wanted);
        if wanted().next().is_none() {
            refuse!("there is no sample called {:?}", sample.unwrap_or_default());
        }
        let scales = |it: &Spectrum| (it.has_pixel, it.has_volume);
        let spectra = || wanted().filter_map(|it| it.spectrum.as_ref());
        let Some((has_pixel, has_volume)) = spectra().map(scales).max() else {
            return Ok(None);
        };
        let spectra = Vec::from_iter(spectra().filter(|it| scales(it) == (has_pixel, has_volume)));
        let series = |name: &str, colour, classes: std::ops::Range<usize>| {
            let mut means = BTreeMap::<_, f64>::new();
            for (size, sums) in spectra.iter().flat_map(|it| &it.bins) {
                let sum: f64 = sums[classes.clone()].iter().sum();
                *means.entry(*size).or_default() += sum / spectra.len() as f64;
            }
            // A bin holds volumes from 2^size to twice that, so this is also its width.
            let point = |(size, biovolume): (i32, f64)| {
                let diameter = (6.0 / PI * 2_f64.powf(f64::from(size) + 0.5)).cbrt();
                let unit = if has_pixel { 1e3 } else { 1.0 };
                Point::from((unit * diameter, biovolume / 2_f64.powi(size)))
            };
            Series {
                name: name.into(),
                mark: Mark::Line,
                colour,
                points: means.into_iter().map(point).collect(),
            }
        };
        let mut all = series("all objects", GREY, 0..self.classes.len());
        all.mark = Mark::Dashes;
        let floor = (all.points.iter().map(|it| it.y)).fold(f64::INFINITY, f64::min) / 2.0;
        let of_classes = self.classes.iter().take(N_COLOURS).enumerate();
        let of_classes = of_classes.map(|(at, name)| series(name, at + 1, at..at + 1));
        let mut series = Vec::from_iter(of_classes.chain([all]));
        // Less than half of the rarest object is only the tail of a probability.
        (series.iter_mut()).for_each(|it| it.points.retain(|point| point.y >= floor));
        let plot = Plot {
            title: match (sample, spectra.len()) {
                (Some(name), _) if !name.is_empty() => format!("Size spectrum of {name}"),
                (_, 1) => "Size spectrum".into(),
                (_, n) => format!("Size spectrum, mean of {n} samples"),
            },
            x_label: format!(
                "Equivalent spherical diameter ({})",
                if has_pixel { "µm" } else { "pixels" }
            ),
            y_label: format!(
                "Normalised biovolume per {}",
                if has_volume { "litre" } else { "sample" }
            ),
            series,
        };
        plot.to_log_svg().map(Some).map_err(failed)
    }
}

fn failed(cause: al_plot::Error) -> Error {
    al_model::Error::from(cause).into()
}
