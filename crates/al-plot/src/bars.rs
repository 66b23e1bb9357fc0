//! Bars that show what each of several wholes is made of.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::Error;
use crate::svg::{
    Canvas, INK, LEGEND_ROW_HEIGHT, MARGIN, PALETTE, PX, WIDTH, document, draw_legend_name, font,
    lay_out_legend, printable,
};

const TOP: i32 = 3 * MARGIN;
const RIGHT: i32 = WIDTH - 2 * MARGIN;
const ROW_HEIGHT: i32 = 20 * PX;
/// More bars than this share its room, and only some of them are named.
const MAX_NAMED: usize = 40;
const NAME_CHARS: usize = 34;

/// One horizontal bar for each whole, divided by the shares of its parts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StackedBars {
    /// The heading.
    pub title: String,
    /// What the shares are of.
    pub x_label: String,
    /// The name of each part, and its colour as in [`Series`](crate::Series).
    pub parts: Vec<(String, usize)>,
    /// The bars, from the top.
    pub bars: Vec<Bar>,
}

/// One whole.
#[derive(Clone, Debug, PartialEq)]
pub struct Bar {
    /// What it is called.
    pub name: String,
    /// The size of each part. One that is not a positive number is left out.
    pub sizes: Vec<f64>,
}

impl StackedBars {
    /// The bars as an SVG document, 560 pixels wide.
    pub fn to_svg(&self) -> Result<String, Error> {
        let names = self.bars.iter().map(|bar| bar.name.chars().count());
        let left = 2 * MARGIN + 6 * PX * names.max().unwrap_or(0).min(NAME_CHARS) as i32;
        let bottom = TOP + ROW_HEIGHT * self.bars.len().min(MAX_NAMED) as i32;
        let parts = self.parts.iter().map(|(name, _)| &**name);
        let (places, height) = lay_out_legend(parts, bottom + 3 * LEGEND_ROW_HEIGHT);
        document(&self.title, height, |canvas| {
            self.draw_bars(canvas, left, bottom)?;
            self.draw_axis(canvas, left, bottom)?;
            for ((name, colour), (x, y)) in self.parts.iter().zip(places) {
                let corners = [(x + 6 * PX, y - 6 * PX), (x + 18 * PX, y + 6 * PX)];
                canvas.draw(&Rectangle::new(corners, fill(*colour)))?;
                draw_legend_name(canvas, name, (x, y))?;
            }
            Ok(())
        })
    }

    fn draw_bars(&self, canvas: &Canvas, left: i32, bottom: i32) -> Result<(), Error> {
        let n_bars = self.bars.len();
        let y = |at: usize| TOP + (at * (bottom - TOP) as usize / n_bars) as i32;
        let gap = if n_bars > MAX_NAMED { 0 } else { 2 * PX };
        let style = font(13).pos(Pos::new(HPos::Right, VPos::Center));
        for (at, bar) in self.bars.iter().enumerate() {
            if at.is_multiple_of(n_bars.div_ceil(MAX_NAMED)) {
                let place = (left - 6 * PX, y(at).midpoint(y(at + 1)));
                canvas.draw_text(&shortened(&bar.name), &style, place)?;
            }
            let parts = bar.sizes.iter().zip(&self.parts);
            let parts = parts.filter(|(size, _)| size.is_finite() && **size > 0.0);
            let total: f64 = parts.clone().map(|(size, _)| size).sum();
            let x = |sum: f64| left + (f64::from(RIGHT - left) * sum / total).round() as i32;
            let mut sum = 0.0;
            for (size, (_, colour)) in parts {
                let corners = [(x(sum), y(at) + gap), (x(sum + size), y(at + 1) - gap)];
                canvas.draw(&Rectangle::new(corners, fill(*colour)))?;
                sum += size;
            }
        }
        Ok(())
    }

    fn draw_axis(&self, canvas: &Canvas, left: i32, bottom: i32) -> Result<(), Error> {
        let style = |size| font(size).pos(Pos::new(HPos::Center, VPos::Top));
        for quarter in 0..=4 {
            let x = left + (RIGHT - left) * quarter / 4;
            let tick = [(x, bottom), (x, bottom + 4 * PX)];
            canvas.draw(&PathElement::new(tick, INK.stroke_width(PX.unsigned_abs())))?;
            let text = format!("{}%", 25 * quarter);
            canvas.draw_text(&text, &style(15), (x, bottom + 8 * PX))?;
        }
        let place = (left.midpoint(RIGHT), bottom + 28 * PX);
        Ok(canvas.draw_text(&printable(&self.x_label, 48), &style(16), place)?)
    }
}

/// A long name without its middle, since names in a series differ at either end.
fn shortened(name: &str) -> String {
    let n_chars = name.chars().count();
    let name = match n_chars.checked_sub(NAME_CHARS + 1) {
        None => name.to_owned(),
        Some(_) => {
            let head = name.chars().take(NAME_CHARS / 2 - 1);
            let tail = name.chars().skip(n_chars - NAME_CHARS / 2);
            head.chain(['…']).chain(tail).collect()
        }
    };
    printable(&name, NAME_CHARS)
}

fn fill(colour: usize) -> ShapeStyle {
    PALETTE[colour % PALETTE.len()].filled()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_is_as_wide_as_its_share_and_names_stay_text() {
        let bar = |name: &str, sizes: [f64; 2]| Bar {
            name: name.into(),
            sizes: sizes.into(),
        };
        let bars = StackedBars {
            parts: vec![("<b>".into(), 1), ("other".into(), 2)],
            bars: vec![bar("<i>", [30.0, 10.0]), bar("empty", [0.0, f64::NAN])],
            ..StackedBars::default()
        };
        let svg = bars.to_svg().unwrap();
        let document = roxmltree::Document::parse(&svg).unwrap();
        let widths = |colour| {
            let nodes = document.descendants();
            let nodes = nodes.filter(|node| node.attribute("fill") == Some(colour));
            Vec::from_iter(nodes.map(|it| it.attribute("width").unwrap().parse::<f64>().unwrap()))
        };
        let (first, second) = (widths("#0072B2"), widths("#D55E00"));
        assert_eq!(first.len(), 2, "one part and the legend");
        assert!(
            (first[0] / second[0] - 3.0).abs() < 0.01,
            "ends are rounded"
        );
    }
}
