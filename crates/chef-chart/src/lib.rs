//! Draws means and deviations as SVG charts. The caller supplies the caption and the legend.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

const SIZE: (u32, u32) = (960, 320);
const FONT: (&str, u32) = ("sans-serif", 16);
const GRID: RGBColor = RGBColor(225, 225, 225);
/// The width of one cluster of bars in the chart's units, and the share of it that they fill.
const CLUSTER: i32 = 1000;
const FILLED: i32 = 800;

pub type Rgb = [u8; 3];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub mean: f64,
    pub deviation: f64,
}

pub struct Bar {
    pub spread: Spread,
    /// Written above it.
    pub mark: String,
}

/// One bar, or a gap, in each cluster.
pub struct Bars {
    pub color: Rgb,
    pub bars: Vec<Option<Bar>>,
}

pub struct Line {
    pub color: Rgb,
    pub points: Vec<(f64, Spread)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// Linear, with bars from 0.
    Percent,
    /// Logarithmic, with bars from 1.
    Factor,
}

impl Scale {
    /// The heights of a spread's lower end, mean and upper end.
    fn heights(self, Spread { mean, deviation }: Spread) -> [f64; 3] {
        [mean - deviation, mean, mean + deviation].map(|value| match self {
            Scale::Percent => value.max(0.0),
            // Zero has no logarithm, so a whisker reaches down one decade at most.
            Scale::Factor => value.max(mean / 10.0).max(1e-3).log10(),
        })
    }

    fn label(self, height: f64) -> String {
        match self {
            Scale::Percent => format!("{height:.0}%"),
            Scale::Factor => format!("{:.*}×", (-height).max(0.0) as usize, 10f64.powf(height)),
        }
    }
}

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

fn svg(draw: impl FnOnce(&Area) -> Drawn) -> String {
    let mut text = String::new();
    draw(&SVGBackend::with_string(&mut text, SIZE).into_drawing_area())
        .expect("drawing into a string cannot fail");
    text
}

fn frame<'a, 'b>(area: &'a Area<'b>) -> ChartBuilder<'a, 'a, SVGBackend<'b>> {
    let mut builder = ChartBuilder::on(area);
    builder
        .margin(14)
        .x_label_area_size(40)
        .y_label_area_size(80);
    builder
}

/// A cluster of bars for each of `names`, with whiskers of one deviation.
pub fn bars(names: &[&str], series: &[Bars], scale: Scale, quantity: &str) -> String {
    let all = series
        .iter()
        .flat_map(|series| series.bars.iter().flatten());
    let heights = all.flat_map(|bar| scale.heights(bar.spread));
    let (low, high) = heights.fold((0f64, 0f64), |(low, high), y| (low.min(y), high.max(y)));
    let (low, high, ticks) = match scale {
        Scale::Percent => (0.0, (high * 1.08).max(100.0), 7),
        Scale::Factor => {
            let (low, high) = (low.floor(), (high + 0.2).ceil());
            (low, high, (high - low) as usize + 1)
        }
    };
    let clusters = names.len().max(1) as i32;
    let centres = Vec::from_iter((0..clusters).map(|index| index * CLUSTER + CLUSTER / 2));
    let name = |x: &i32| names.get((x / CLUSTER) as usize).unwrap_or(&"").to_string();
    let width = FILLED / series.len().max(1) as i32;
    svg(|area| {
        let across = (0..clusters * CLUSTER).with_key_points(centres);
        let mut chart = frame(area).build_cartesian_2d(across, low..high)?;
        (chart.configure_mesh().disable_x_mesh())
            .max_light_lines(0)
            .bold_line_style(GRID)
            .label_style(FONT)
            .x_label_formatter(&name)
            .y_labels(ticks)
            .y_label_formatter(&|&height| scale.label(height))
            .y_desc(quantity)
            .draw()?;
        let plot = chart.plotting_area();
        let above = TextStyle::from(FONT).pos(Pos::new(HPos::Center, VPos::Bottom));
        for (
            slot,
            Bars {
                color: [r, g, b],
                bars,
            },
        ) in (0..).zip(series)
        {
            for (cluster, bar) in (0..).zip(bars) {
                let Some(bar) = bar else { continue };
                let left = cluster * CLUSTER + (CLUSTER - FILLED) / 2 + slot * width;
                let (middle, [low, mean, high]) = (left + width / 2, scale.heights(bar.spread));
                let corners = [(left, 0.0), (left + width * 9 / 10, mean)];
                plot.draw(&Rectangle::new(corners, RGBColor(*r, *g, *b).filled()))?;
                plot.draw(&PathElement::new([(middle, low), (middle, high)], BLACK))?;
                plot.draw(&Text::new(&*bar.mark, (middle, high.max(0.0)), &above))?;
            }
        }
        plot.draw(&PathElement::new(
            [(0, 0.0), (clusters * CLUSTER, 0.0)],
            BLACK,
        ))
    })
}

/// Percentages from 0 to `end` seconds, each in a band of one deviation.
pub fn lines(series: &[Line], end: f64, quantity: &str) -> String {
    svg(|area| {
        let mut chart = frame(area).build_cartesian_2d(0.0..end, 0.0..100.0)?;
        (chart.configure_mesh().max_light_lines(0))
            .bold_line_style(GRID)
            .label_style(FONT)
            .x_label_formatter(&|seconds| format!("{} s", *seconds as f32))
            .y_labels(6)
            .y_label_formatter(&|&height| Scale::Percent.label(height))
            .y_desc(quantity)
            .draw()?;
        let plot = chart.plotting_area();
        for Line {
            color: [r, g, b],
            points,
        } in series
        {
            let [low, mean, high] = [0, 1, 2].map(|edge| {
                let height = |spread| Scale::Percent.heights(spread)[edge].min(100.0);
                Vec::from_iter(points.iter().map(|&(x, spread)| (x, height(spread))))
            });
            let color = RGBColor(*r, *g, *b);
            let band = Vec::from_iter(low.into_iter().chain(high.into_iter().rev()));
            plot.draw(&Polygon::new(band, color.mix(0.15)))?;
            plot.draw(&PathElement::new(mean, color.stroke_width(2)))?;
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_factor_axis_has_whole_decades_around_the_data() {
        let bar = |mean, deviation| {
            let (spread, mark) = (Spread { mean, deviation }, String::new());
            Some(Bar { spread, mark })
        };
        let series = Bars {
            color: [0; 3],
            bars: vec![bar(0.5, 0.0), None, bar(300.0, 900.0)],
        };
        let chart = bars(&["a<b", "c", "d"], &[series], Scale::Factor, "gain");
        let labels = Vec::from_iter(chart.lines().filter(|line| line.ends_with('×')));
        assert_eq!(labels, ["0.1×", "1×", "10×", "100×", "1000×", "10000×"]);
        assert!(chart.contains("a&lt;b"));
    }
}
