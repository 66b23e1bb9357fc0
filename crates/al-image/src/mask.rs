//! Binary images at one bit a pixel, so that morphology handles 64 pixels in an instruction.

use crate::runs::{self, Run, Touch};

/// Clear pixels on every side of a mask. Nothing is dilated so far that it uses up the last one,
/// so no operation needs a special case for the edge.
pub const MARGIN: usize = 6;

/// A set of pixels. Bit `i` of a row's word `j` is column `64 j + i`.
#[derive(Clone, Debug, PartialEq)]
pub struct Mask {
    words_per_row: usize,
    words: Vec<u64>,
}

impl Mask {
    /// The pixels of a `width`-wide image that are at least `level`. The image has its margin.
    pub fn at_least(pixels: &[u8], width: usize, level: u8) -> Self {
        let words_per_row = width.div_ceil(64);
        let mut words = Vec::with_capacity(words_per_row * (pixels.len() / width));
        for chunk in pixels.chunks_exact(width).flat_map(|row| row.chunks(64)) {
            let mut flags = [0; 64];
            flags
                .iter_mut()
                .zip(chunk)
                .for_each(|(flag, &pixel)| *flag = u8::from(pixel >= level));
            // The product moves the low bit of each of eight bytes into its top byte.
            let pack = |eight: [u8; 8]| {
                (u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
            };
            let eights = flags.as_chunks().0;
            words.push(u64::from_le_bytes(std::array::from_fn(|index| {
                pack(eights[index])
            })));
        }
        Self {
            words_per_row,
            words,
        }
    }

    pub fn contains(&self, x: usize, y: usize) -> bool {
        self.words[y * self.words_per_row + x / 64] >> (x % 64) & 1 == 1
    }

    pub fn area(&self) -> f64 {
        self.words
            .iter()
            .map(|word| u64::from(word.count_ones()))
            .sum::<u64>() as f64
    }

    /// The horizontal stretches of set pixels, in reading order.
    pub fn runs(&self) -> Vec<Run> {
        let mut runs = Vec::with_capacity(self.words.len());
        for (y, row) in self.words.chunks_exact(self.words_per_row).enumerate() {
            let mut open = None;
            for (index, &word) in row.iter().enumerate() {
                let mut changes = word ^ (word << 1 | u64::from(open.is_some()));
                while changes != 0 {
                    let x = 64 * index + changes.trailing_zeros() as usize;
                    changes &= changes - 1;
                    match open.take() {
                        Some(start) => runs.push(Run { y, start, end: x }),
                        None => open = Some(x),
                    }
                }
            }
            runs.extend(open.map(|start| Run {
                y,
                start,
                end: 64 * row.len(),
            }));
        }
        runs
    }

    /// Dilation by a square of side `2 radius + 1`.
    pub fn dilated(&self, radius: usize) -> Self {
        self.sweep(radius, |a, b, c| a | b | c)
    }

    /// Erosion by a square of side `2 radius + 1`.
    pub fn eroded(&self, radius: usize) -> Self {
        self.sweep(radius, |a, b, c| a & b & c)
    }

    /// What is left when parts thinner than the square are taken away.
    pub fn opened(&self, radius: usize) -> Self {
        self.eroded(radius).dilated(radius)
    }

    /// The mask with gaps narrower than the square filled in.
    pub fn closed(&self, radius: usize) -> Self {
        self.dilated(radius).eroded(radius)
    }

    pub fn without(&self, other: &Self) -> Self {
        let words = self
            .words
            .iter()
            .zip(&other.words)
            .map(|(a, b)| a & !b)
            .collect();
        Self { words, ..*self }
    }

    /// The pixels that have a clear one among their eight neighbours.
    pub fn edge(&self) -> Self {
        self.without(&self.eroded(1))
    }

    /// The mask with every gap set that has no way out to the margin.
    pub fn filled(mut self) -> Self {
        let gaps = Self {
            words: self.words.iter().map(|word| !word).collect(),
            ..self
        }
        .runs();
        let (parts, _) = runs::label(&gaps, Touch::Sides);
        // The first gap is the top margin, so part 0 is the outside.
        for (hole, _) in gaps.iter().zip(parts).filter(|&(_, part)| part != 0) {
            for x in hole.columns() {
                self.words[hole.y * self.words_per_row + x / 64] |= 1 << (x % 64);
            }
        }
        self
    }

    /// Merges each pixel with its neighbours in the row and then in the column, `radius` times.
    ///
    /// The margin lets the whole mask be treated as one long row.
    fn sweep(&self, radius: usize, merge: impl Fn(u64, u64, u64) -> u64) -> Self {
        let (stride, length) = (self.words_per_row, self.words.len());
        let mut words = self.words.clone();
        let mut across = vec![0; length];
        for _ in 0..radius {
            for (out, near) in across[1..].iter_mut().zip(words.windows(3)) {
                *out = merge(
                    near[1] << 1 | near[0] >> 63,
                    near[1],
                    near[1] >> 1 | near[2] << 63,
                );
            }
            let columns = across
                .iter()
                .zip(&across[stride..])
                .zip(&across[2 * stride..]);
            for (out, ((&above, &here), &below)) in words[stride..].iter_mut().zip(columns) {
                *out = merge(above, here, below);
            }
        }
        Self { words, ..*self }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn morphology_agrees_with_its_definition_across_word_boundaries() {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        for (width, density) in [(13, 0.5), (64, 0.02), (65, 0.95), (128, 0.99), (150, 0.1)] {
            let height = 30;
            let inside = |at: usize, length| (MARGIN..length - MARGIN).contains(&at);
            let pixels: Vec<u8> = (0..width * height)
                .map(|at| {
                    inside(at % width, width)
                        && inside(at / width, height)
                        && rng.random_bool(density)
                })
                .map(u8::from)
                .collect();
            let mask = Mask::at_least(&pixels, width, 1);
            let listed: Vec<_> = mask
                .runs()
                .iter()
                .flat_map(|run| run.columns().map(|x| run.y * width + x))
                .collect();
            assert_eq!(
                listed,
                (0..pixels.len())
                    .filter(|&at| pixels[at] == 1)
                    .collect::<Vec<_>>()
            );

            for radius in 1..MARGIN {
                let (dilated, eroded) = (mask.dilated(radius), mask.eroded(radius));
                for (x, y) in (0..pixels.len()).map(|at| (at % width, at / width)) {
                    let near = |at: &&usize| {
                        (*at % width).abs_diff(x).max((*at / width).abs_diff(y)) <= radius
                    };
                    let n_set = listed.iter().filter(near).count();
                    assert_eq!(dilated.contains(x, y), n_set > 0);
                    assert_eq!(eroded.contains(x, y), n_set == (2 * radius + 1).pow(2));
                }
            }
        }
    }
}
