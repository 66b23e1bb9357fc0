//! The convex hull of a set of pixels, taken as unit squares.

use crate::runs::Run;

/// The size of a convex hull.
pub struct Hull {
    pub area: f64,
    pub perimeter: f64,
}

type Corner = (i64, i64);

impl Hull {
    /// By Andrew's monotone chain, down the left ends of the rows and up the right ends.
    pub fn of(runs: &[Run]) -> Self {
        let rows = runs.chunk_by(|a, b| a.y == b.y).map(|row| {
            (
                row[0].start as i64,
                row[row.len() - 1].end as i64,
                row[0].y as i64,
            )
        });
        let mut corners = chain(
            rows.clone()
                .flat_map(|(left, _, y)| [(left, y), (left, y + 1)]),
        );
        corners.extend(chain(
            rows.rev()
                .flat_map(|(_, right, y)| [(right, y + 1), (right, y)]),
        ));

        let mut hull = Self {
            area: 0.0,
            perimeter: 0.0,
        };
        for (&a, &b) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            hull.area -= turn((0, 0), a, b) as f64 / 2.0;
            hull.perimeter += (((b.0 - a.0).pow(2) + (b.1 - a.1).pow(2)) as f64).sqrt();
        }
        hull
    }
}

fn chain(points: impl Iterator<Item = Corner>) -> Vec<Corner> {
    let mut chain: Vec<Corner> = Vec::with_capacity(64);
    for point in points {
        // Two rows meet on each grid line, and the inner of their two corners must not count.
        let hidden = |&[a, b]: &[Corner; 2]| b.1 == point.1 && turn(a, b, point) <= 0;
        if chain.last_chunk().is_some_and(hidden) {
            continue;
        }
        while chain
            .last_chunk()
            .is_some_and(|&[a, b]| turn(a, b, point) >= 0)
        {
            chain.pop();
        }
        chain.push(point);
    }
    chain
}

/// Twice the triangle's area; negative if it turns anticlockwise on the screen.
fn turn(a: Corner, b: Corner, c: Corner) -> i64 {
    (b.0 - a.0) * (c.1 - a.1) - (b.1 - a.1) * (c.0 - a.0)
}
