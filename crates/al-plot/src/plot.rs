//! What a plot shows.

/// A pair of axes with any number of series, and a legend below.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plot {
    /// The heading.
    pub title: String,
    /// What the horizontal axis measures.
    pub x_label: String,
    /// What the vertical axis measures.
    pub y_label: String,
    /// The series, each drawn over those before it.
    pub series: Vec<Series>,
}

/// Points that are drawn alike.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// Its entry in the legend. A series with an empty name has none.
    pub name: String,
    /// How the points are drawn.
    pub mark: Mark,
    /// An index into a palette of eight that colour-blind readers can tell apart, used in a cycle.
    /// Colour 0 is grey, for a baseline.
    pub colour: usize,
    /// The points, in drawing order. Any that is not finite is left out.
    pub points: Vec<Point>,
}

/// One point of a series.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// The horizontal position.
    pub x: f64,
    /// The vertical position.
    pub y: f64,
    /// The low and high ends of a band around `y`. Only [`Mark::Line`] shows it.
    pub interval: Option<(f64, f64)>,
}

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// A line through the points, over their band.
    Line,
    /// A dashed line, for a reference.
    Dashes,
    /// A dot at each point.
    Dots,
    /// A ring at each point, large enough to single out a dot.
    Rings,
}

/// Why a plot could not be drawn.
#[derive(Debug, thiserror::Error)]
#[error("the plot could not be drawn")]
pub struct Error(#[from] plotters::drawing::DrawingAreaErrorKind<std::io::Error>);

impl From<(f64, f64)> for Point {
    fn from((x, y): (f64, f64)) -> Self {
        Self {
            x,
            y,
            interval: None,
        }
    }
}
