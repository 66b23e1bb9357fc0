//! Drawing a plot with plotters.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::{Error, Mark, Plot, Point, Series};

/// Plotters rounds to whole units, which makes curves jagged, so a pixel is this many units.
pub(crate) const PX: i32 = 4;
pub(crate) const WIDTH: i32 = 560 * PX;
const CHART_HEIGHT: i32 = 380 * PX;
pub(crate) const LEGEND_ROW_HEIGHT: i32 = 20 * PX;
pub(crate) const MARGIN: i32 = 14 * PX;
const Y_AXIS_WIDTH: i32 = 66 * PX;
const MAX_TICKS: usize = 11;
const TITLE_CHARS: usize = 64;
const NAME_CHARS: usize = 48;

pub(crate) const INK: RGBColor = RGBColor(40, 40, 40);
/// Grey, then the colours of Okabe and Ito.
pub(crate) const PALETTE: [RGBColor; 8] = [
    RGBColor(110, 110, 110),
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

pub(crate) type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Axes = Cartesian2d<RangedCoordf64, RangedCoordf64>;

impl Plot {
    /// The plot as an SVG document, 560 pixels wide.
    pub fn to_svg(&self) -> Result<String, Error> {
        self.draw(Ticks::Plain)
    }

    /// Like [`to_svg`](Self::to_svg), with both axes logarithmic. Only positive points are shown.
    pub fn to_log_svg(&self) -> Result<String, Error> {
        let mut logs = self.clone();
        for point in logs.series.iter_mut().flat_map(|it| &mut it.points) {
            *point = Point {
                x: point.x.log10(),
                y: point.y.log10(),
                interval: (point.interval).map(|(low, high)| (low.log10(), high.log10())),
            };
        }
        logs.draw(Ticks::PowersOfTen)
    }

    fn draw(&self, ticks: Ticks) -> Result<String, Error> {
        let named = || self.series.iter().filter(|series| !series.name.is_empty());
        let (places, height) = lay_out_legend(named().map(|it| &*it.name), CHART_HEIGHT);
        document(&self.title, height, |canvas| {
            self.draw_chart(canvas, ticks)?;
            (named().zip(places)).try_for_each(|(it, place)| draw_legend_entry(canvas, it, place))
        })
    }

    fn draw_chart(&self, canvas: &Canvas, ticks: Ticks) -> Result<(), Error> {
        let points = || self.series.iter().flat_map(finite_points);
        let x_range = axis_range(points().map(|point| point.x));
        let y_range = axis_range(points().flat_map(|point| {
            let (low, high) = band(point).unwrap_or((point.y, point.y));
            [point.y, low, high]
        }));
        let [(x_range, n_x, x_format), (y_range, n_y, y_format)] =
            [x_range, y_range].map(|range| ticks.axis(range));
        let mut chart = ChartBuilder::on(&canvas.split_vertically(CHART_HEIGHT).0)
            .margin(MARGIN)
            .margin_top(3 * MARGIN)
            .margin_right(2 * MARGIN)
            .x_label_area_size(42 * PX)
            .y_label_area_size(Y_AXIS_WIDTH)
            .build_cartesian_2d(x_range, y_range)?;
        chart
            .configure_mesh()
            .x_desc(printable(&self.x_label, TITLE_CHARS))
            .y_desc(printable(&self.y_label, NAME_CHARS))
            .x_labels(n_x)
            .y_labels(n_y)
            .x_label_formatter(&x_format)
            .y_label_formatter(&y_format)
            .label_style(font(15))
            .axis_desc_style(font(16))
            .axis_style(INK.stroke_width(PX.unsigned_abs()))
            .bold_line_style(BLACK.mix(0.08).stroke_width(PX.unsigned_abs()))
            .max_light_lines(0)
            .set_all_tick_mark_size(4 * PX)
            .draw()?;
        // All bands go first, so that none tints another series' line.
        for series in self
            .series
            .iter()
            .filter(|series| series.mark == Mark::Line)
        {
            draw_band(chart.plotting_area(), series)?;
        }
        for series in &self.series {
            let place = |point: &Point| chart.backend_coord(&(point.x, point.y));
            draw_marks(canvas, series, finite_points(series).map(place).collect())?;
        }
        Ok(())
    }
}

/// What the numbers along an axis stand for.
#[derive(Clone, Copy)]
enum Ticks {
    Plain,
    PowersOfTen,
}

type TickFormat = Box<dyn Fn(&f64) -> String>;

impl Ticks {
    /// The range of an axis that shows `range`, the most ticks that it may have, and their texts.
    fn axis(self, range: Range<f64>) -> (Range<f64>, usize, TickFormat) {
        match self {
            Self::Plain => (range.clone(), MAX_TICKS, Box::new(tick_format(&range))),
            Self::PowersOfTen => {
                let whole = range.start.floor()..range.end.ceil();
                let n_ticks = MAX_TICKS.min((whole.end - whole.start) as usize + 1);
                let format = |power: &f64| match power.round() as i32 {
                    power @ -3..=4 => 10_f32.powi(power).to_string(),
                    power => format!("1e{power}"),
                };
                (whole, n_ticks, Box::new(format))
            }
        }
    }
}

/// An SVG document of this `height`, with its `title` and whatever `draw` adds.
pub(crate) fn document(
    title: &str,
    height: i32,
    draw: impl FnOnce(&Canvas) -> Result<(), Error>,
) -> Result<String, Error> {
    let mut svg = String::new();
    {
        let size = (WIDTH.unsigned_abs(), height.unsigned_abs());
        let canvas = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        canvas.fill(&WHITE)?;
        let centred = font(18).pos(Pos::new(HPos::Center, VPos::Top));
        canvas.draw_text(
            &printable(title, TITLE_CHARS),
            &centred,
            (WIDTH / 2, MARGIN),
        )?;
        draw(&canvas)?;
        canvas.present()?;
    }
    // The view box stays in units, and the size on the page goes back to pixels.
    let size = |unit| format!(r#"width="{}" height="{}""#, WIDTH / unit, height / unit);
    Ok(svg.replacen(&size(1), &size(PX), 1))
}

/// Where the entry of each of the `names` begins, flowing left to right in rows from `top`, and
/// where the legend ends.
pub(crate) fn lay_out_legend<'a>(
    names: impl Iterator<Item = &'a str>,
    top: i32,
) -> (Vec<(i32, i32)>, i32) {
    let left = MARGIN + Y_AXIS_WIDTH;
    let (mut x, mut y, mut places) = (left, top, Vec::new());
    for name in names {
        // The viewer chooses the font, so a generous width for each character has to do.
        let width = (42 + 7 * name.chars().take(NAME_CHARS).count() as i32) * PX;
        if x > left && x + width > WIDTH {
            (x, y) = (left, y + LEGEND_ROW_HEIGHT);
        }
        places.push((x, y));
        x += width;
    }
    let end = places.last().map_or(top, |&(_, y)| y + LEGEND_ROW_HEIGHT);
    (places, end)
}

fn draw_band(area: &DrawingArea<SVGBackend, Axes>, series: &Series) -> Result<(), Error> {
    let ends: Vec<_> = finite_points(series)
        .filter_map(|point| Some((point.x, band(point)?)))
        .collect();
    let lower = ends.iter().map(|&(x, (low, _))| (x, low));
    let upper = ends.iter().rev().map(|&(x, (_, high))| (x, high));
    Ok(area.draw(&Polygon::new(
        Vec::from_iter(lower.chain(upper)),
        colour(series).mix(0.18),
    ))?)
}

fn draw_marks(canvas: &Canvas, series: &Series, places: Vec<(i32, i32)>) -> Result<(), Error> {
    let stroke = colour(series).stroke_width(7);
    let circles = |radius: i32, style: ShapeStyle| {
        places
            .iter()
            .try_for_each(|&place| canvas.draw(&Circle::new(place, radius, style)))
    };
    match series.mark {
        Mark::Rings => circles(6 * PX, stroke)?,
        Mark::Line if places.len() > 1 => canvas.draw(&PathElement::new(places, stroke))?,
        Mark::Dashes => canvas.draw(&DashedPathElement::new(places, 6 * PX, 4 * PX, stroke))?,
        // A line of one point would be invisible.
        Mark::Dots | Mark::Line => circles(3 * PX, colour(series).filled())?,
    }
    Ok(())
}

fn draw_legend_entry(canvas: &Canvas, series: &Series, (x, y): (i32, i32)) -> Result<(), Error> {
    let sample = match series.mark {
        Mark::Line | Mark::Dashes => vec![(x, y), (x + 18 * PX, y)],
        Mark::Dots | Mark::Rings => vec![(x + 12 * PX, y)],
    };
    draw_marks(canvas, series, sample)?;
    draw_legend_name(canvas, &series.name, (x, y))
}

pub(crate) fn draw_legend_name(
    canvas: &Canvas,
    name: &str,
    (x, y): (i32, i32),
) -> Result<(), Error> {
    let style = font(15).pos(Pos::new(HPos::Left, VPos::Center));
    Ok(canvas.draw_text(&printable(name, NAME_CHARS), &style, (x + 24 * PX, y))?)
}

fn finite_points(series: &Series) -> impl Iterator<Item = &Point> {
    series
        .points
        .iter()
        .filter(|point| is_drawable(point.x) && is_drawable(point.y))
}

fn band(point: &Point) -> Option<(f64, f64)> {
    point
        .interval
        .filter(|&(low, high)| is_drawable(low) && is_drawable(high))
}

/// Finite, with room to spare for the arithmetic on axis ranges.
fn is_drawable(value: f64) -> bool {
    value.abs() < 1e300
}

/// A range a little wider than `values`, and never empty.
fn axis_range(values: impl Iterator<Item = f64>) -> Range<f64> {
    let ends = values.map(|value| (value, value));
    let (low, high) = ends
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        .unwrap_or((0.0, 1.0));
    let scale = low.abs().max(1.0);
    let padding = if high - low > 1e-6 * scale {
        0.03 * (high - low)
    } else {
        0.05 * scale
    };
    low - padding..high + padding
}

/// Writes all of an axis's ticks with the decimal places that their step needs.
fn tick_format(range: &Range<f64>) -> impl Fn(&f64) -> String + use<> {
    let ticks = RangedCoordf64::from(range.clone()).key_points(MAX_TICKS);
    let step = ticks.get(1).map_or(1.0, |second| second - ticks[0]);
    // Steps are 1, 2 or 5 times a power of ten, give or take rounding.
    let places = (-(1.01 * step).log10()).ceil() as usize;
    move |&tick| {
        format!(
            "{:.places$}",
            if tick.abs() < step / 2.0 { 0.0 } else { tick }
        )
    }
}

/// `text` cut to fit, without the characters that XML cannot hold. Plotters escapes markup.
pub(crate) fn printable(text: &str, max_chars: usize) -> String {
    let is_forbidden = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let mut chars = text.chars().map(|c| if is_forbidden(c) { ' ' } else { c });
    let mut shown: String = chars.by_ref().take(max_chars).collect();
    shown.extend(chars.next().map(|_| '…'));
    shown
}

fn colour(series: &Series) -> RGBColor {
    PALETTE[series.colour % PALETTE.len()]
}

pub(crate) fn font(size: i32) -> TextStyle<'static> {
    ("sans-serif", size * PX).into_font().color(&INK)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plot_of(name: &str, mark: Mark, points: &[(f64, f64)]) -> String {
        let point = |&(x, y): &(f64, f64)| Point {
            x,
            y,
            interval: Some((y - 0.1, y + 0.1)),
        };
        let series = Series {
            name: name.into(),
            mark,
            colour: 9,
            points: points.iter().map(point).collect(),
        };
        let plot = Plot {
            title: name.into(),
            x_label: name.into(),
            y_label: name.into(),
            series: vec![series],
        };
        plot.to_svg().unwrap()
    }

    #[test]
    fn markup_and_control_characters_in_names_stay_text() {
        let svg = plot_of(
            "<script>a & \"b\"</script>\0]]>",
            Mark::Line,
            &[(0.0, 0.0), (1.0, 1.0)],
        );
        let document = roxmltree::Document::parse(&svg).unwrap();
        assert!(
            !document
                .descendants()
                .any(|node| node.has_tag_name("script"))
        );
        let texts = document
            .descendants()
            .filter(|node| node.has_tag_name("text"));
        let shown =
            texts.filter(|node| node.text().unwrap().trim() == "<script>a & \"b\"</script> ]]>");
        assert_eq!(shown.count(), 4, "the title, both axes and the legend");
    }

    #[test]
    fn a_rising_line_is_drawn_left_to_right_and_upwards() {
        let svg = plot_of("", Mark::Line, &[(0.0, 0.0), (1.0, 1.0)]);
        let document = roxmltree::Document::parse(&svg).unwrap();
        assert_eq!(document.root_element().attribute("width"), Some("560"));
        let line = document
            .descendants()
            .find(|node| node.attribute("stroke") == Some("#0072B2"));
        let numbers = line
            .unwrap()
            .attribute("points")
            .unwrap()
            .trim()
            .split([' ', ',']);
        let numbers: Vec<i32> = numbers.map(|number| number.parse().unwrap()).collect();
        assert!(
            numbers[0] < numbers[2] && numbers[1] > numbers[3],
            "{numbers:?}"
        );
        assert_eq!(
            document
                .descendants()
                .filter(|node| node.has_tag_name("polygon"))
                .count(),
            1
        );
    }

    #[test]
    fn logarithmic_axes_have_a_tick_at_each_power_of_ten() {
        let points = [(2.0, 0.02), (50.0, 0.0), (800.0, 0.7)].map(Point::from);
        let series = Series {
            name: String::new(),
            mark: Mark::Line,
            colour: 1,
            points: points.into(),
        };
        let plot = Plot {
            series: vec![series],
            ..Plot::default()
        };
        let svg = plot.to_log_svg().unwrap();
        let document = roxmltree::Document::parse(&svg).unwrap();
        let texts = document.descendants().filter(|node| node.is_text());
        let texts = texts.map(|node| node.text().unwrap().trim());
        let ticks = Vec::from_iter(texts.filter(|text| !text.is_empty()));
        assert_eq!(ticks, ["0.01", "0.1", "1", "1", "10", "100", "1000"]);
    }

    #[test]
    fn empty_flat_and_non_finite_series_still_give_a_document() {
        let cases: [&[(f64, f64)]; 4] = [
            &[],
            &[(3.0, 1.0)],
            &[(1.0, 1e20), (2.0, 1e20)],
            &[
                (0.0, f64::NAN),
                (f64::INFINITY, 0.0),
                (1.0, 0.5),
                (f64::MAX, f64::MIN),
            ],
        ];
        for points in cases {
            for mark in [Mark::Line, Mark::Dashes, Mark::Dots, Mark::Rings] {
                let svg = plot_of("name", mark, points);
                assert!(roxmltree::Document::parse(&svg).is_ok() && !svg.contains("NaN"));
            }
        }
    }
}
