//! Showing the network an object, and little of its background.
//!
//! An object covers about a quarter of its square. Tokens for that quarter alone buy nearly twice
//! the resolution in the same time. The constants were chosen on 2,000 PlanktonSet images.

use std::cmp::Reverse;

use ndarray::{Array1, Array2, ArrayView2};

use super::picture;
use crate::Pixels;
use crate::identity::{OBJECT_WIDTH, PATCH, TOKEN_WIDTH};
use crate::network::{PATCH_VALUES, Patch};
use crate::pixels::Background;

/// The share of the patches that keep a token of their own.
const KEPT_SHARE: f64 = 5.0 / 16.0;

/// The most of those that the object may cover. It is recognised better with some background
/// beside it, so a tightly cropped one is drawn smaller.
const COVERED_SHARE: f64 = 0.75;

/// The patches that stand for an image of one object.
pub struct Object {
    /// Those of most contrast, and then one for the others of each quarter of the picture.
    pub patches: Vec<Patch>,
    /// How much each of the first counts in the object's mean.
    weights: Array1<f32>,
}

impl Object {
    pub fn find(image: Pixels, side: usize) -> Self {
        let (background, n_across) = (image.background(), side / PATCH);
        let n_kept = ((n_across * n_across) as f64 * KEPT_SHARE) as usize;
        let square = picture::padded(image, side);
        let mut patches = by_contrast(
            picture::patches(&picture::resized(&square, side)),
            &background,
        );
        let room = COVERED_SHARE * n_kept as f64 / n_covered(&patches) as f64;
        if room < 1.0 {
            let smaller = picture::resized(&square, (side as f64 * room.sqrt()) as usize);
            let picture = picture::centred(&smaller, side as u32, background.colour);
            patches = by_contrast(picture::patches(&picture), &background);
        }

        let (contrasts, mut patches): (Vec<_>, Vec<_>) = patches.into_iter().unzip();
        let others = patches.split_off(n_kept);
        let quarter_of = |patch: &Patch| cell(patch, n_across).map(|at| 2 * at / n_across);
        for quarter in [[0, 0], [0, 1], [1, 0], [1, 1]] {
            let members = Vec::from_iter(others.iter().filter(|it| quarter_of(it) == quarter));
            patches.extend(merged(&members, n_across));
        }
        // One is added so that a blank image has a mean too.
        let weights = contrasts[..n_kept]
            .iter()
            .map(|&it| (it as f32 + 1.0).sqrt());
        Self {
            patches,
            weights: weights.collect(),
        }
    }

    /// The object's mean of `tokens`, which has a row for each of its patches.
    pub fn mean(&self, tokens: ArrayView2<f32>) -> Array1<f32> {
        let mut sum = Array1::zeros(TOKEN_WIDTH);
        for (&weight, token) in self.weights.iter().zip(tokens.rows()) {
            sum.scaled_add(weight, &token);
        }
        sum / self.weights.sum()
    }
}

/// Each patch with the sum of its squared differences from the background, the greatest first.
/// They are whole numbers, so that every machine finds the same order.
fn by_contrast(patches: Vec<Patch>, background: &Background) -> Vec<(u32, Patch)> {
    let noise = background.noise();
    let contrast = |patch: &Patch| {
        let planes = patch.values.chunks(PATCH * PATCH).zip(background.colour);
        let of_plane = |(values, level): (&[f32], u8)| {
            let beyond = |&value: &f32| (value as u8).abs_diff(level).saturating_sub(noise);
            values
                .iter()
                .map(|value| u32::from(beyond(value)).pow(2))
                .sum::<u32>()
        };
        planes.map(of_plane).sum::<u32>()
    };
    let mut patches = Vec::from_iter(patches.into_iter().map(|patch| (contrast(&patch), patch)));
    patches.sort_by_cached_key(|&(contrast, _)| Reverse(contrast));
    patches
}

