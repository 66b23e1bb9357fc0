//! The bytes that a pickle holds of a native object.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

/// What `__reduce__` gives: the class, and the bytes to call it with.
pub type Reduced<'py> = (Bound<'py, PyType>, (Bound<'py, PyBytes>,));

pub fn reduce<'py>(object: &Bound<'py, PyAny>, bytes: &[u8]) -> Reduced<'py> {
    (object.get_type(), (PyBytes::new(object.py(), bytes),))
}

pub fn pack(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("writing to memory does not fail")
}

pub fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let damaged = |cause| format!("the pickle is damaged, or from another release ({cause})");
    rmp_serde::from_slice(bytes).map_err(|cause| Error::value(damaged(cause)))
}
