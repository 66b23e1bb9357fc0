//! The fast path for runs of plain decimal numbers, which are nearly all of a large table.
//!
//! The cells' ends are found 64 bytes at a time, before any cell is parsed. No number then waits
//! for the one before it, and digits are converted eight at a time in an integer register.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

/// The longest cell that is converted here, and the bytes read to do so.
const LONGEST: usize = 26;
const READ: usize = 48;

#[derive(Clone, Copy)]
pub(super) struct NumberScanner {
    level: Level,
    delimiter: u8,
    mark: u8,
}

impl NumberScanner {
    /// `mark` is the decimal mark. If it is also the delimiter, fractions are in quotes, and are
    /// left to the caller like any quoted cell.
    pub fn new(level: Level, delimiter: u8, mark: u8) -> Self {
        Self {
            level,
            delimiter,
            mark,
        }
    }

    /// Reads cells from the front of `bytes` into `row`, at the places `targets`. It stops at the
    /// row's end, at any cell that is not just a finite number, and near the end of `bytes`.
    /// Gives the cells read and their length, with the separator after each.
    #[inline]
    pub fn scan(self, bytes: &[u8], targets: &[usize], row: &mut [f32]) -> (usize, usize) {
        dispatch!(self.level, simd => self.scan_with(simd, bytes, targets, row))
    }

    #[inline(always)]
    fn scan_with<S: Simd>(
        self,
        simd: S,
        bytes: &[u8],
        targets: &[usize],
        row: &mut [f32],
    ) -> (usize, usize) {
        let (mut unread, mut start, mut offset) = (targets.iter(), 0, 0);
        'row: while let Some(window) = bytes.get(offset..offset + 64 + READ) {
            let window = u8x64::from_slice(simd, &window[..64]);
            let line_ends = (window.simd_eq(b'\n') | window.simd_eq(b'\r')).to_bitmask();
            let in_this_line = line_ends ^ line_ends.wrapping_sub(1);
            let mut ends = (window.simd_eq(self.delimiter).to_bitmask() | line_ends) & in_this_line;
            while ends != 0 {
                let end = offset + ends.trailing_zeros() as usize;
                ends &= ends - 1;
                let (Some(&target), Some(cell)) =
                    (unread.as_slice().first(), bytes[start..].first_chunk())
                else {
                    break 'row;
                };
                // `or_else` is not inlined here, and its call would spill every register.
                row[target] = match decimal(cell, end - start, self.mark) {
                    Some(value) => value,
                    None => match self.general(&bytes[start..end]) {
                        Some(value) => value,
                        None => break 'row,
                    },
                };
                unread.next();
                start = end + 1;
            }
            if line_ends != 0 {
                break;
            }
            offset += 64;
        }
        (targets.len() - unread.len(), start)
    }

    #[cold]
    #[inline(never)]
    fn general(self, cell: &[u8]) -> Option<f32> {
        fast_float2::parse::<f32, _>(cell)
            .ok()
            .filter(|value| value.is_finite() && self.mark == b'.')
    }
}

/// The value of the first `length` bytes, if they are of the form `-123.456` with one to seven
/// digits before the mark. It is summed in `f64`, whose error is far below that of an `f32`.
#[inline(always)]
fn decimal(cell: &[u8; READ], length: usize, mark: u8) -> Option<f32> {
    let sign = usize::from(cell[0] == b'-');
    let word = digits_at(cell, sign);
    let n_whole = non_digits(word).trailing_zeros() as usize / 8;
    let whole = match n_whole {
        1..=4 => four_digits((word as u32) << (32 - 8 * n_whole)),
        5..=7 => eight_digits(word << (64 - 8 * n_whole)),
        _ => return None,
    };
    let mut at = sign + n_whole;
    if at == length {
        return Some(f32::from_bits(
            (whole as f32).to_bits() | (sign as u32) << 31,
        ));
    }
    if cell[at] != mark || length > LONGEST {
        return None;
    }
    at += 1;
    let mut scale = [1e-8, -1e-8][sign];
    let mut sum =
        (i64::from(whole) * 100_000_000 + i64::from(fraction(cell, at, length)?)) as f64 * scale;
    while at + 8 < length {
        at += 8;
        scale *= 1e-8;
        sum += f64::from(fraction(cell, at, length)?) * scale;
    }
    Some(sum as f32)
}

/// The next eight digits of a cell of `length` bytes, padded with zeros.
#[inline(always)]
fn fraction(cell: &[u8; READ], at: usize, length: usize) -> Option<i32> {
    let outside = u64::MAX.unbounded_shl(8 * (length - at) as u32);
    let word = digits_at(cell, at) & !outside;
    (non_digits(word) == 0).then_some(eight_digits(word))
}

/// Eight bytes, the first lowest, in which a digit has become its value.
#[inline(always)]
fn digits_at(cell: &[u8; READ], at: usize) -> u64 {
    let bytes = cell[at..at + 8]
        .try_into()
        .expect("the slice has that length");
    u64::from_le_bytes(bytes) ^ 0x3030_3030_3030_3030
}

/// A word whose lowest set bit is in the first byte that is above 9.
#[inline(always)]
fn non_digits(word: u64) -> u64 {
    (word | word.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080
}

/// Joins neighbouring digits into pairs, pairs into fours and fours into the whole.
#[inline(always)]
fn eight_digits(word: u64) -> i32 {
    let pairs = (word.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i32
}

/// The same for half a word, which needs one multiplication fewer.
#[inline(always)]
fn four_digits(word: u32) -> i32 {
    let pairs = (word.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff;
    (pairs.wrapping_mul(100 << 16 | 1) >> 16) as i32
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn every_level_agrees_with_the_standard_parser() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(2);
        let targets: Vec<usize> = (0..12).collect();
        for _ in 0..20_000 {
            let mut cell = || {
                let number = rng.random_range(-1.0..1.0) * 10_f64.powi(rng.random_range(-6..10));
                let mut text = format!("{number:.*}", rng.random_range(0..28));
                if rng.random_ratio(1, 50) {
                    text = ["", "-", ".", "-.", ".5", "5.", "-0", "1.2345678.9"]
                        .choose(&mut rng)
                        .unwrap()
                        .to_string();
                }
                if rng.random_ratio(1, 20) {
                    text.insert(
                        rng.random_range(0..=text.len()),
                        *['e', '.', '-', ' ', ':', '/', 'é']
                            .choose(&mut rng)
                            .unwrap(),
                    );
                }
                text
            };
            let cells: Vec<String> = (0..10).map(|_| cell()).collect();
            let text = format!("{}\n{}", cells.join(","), "1,".repeat(100));
            let expected: Vec<f32> = cells
                .iter()
                .map_while(|cell| cell.parse().ok().filter(|value: &f32| value.is_finite()))
                .collect();
            for (name, level) in al_simd::supported_levels() {
                let mut row = [0.0; 12];
                let (n_read, length) =
                    NumberScanner::new(level, b',', b'.').scan(text.as_bytes(), &targets, &mut row);
                assert_eq!(row[..n_read], expected, "{name}: {text}");
                assert_eq!(
                    length,
                    cells[..n_read]
                        .iter()
                        .map(|cell| cell.len() + 1)
                        .sum::<usize>()
                );
            }
        }
    }
}
