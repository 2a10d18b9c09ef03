//! The runs as an SVG picture: a panel for each figure, with a bar for each layout.

use super::StorageRun;

const PANEL_WIDTH: usize = 460;
const LABEL_WIDTH: usize = 190;
const LONGEST_BAR: f64 = 180.0;
const ROW_HEIGHT: usize = 22;
const MARGIN: usize = 16;
const COLUMNS: usize = 2;
/// One for each codec. People who tell few colours apart can tell these.
const COLOURS: [&str; 2] = ["#0072b2", "#e69f00"];

/// A panel's title, and its figure of a run.
type Figure = (&'static str, fn(&StorageRun) -> Option<f64>);

const FIGURES: [Figure; 8] = [
    ("Size as loaded, MB", |run| Some(run.bytes as f64 / 1e6)),
    ("Size merged, MB", |run| Some(run.merged_bytes as f64 / 1e6)),
    ("Load, s", |run| Some(run.load_seconds)),
    ("Merge, s", |run| Some(run.merge_seconds)),
    ("Reindex, s", |run| Some(run.reindex_seconds)),
    ("Get, µs", |run| Some(run.get_micros)),
    ("Warm search, µs", |run| Some(run.warm_search_micros)),
    ("Cold search, µs", |run| run.cold_search_micros),
];

/// An SVG document. In every panel, shorter is better.
pub fn chart(title: &str, runs: &[StorageRun]) -> String {
    let panel_height = (runs.len() + 2) * ROW_HEIGHT;
    let (width, height) =
        (COLUMNS * PANEL_WIDTH + MARGIN, FIGURES.len().div_ceil(COLUMNS) * panel_height + 2 * ROW_HEIGHT);
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" font-family=\"sans-serif\" font-size=\"13\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n\
         <text x=\"{MARGIN}\" y=\"26\" font-size=\"16\">{}: shorter is better</text>\n",
        escaped(title)
    );
    for (place, figure) in FIGURES.iter().enumerate() {
        let (x, y) =
            (MARGIN + place % COLUMNS * PANEL_WIDTH, place / COLUMNS * panel_height + 3 * ROW_HEIGHT);
        svg += &format!("<g transform=\"translate({x} {y})\">\n{}</g>\n", panel(figure, runs));
    }
    svg + "</svg>\n"
}

fn panel((title, figure): &Figure, runs: &[StorageRun]) -> String {
    let largest = runs.iter().filter_map(figure).fold(f64::MIN_POSITIVE, f64::max);
    let mut svg = format!("<text font-weight=\"bold\">{title}</text>\n");
    for (row, run) in (1..).zip(runs) {
        let Some(value) = figure(run) else { continue };
        let (y, length) = (row * ROW_HEIGHT, LONGEST_BAR * value / largest);
        let label = escaped(&format!("{}, {}", crate::wording::count(run.shards.into(), "shard"), run.codec));
        let colour = COLOURS[usize::from(run.codec != "default")];
        // Three digits are more than the noise allows.
        let places = (2.0 - value.max(1e-3).log10().floor()).max(0.0) as usize;
        svg += &format!(
            "<text y=\"{y}\">{label}</text>\
             <rect x=\"{LABEL_WIDTH}\" y=\"{}\" width=\"{length:.1}\" height=\"15\" fill=\"{colour}\"/>\
             <text x=\"{:.1}\" y=\"{y}\">{value:.places$}</text>\n",
            y - 12,
            LABEL_WIDTH as f64 + length + 6.0,
        );
    }
    svg
}

fn escaped(text: &str) -> String {
    crate::wording::safe(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
