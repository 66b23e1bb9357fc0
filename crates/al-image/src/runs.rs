//! Horizontal stretches of pixels, and the connected parts that they form.

use std::ops::Range;

/// Columns `start..end` of row `y`.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub y: usize,
    pub start: usize,
    pub end: usize,
}

/// When two pixels count as connected.
#[derive(Clone, Copy, PartialEq)]
pub enum Touch {
    Sides,
    SidesOrCorners,
}

impl Run {
    pub fn columns(self) -> Range<usize> {
        self.start..self.end
    }

    /// Where its pixels are in an image of this width.
    pub fn indices(self, width: usize) -> Range<usize> {
        self.y * width + self.start..self.y * width + self.end
    }
}

/// The part to which each run belongs, and the number of parts. Both go by reading order.
pub fn label(runs: &[Run], touch: Touch) -> (Vec<usize>, usize) {
    let reach = usize::from(touch == Touch::SidesOrCorners);
    let mut parents: Vec<usize> = (0..runs.len()).collect();
    let mut first_above = 0;
    for (index, run) in runs.iter().enumerate() {
        while (runs[first_above].y + 1, runs[first_above].end + reach) <= (run.y, run.start) {
            first_above += 1;
        }
        let touches = |&above: &usize| runs[above].y < run.y && runs[above].start < run.end + reach;
        for above in (first_above..index).take_while(touches) {
            let (a, b) = (root(&mut parents, above), root(&mut parents, index));
            parents[a.max(b)] = a.min(b);
        }
    }
    // A parent comes before its child, so it has its number by the time the child is reached.
    let mut n_parts = 0;
    for index in 0..runs.len() {
        let is_root = parents[index] == index;
        parents[index] = if is_root {
            n_parts
        } else {
            parents[parents[index]]
        };
        n_parts += usize::from(is_root);
    }
    (parents, n_parts)
}

/// The total `weight` of the runs in each connected part, and the part of each run.
pub fn weigh_parts(runs: &[Run], weight: impl Fn(Run) -> usize) -> (Vec<usize>, Vec<usize>) {
    let (parts, n_parts) = label(runs, Touch::SidesOrCorners);
    let mut weights = vec![0; n_parts];
    runs.iter()
        .zip(&parts)
        .for_each(|(&run, &part)| weights[part] += weight(run));
    (weights, parts)
}

/// The number of pixels in each connected part, and the part of each run.
pub fn part_areas(runs: &[Run]) -> (Vec<usize>, Vec<usize>) {
    weigh_parts(runs, |run| run.columns().len())
}

fn root(parents: &mut [usize], mut index: usize) -> usize {
    while parents[index] != index {
        parents[index] = parents[parents[index]];
        index = parents[index];
    }
    index
}