/// How many of the first patches hold 98% of all the contrast.
fn n_covered(patches: &[(u32, Patch)]) -> usize {
    let contrasts = patches.iter().map(|&(contrast, _)| u64::from(contrast));
    let (total, mut running) = (contrasts.clone().sum::<u64>(), 0);
    let short_of_it = contrasts.take_while(|contrast| {
        running += contrast;
        50 * running < 49 * total
    });
    1 + short_of_it.count()
}

/// The mean of `members`, at the place of the one that is nearest to their centre.
fn merged(members: &[&Patch], n_across: usize) -> Option<Patch> {
    let count = members.len();
    let sums = [0, 1].map(|axis| {
        members
            .iter()
            .map(|it| cell(it, n_across)[axis])
            .sum::<usize>()
    });
    let off_centre = |patch: &Patch| {
        let [row, column] = cell(patch, n_across);
        (count * row).abs_diff(sums[0]).pow(2) + (count * column).abs_diff(sums[1]).pow(2)
    };
    let place = members
        .iter()
        .min_by_key(|it| (off_centre(it), it.place))?
        .place;
    let mut values = [0.0; PATCH_VALUES];
    for member in members {
        (values.iter_mut().zip(&member.values)).for_each(|(sum, value)| *sum += value);
    }
    Some(Patch {
        values: values.map(|sum| sum / count as f32),
        place,
        count,
    })
}

/// A patch's row and column.
fn cell(patch: &Patch, n_across: usize) -> [usize; 2] {
    [patch.place / n_across, patch.place % n_across]
}

/// A fixed map that shrinks the directions in which an object's mean token moves when the object
/// is turned or mirrored, and keeps the leading principal components of the result.
///
/// `xtask/peers/dinov2_projection.py` fitted it, on FlowCam images. One that is fitted to the pool
/// at hand classifies PlanktonSet no better, and would make an image's features depend on its pool.
pub struct Whitening(Array2<f32>);

impl Whitening {
    pub fn stored() -> Self {
        let bytes: &[u8; OBJECT_WIDTH * TOKEN_WIDTH] = include_bytes!("projection.bin");
        let mut matrix = Array2::from_shape_fn((OBJECT_WIDTH, TOKEN_WIDTH), |(output, input)| {
            f32::from(bytes[output * TOKEN_WIDTH + input].cast_signed())
        });
        for mut row in matrix.rows_mut() {
            row /= row.dot(&row).sqrt();
        }
        Self(matrix)
    }

    pub fn apply(&self, token: &Array1<f32>) -> Array1<f32> {
        self.0.dot(token)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array3, s};

    use super::*;

    /// The patches for a black square on noisy grey.
    fn patches_with_margin(margin: usize) -> Vec<Patch> {
        let mut values = Array3::from_shape_fn((168, 168, 1), |(y, x, _)| 180 + (x * y % 7) as u8);
        values
            .slice_mut(s![margin..168 - margin, margin..168 - margin, ..])
            .fill(0);
        Object::find(Pixels::new(values.view()).unwrap(), 168).patches
    }

    #[test]
    fn the_whole_object_keeps_its_patches_however_tightly_it_is_cropped() {
        for margin in [1, 20, 70] {
            let patches = patches_with_margin(margin);
            assert_eq!(patches.len(), 49);
            assert_eq!(patches.iter().map(|patch| patch.count).sum::<usize>(), 144);
            let is_light = |patch: &Patch| patch.values.iter().all(|&value| value > 160.0);
            assert!(
                !is_light(&patches[0]) && patches[45..].iter().all(is_light),
                "{margin}"
            );
        }
    }

    #[test]
    fn noise_is_no_reason_to_draw_an_object_smaller() {
        let patches = patches_with_margin(70);
        assert!(
            patches[..4]
                .iter()
                .all(|patch| patch.values == [0.0; PATCH_VALUES])
        );
    }
}
