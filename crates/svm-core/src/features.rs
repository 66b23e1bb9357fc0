//! A feature matrix that is borrowed or shared, and never copied.

use std::fmt;
use std::sync::Arc;

use ndarray::{Array2, ArrayBase, ArrayView2, Ix2, ViewRepr};

/// A matrix of shape `(rows, features)`. A clone refers to the same values.
///
/// It comes [`From`] a view, which it borrows, or from an array or an `Arc` of any [`Storage`],
/// which it keeps alive. What is built on the latter borrows nothing, so a server or another
/// language can hold it.
#[derive(Clone)]
pub struct Features<'a>(Source<'a>);

/// The owner of a matrix, such as an array, a mapped file or another language's buffer.
pub trait Storage: Send + Sync {
    /// The values, `(rows, features)`. They must be the same at every call.
    fn matrix(&self) -> ArrayView2<'_, f32>;
}

#[derive(Clone)]
enum Source<'a> {
    /// An `ArrayView2`, spelled out: the alias would make `'a` invariant.
    Borrowed(ArrayBase<ViewRepr<&'a f32>, Ix2, f32>),
    Shared(Arc<dyn Storage>),
}

impl Features<'_> {
    /// The values.
    #[inline]
    pub fn view(&self) -> ArrayView2<'_, f32> {
        match &self.0 {
            Source::Borrowed(view) => view.view(),
            Source::Shared(storage) => storage.matrix(),
        }
    }

    /// A matrix with the same columns and no rows.
    pub fn without_rows(&self) -> Features<'static> {
        Array2::zeros((0, self.view().ncols())).into()
    }
}

impl Storage for Array2<f32> {
    fn matrix(&self) -> ArrayView2<'_, f32> {
        self.view()
    }
}

impl<'a, 'view: 'a> From<ArrayView2<'view, f32>> for Features<'a> {
    fn from(view: ArrayView2<'view, f32>) -> Self {
        Self(Source::Borrowed(view))
    }
}

impl From<Array2<f32>> for Features<'_> {
    fn from(array: Array2<f32>) -> Self {
        Arc::new(array).into()
    }
}

impl<S: Storage + 'static> From<Arc<S>> for Features<'_> {
    fn from(storage: Arc<S>) -> Self {
        Self(Source::Shared(storage))
    }
}

impl fmt::Debug for Features<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Features").field(&self.view().dim()).finish()
    }
}
