//! Results on stdout; notes, logs and progress on stderr.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use al_data::Report;
use al_model::{DataOptions, Dataset, Progress, Remedy};
use anyhow::Result;
use comfy_table::{CellAlignment, Table, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tracing::Level;

use crate::advice;

const SPINNER: &str = "{spinner} {msg} {elapsed}";
const COUNT: &str = "{msg} {wide_bar} {human_pos}/{human_len}, {eta} left";
const SHARE: &str = "{msg} {wide_bar} {percent}%, {eta} left";
/// For a few long steps, which say little about the time left.
const SLOW_COUNT: &str = "{spinner} {msg} {wide_bar} {human_pos}/{human_len} after {elapsed}";
const SLOW_SHARE: &str = "{spinner} {msg} {wide_bar} {percent}% after {elapsed}";

/// The user's terminal, or whatever stands in for it.
pub struct Console {
    json: bool,
    shows_progress: bool,
    /// The title and the bar of the stage that is under way.
    bar: Mutex<Option<(&'static str, ProgressBar)>>,
}

impl Console {
    /// Also starts logging, in more detail the higher `verbosity` is.
    pub fn new(json: bool, verbosity: u8) -> Self {
        let level = match verbosity {
            0 => Level::WARN,
            1 => Level::DEBUG,
            _ => Level::TRACE,
        };
        let log = tracing_subscriber::fmt()
            .with_max_level(level)
            .with_writer(io::stderr)
            .log_internal_errors(false);
        match verbosity {
            0 => log.without_time().with_target(false).init(),
            _ => log
                .with_timer(tracing_subscriber::fmt::time::uptime())
                .init(),
        }
        Self {
            json,
            shows_progress: io::stderr().is_terminal() && verbosity == 0,
            bar: Mutex::new(None),
        }
    }

    /// Whether the user asked for JSON.
    pub fn wants_json(&self) -> bool {
        self.json
    }

    /// Shows how far a job has come, until the next note or result.
    pub fn show(&self, progress: Progress) {
        let thousandths = |share: f64| ((1000.0 * share) as usize, 1000);
        match progress {
            Progress::Reading => self.show_busy("reading"),
            Progress::Downloading { share } => self.draw(
                "downloading DINOv2-small (88 MB)",
                SHARE,
                thousandths(share),
            ),
            Progress::Measuring { done, total } => {
                self.draw("measuring images", COUNT, (done, total))
            }
            Progress::Tuning { done, total } => {
                self.draw("cross-validating", SLOW_COUNT, (done, total))
            }
            Progress::Fitting { share } => self.draw("fitting", SLOW_SHARE, thousandths(share)),
            Progress::Predicting { share } => self.draw("predicting", SHARE, thousandths(share)),
            Progress::Simulating { done, total } => self.draw("trials", SLOW_COUNT, (done, total)),
        }
    }

    /// Shows that a job of unknown length is under way, until the next note or result.
    pub fn show_busy(&self, title: &'static str) {
        self.draw(title, SPINNER, (0, 0));
    }

    fn draw(&self, title: &'static str, template: &str, (done, total): (usize, usize)) {
        let mut current = self.bar.lock().expect("drawing does not panic");
        current.take_if(|(shown, _)| *shown != title);
        let (_, bar) = current.get_or_insert_with(|| {
            tracing::info!("{title}");
            if !self.shows_progress {
                return (title, ProgressBar::hidden());
            }
            let bar = ProgressBar::new(total as u64)
                .with_style(ProgressStyle::with_template(template).expect("the template is valid"))
                .with_message(title)
                .with_finish(ProgressFinish::AndClear);
            bar.enable_steady_tick(Duration::from_millis(100));
            (title, bar)
        });
        // Threads may report out of order.
        bar.set_position(bar.position().max(done as u64));
    }

    /// Says something that is not the result.
    pub fn note(&self, text: impl Display) {
        self.clear();
        // A closed stderr is no reason to give up the job.
        let _ = writeln!(io::stderr(), "{text}");
    }

    /// Says that a result may be wrong.
    pub fn warn(&self, text: impl Display) {
        self.note(format_args!("warning: {text}"));
    }

    /// Where results go.
    pub fn stdout(&self) -> impl Write + use<> {
        self.clear();
        io::BufWriter::new(io::stdout().lock())
    }

    /// Prints the result: `json` if the user asked for it, and otherwise `text`.
    pub fn result(&self, json: serde_json::Value, text: impl Display) -> Result<()> {
        match self.json {
            true => self.print(json),
            false => self.print(text),
        }
    }

    /// Prints the result as it is, and ends the line.
    pub fn print(&self, result: impl Display) -> Result<()> {
        let mut stdout = self.stdout();
        writeln!(stdout, "{result}")?;
        Ok(stdout.flush()?)
    }

    /// Opens a data set, and says what was made of it.
    pub fn open(&self, path: &Path, options: &DataOptions) -> Result<Dataset> {
        let data = Dataset::open(path, options, &|progress| self.show(progress))?;
        self.describe(&data);
        Ok(data)
    }

    /// Says which rows and columns `data` has.
    pub fn describe(&self, data: &Dataset) {
        let (path, n_rows) = (data.path.display(), data.table.ids.len());
        match data.feature_set {
            Some(set) => self.note(format_args!("{path}: {n_rows} images, {set} features")),
            None => self.note(format_args!("{path}: {n_rows} rows")),
        }
        self.report(&data.table.report);
        self.hint(data.hint);
    }

    /// Says what reading did to an input, and what may be wrong with it.
    pub fn report(&self, report: &Report) {
        report.to_string().lines().for_each(|line| self.note(line));
        report
            .warnings
            .iter()
            .for_each(|warning| self.warn(warning));
    }

    /// Says how to overrule what was just reported.
    pub fn hint(&self, hint: Option<Remedy>) {
        hint.into_iter()
            .for_each(|hint| self.note(advice::words(hint)));
    }

    fn clear(&self) {
        self.bar.lock().expect("drawing does not panic").take();
    }
}

/// Columns of text under a `header`: the first flush left, and the others flush right.
pub fn table(
    header: impl IntoIterator<Item: AsRef<str>>,
    rows: impl IntoIterator<Item: IntoIterator<Item: AsRef<str>>>,
) -> String {
    fn printable(cells: impl IntoIterator<Item: AsRef<str>>) -> Vec<String> {
        let cells = cells.into_iter();
        (cells.map(|cell| cell.as_ref().replace(char::is_control, " "))).collect()
    }
    let mut table = Table::new();
    table
        .load_preset(presets::NOTHING)
        .set_header(printable(header))
        .add_rows(rows.into_iter().map(printable));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((if index == 0 { 0 } else { 2 }, 0));
        if index > 0 {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}
