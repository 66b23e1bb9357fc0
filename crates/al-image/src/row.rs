//! One image's features, each named where it is computed so that the two cannot drift apart.

use std::fmt::Display;

/// Feature values and, only if asked for, their names.
#[derive(Default)]
pub struct Row {
    pub values: Vec<f32>,
    pub names: Option<Vec<String>>,
}

impl Row {
    pub fn named() -> Self {
        Self {
            values: Vec::new(),
            names: Some(Vec::new()),
        }
    }

    pub fn put(&mut self, name: impl Display, value: f64) {
        self.values.push(value as f32);
        if let Some(names) = &mut self.names {
            names.push(name.to_string());
        }
    }

    /// Puts the logarithm of a heavy-tailed value. `floor` is added first: it is the size below
    /// which differences are noise, and it keeps zero finite.
    pub fn put_log(&mut self, name: impl Display, value: f64, floor: f64) {
        self.put(format_args!("log_{name}"), (value + floor).ln());
    }
}
