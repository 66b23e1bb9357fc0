//! From an image to its embedding.

mod object;
mod picture;

use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate, s};

use self::object::{Object, Whitening};
use crate::identity::PATCH;
use crate::network::Network;
use crate::{Download, Error, Framing, NetworkId, Pixels, weights};

/// The blocks whose tokens are averaged for an object. On PlanktonSet that gains half a point over
/// any one of them.
const OBJECT_BLOCKS: usize = 4;

/// A network with its weights, ready to embed images.
pub struct Embedder {
    network: Network,
    framing: Framing,
    /// The side of each, and the embeddings of the places in its grid.
    views: Vec<(usize, Array2<f32>)>,
    whitening: Whitening,
}

impl Embedder {
    /// Loads the network that `id` names, and calls `progress` again and again while a download
    /// lasts.
    pub fn new(id: &NetworkId, progress: impl Fn(Download)) -> Result<Self, Error> {
        id.check()?;
        let network = Network::new(&weights::load(&progress)?, id.n_blocks);
        Ok(Self {
            framing: id.framing,
            views: Vec::from_iter(
                id.sides()
                    .map(|side| (side, network.positions(side / PATCH))),
            ),
            whitening: Whitening::stored(),
            network,
        })
    }

    /// The embedding, in the order of [`NetworkId::names`]. It is always finite.
    pub fn embed(&self, image: Pixels) -> Vec<f32> {
        let views = self
            .views
            .iter()
            .enumerate()
            .map(|(index, (side, positions))| {
                self.embed_view(self.turned(image, index), *side, positions.view())
            });
        let sum = views
            .reduce(|sum, view| sum + view)
            .expect("there is a view");
        (sum / self.views.len() as f32).to_vec()
    }

    /// The image as it lies in the view `index`.
    fn turned<'a>(&self, Pixels(mut values): Pixels<'a>, index: usize) -> Pixels<'a> {
        match self.framing {
            Framing::Photo if index % 2 == 1 => values.invert_axis(Axis(1)),
            Framing::Photo => {}
            Framing::Padded | Framing::Object => {
                if index % 2 == 1 {
                    values.swap_axes(0, 1);
                }
                if index >= 2 {
                    values.slice_collapse(s![..;-1, ..;-1, ..]);
                }
            }
        }
        Pixels(values)
    }

    fn embed_view(&self, image: Pixels, side: usize, positions: ArrayView2<f32>) -> Array1<f32> {
        let square = match self.framing {
            Framing::Padded => picture::padded(image, side),
            Framing::Photo => picture::cropped(image, side),
            Framing::Object => {
                let object = Object::find(image, side);
                let tokens = (self.network).tokens(&object.patches, positions, OBJECT_BLOCKS);
                return self
                    .whitening
                    .apply(&object.mean(tokens.slice(s![1.., ..])));
            }
        };
        let patches = picture::patches(&picture::resized(&square, side));
        let tokens = self.network.tokens(&patches, positions, 1);
        let mean = tokens.slice(s![1.., ..]).mean_axis(Axis(0));
        concatenate![Axis(0), tokens.row(0), mean.expect("there are patches")]
    }
}
