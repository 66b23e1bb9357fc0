//! Samples' volumes and the pixel size, as the user gives them.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use al_data::{Label, ReadOptions, counted, listed, read_answers};
use al_loop::RowId;

use super::{Project, State};
use crate::Result;
use crate::error::refuse;
use crate::pool::{LoadedPool, saved_form};
use crate::store::{Event, Measures};

/// Far beyond any real volume or pixel, and far from overflowing when cubed.
const SIZES: std::ops::RangeInclusive<f64> = 1e-9..=1e15;

impl Project {
    /// Sets the water whose objects were all imaged, in millilitres, for the samples of these
    /// names. It overrules what the pool says.
    pub fn set_volumes<'a>(
        &mut self,
        volumes: impl IntoIterator<Item = (&'a str, f64)>,
    ) -> Result<()> {
        let volumes = volumes
            .into_iter()
            .map(|(name, ml)| (name.into(), Some(ml)));
        self.measure(of_samples(&self.pool, volumes.collect())?.0)
    }

    /// Sets the side of a pixel, in micrometres, for all objects. It overrules what the pool says.
    pub fn set_pixel_um(&mut self, pixel_um: f64) -> Result<()> {
        self.measure(Measures {
            pixel_um: Some(pixel_um),
            ..Measures::default()
        })
    }

    /// The side of a pixel in the image of `row`, in micrometres.
    pub(crate) fn pixel_um(&self, row: RowId) -> Option<f64> {
        self.state().measures.pixel_of(&self.pool, row)
    }

    fn measure(&mut self, measures: Measures) -> Result<()> {
        (self.journal).commit(&self.desk, |state| Ok((measured(state, &measures)?, ())))
    }
}

impl Measures {
    pub fn pixel_of(&self, pool: &LoadedPool, row: RowId) -> Option<f64> {
        self.pixel_um.or_else(|| pool.scales().pixels_um[row.0])
    }

    pub fn volume_of(&self, sample: &str) -> Option<f64> {
        *self.volumes_ml.get(sample)?
    }
}

/// The event that records what is new among `measures`.
pub(super) fn measured(state: &State, measures: &Measures) -> Result<Option<Event>> {
    if let Some(size) = measures.pixel_um.filter(|size| !SIZES.contains(size)) {
        refuse!("the pixel size is {size}, but it must be a number of micrometres above 0");
    }
    let mut news = measures.clone();
    (news.volumes_ml).retain(|name, volume| state.measures.volume_of(name) != *volume);
    news.pixel_um
        .take_if(|size| state.measures.pixel_um == Some(*size));
    Ok((news != Measures::default()).then_some(Event::Measured(news)))
}

/// The rows of a table with the columns `sample` and `volume_ml`.
pub(super) fn read_volumes(
    path: &Path,
    encoding: Option<&str>,
) -> Result<Vec<(String, Option<f64>)>> {
    let options = ReadOptions {
        id: Some("sample".into()),
        label: Label::Column("volume_ml".into()),
        encoding: encoding.map(String::from),
        ..ReadOptions::default()
    };
    let rows = read_answers(path, &options)?;
    let cells = || rows.iter().filter_map(|row| row.label.as_deref());
    let has_decimal_commas = cells().any(|it| it.contains(',') && !may_have_thousands(it));
    let volume = |sample: &str, cell: &str| {
        let place = format!("{}: the volume of {sample:?} is {cell:?}", path.display());
        if may_have_thousands(cell) && !has_decimal_commas {
            refuse!("{place}, whose comma may mark thousands or decimals; write it without one");
        }
        match cell.replace(',', ".").parse() {
            Ok(volume) => Ok(volume),
            Err(_) => refuse!("{place}, but it must be a number of millilitres, or empty"),
        }
    };
    let filled = rows
        .iter()
        .filter(|row| !row.id.is_empty() || row.label.is_some());
    filled
        .map(|row| {
            let volume = row.label.as_deref().map(|cell| volume(&row.id, cell));
            Ok((row.id.clone(), volume.transpose()?))
        })
        .collect()
}

fn may_have_thousands(cell: &str) -> bool {
    (cell.split_once(','))
        .is_some_and(|(head, tail)| head.len() <= 3 && !head.starts_with('0') && tail.len() == 3)
}

/// The `volumes` under the pool's own names for their samples, and a warning of those that it lacks.
/// These are kept, since their files may yet arrive.
pub(super) fn of_samples(
    pool: &LoadedPool,
    volumes: Vec<(String, Option<f64>)>,
) -> Result<(Measures, Option<String>)> {
    let samples = pool.sample_names();
    let mut alike = HashMap::<_, Vec<_>>::new();
    for &name in &samples {
        alike.entry(saved_form(name.trim())).or_default().push(name);
    }
    let is_whole_pool = samples == [""] && volumes.len() == 1;
    let (mut found, mut unknown) = (BTreeMap::new(), Vec::new());
    for (name, volume) in &volumes {
        if let Some(volume) = volume.filter(|volume| !SIZES.contains(volume)) {
            refuse!("the volume of {name:?} is {volume}, but it must be above 0");
        }
        let sample = match alike.get(&saved_form(name.trim())).map(Vec::as_slice) {
            _ if is_whole_pool => "",
            Some(&[sample]) => sample,
            Some(several) if several.contains(&&**name) => name,
            _ => {
                unknown.push(&**name);
                name
            }
        };
        if found
            .insert(sample.to_owned(), *volume)
            .is_some_and(|other| other != *volume)
        {
            refuse!("the sample {name:?} is given two volumes");
        }
    }
    if samples == [""] && !is_whole_pool {
        refuse!("the pool is not divided into samples, so it can have only one volume");
    } else if unknown.len() == volumes.len() {
        refuse!(
            "no volume is for one of the pool's samples, which are {}",
            listed(samples)
        );
    }
    let warning = (!unknown.is_empty()).then(|| {
        let count = counted(unknown.len(), "sample");
        format!(
            "there is a volume for {count} that the pool lacks: {}",
            listed(unknown)
        )
    });
    let measures = Measures {
        volumes_ml: found,
        pixel_um: None,
    };
    Ok((measures, warning))
}
