//! The model file: JSON that a person can read, around the classifier's numbers in binary.
//!
//! Millions of numbers as text would take longer to write than to fit, so the classifier is
//! MessagePack in base64. A checksum covers it, since damage there would still parse.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use al_data::{Scaler, Schema};
use al_image::{ExtractorId, FeatureSet};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::versioned::{self, Format};
use crate::{Model, Result};

const FORMAT: Format = Format {
    name: "al-model",
    version: 2,
    remedy: "copy it again, or train it anew",
};

#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    classes: Cow<'a, [String]>,
    feature_set: Option<FeatureSet>,
    /// Version 1 has only the set.
    #[serde(default)]
    extractor: Option<Cow<'a, ExtractorId>>,
    schema: Cow<'a, Schema>,
    scaler: Option<Cow<'a, Scaler>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    class_weights: Vec<f32>,
    classifier_crc32: u32,
    #[serde(borrow)]
    classifier: Cow<'a, str>,
}

impl Model {
    /// Writes the model file. With an [`al_data::OutputFile`], it appears whole or not at all.
    pub fn write(&self, writer: impl Write) -> Result<()> {
        let packed = rmp_serde::to_vec_named(&self.classifier).map_err(io::Error::other)?;
        let stored = Stored {
            classes: self.classes.as_slice().into(),
            feature_set: self.extractor.as_ref().map(ExtractorId::set),
            extractor: self.extractor.as_ref().map(Cow::Borrowed),
            schema: Cow::Borrowed(&self.schema),
            scaler: self.scaler.as_ref().map(Cow::Borrowed),
            class_weights: self.class_weights.clone(),
            classifier_crc32: crc32fast::hash(&packed),
            classifier: BASE64_STANDARD.encode(packed).into(),
        };
        let mut writer = io::BufWriter::new(writer);
        serde_json::to_writer(&mut writer, &FORMAT.tagged(&stored)).map_err(io::Error::from)?;
        writeln!(writer)?;
        Ok(writer.flush()?)
    }

    /// Reads and checks a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_bytes(&versioned::read(path.as_ref())?, path.as_ref())
    }

    /// Like [`load`](Self::load), from a model file's `bytes`, which errors call `path`.
    pub fn from_bytes(bytes: &[u8], path: &Path) -> Result<Self> {
        let stored: Stored = FORMAT.parse(path, bytes)?;
        let packed = (BASE64_STANDARD.decode(&*stored.classifier))
            .map_err(|cause| FORMAT.damaged(path, cause))?;
        if crc32fast::hash(&packed) != stored.classifier_crc32 {
            return Err(FORMAT.damaged(path, "its checksum is wrong"));
        }
        Self::from_parts(
            stored.schema.into_owned(),
            (stored.extractor.map(Cow::into_owned))
                .or(stored.feature_set.map(ExtractorId::version_1)),
            stored.scaler.map(Cow::into_owned),
            stored.classes.into_owned(),
            rmp_serde::from_slice(&packed).map_err(|cause| FORMAT.damaged(path, cause))?,
        )
        .and_then(|model| model.with_class_weights(stored.class_weights))
        .map_err(|cause| FORMAT.damaged(path, cause))
    }
}
