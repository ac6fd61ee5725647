//! Figures 8 to 11: for each group a chart, and a table of the numbers behind it.

use super::data::{Data, Runs, scaled, spread};
use super::html::{element, escape, section, table};
use crate::bench::portfolio::{Configuration, Target};
use crate::bench::results::hl_percent;
use chef_chart::{Bar, Bars, Line, Rgb, Scale, Spread};

/// Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
const PALETTE: [Rgb; 8] = [
    [130, 130, 130],
    [0, 114, 178],
    [230, 159, 0],
    [0, 158, 115],
    [213, 94, 0],
    [204, 121, 167],
    [86, 180, 233],
    [240, 228, 66],
];
const TIME_STEPS: u32 = 60;

type Measure<'a> = &'a dyn Fn(&Target, &Configuration) -> Option<Spread>;

/// One group's targets, and those of some configurations that have results for any of them.
struct Panel<'a> {
    data: &'a Data<'a>,
    group: &'a str,
    targets: Vec<&'a Target>,
    configurations: Vec<(Configuration, Rgb)>,
}

pub fn tests(data: &Data) -> String {
    let baseline = data.portfolio.baseline();
    let relative = |target: &Target, c: &Configuration| data.relative_paths(target, c, &baseline);
    let content = panels(data, &compared(data), |panel| {
        panel.bars(&relative, Scale::Factor, "tests, relative to the baseline")
            + &panel.table(|runs| runs.hl_paths(), 0, "")
    });
    let explanation = format!(
        "Tests on distinct high-level paths, relative to the mean of {baseline}, on a logarithmic \
         scale. The table has their numbers."
    );
    section("Figure 8: tests", &explanation, &content)
}

pub fn coverage(data: &Data) -> String {
    let percent = |target: &Target, configuration: &Configuration| {
        let lines = data.runs(target, configuration).covered_lines()?;
        Some(scaled(
            lines,
            100.0 / data.executable_lines(target).max(1) as f64,
        ))
    };
    let content = panels(data, &compared(data), |panel| {
        panel.bars(&percent, Scale::Percent, "line coverage")
            + &panel.table(|runs| runs.covered_lines(), 0, "")
    });
    let explanation = "The share of the lines of the target's own files that run in native replay, \
                       loading included. The table has the numbers of covered lines.";
    section("Figure 9: line coverage", explanation, &content)
}

pub fn efficiency(data: &Data) -> String {
    let content = panels(data, &compared(data), |panel| {
        panel.timeline() + &panel.table(|runs| runs.hl_percent(), 1, "%")
    });
    let explanation = "High-level paths as a share of low-level paths so far. The line is the mean \
                       over the targets, and the band the mean of their deviations. A run that has \
                       ended keeps its last value. The table has the shares at the end.";
    section(
        "Figure 10: high-level paths over time",
        explanation,
        &content,
    )
}

pub fn optimizations(data: &Data) -> String {
    let full = data.portfolio.full();
    let mut steps = data.portfolio.configurations();
    steps.retain(|configuration| configuration.searches_like(&full));
    let percent = |target: &Target, configuration: &Configuration| {
        Some(scaled(
            data.relative_paths(target, configuration, &full)?,
            100.0,
        ))
    };
    let content = panels(data, &steps, |panel| {
        panel.bars(&percent, Scale::Percent, "high-level paths")
            + &panel.table(|runs| runs.hl_paths(), 0, "")
    });
    let explanation = format!(
        "High-level paths on each build, with the mean of {full} as 100%. The table has their numbers."
    );
    section(
        "Figure 11: the gain from each optimization",
        &explanation,
        &content,
    )
}

/// Every strategy on the builds of the baseline and of the full configuration.
fn compared(data: &Data) -> Vec<Configuration> {
    let builds = [data.portfolio.baseline().build, data.portfolio.full().build];
    let mut configurations = data.portfolio.configurations();
    configurations.retain(|configuration| builds.contains(&configuration.build));
    configurations
}

/// A configuration has one colour on the whole page.
fn color(data: &Data, configuration: &Configuration) -> Rgb {
    let (portfolio, compared) = (data.portfolio, compared(data));
    let mut all = portfolio.configurations();
    all.retain(|c| compared.contains(c) || c.searches_like(&portfolio.full()));
    all.sort_by_key(|c| (*c != portfolio.baseline(), *c != portfolio.full()));
    let index = all.iter().position(|c| c == configuration);
    PALETTE[index.unwrap_or_default() % PALETTE.len()]
}

fn panels(data: &Data, wanted: &[Configuration], draw: impl Fn(&Panel) -> String) -> String {
    let mut html = String::new();
    for group in data.portfolio.groups() {
        let targets = data.targets(group);
        let has_runs = |c: &&Configuration| targets.iter().any(|t| !data.runs(t, c).0.is_empty());
        let shown = wanted.iter().filter(has_runs);
        let configurations = Vec::from_iter(shown.map(|c| (c.clone(), color(data, c))));
        let panel = Panel {
            data,
            group,
            targets,
            configurations,
        };
        if !panel.configurations.is_empty() {
            html += &(panel.heading() + &draw(&panel));
        }
    }
    html
}

impl Panel<'_> {
    fn heading(&self) -> String {
        let keys = self
            .configurations
            .iter()
            .map(|(configuration, [r, g, b])| {
                format!(
                    "<span class=key style=\"border-color:rgb({r},{g},{b})\">{configuration}</span>"
                )
            });
        element("h3", &escape(self.group)) + &element("div", &String::from_iter(keys))
    }

    fn bars(&self, measure: Measure, scale: Scale, quantity: &str) -> String {
        let series = self.configurations.iter().map(|(configuration, color)| {
            let bar = |target: &&Target| {
                let mark = self.data.runs(target, configuration).marks();
                measure(target, configuration).map(|spread| Bar { spread, mark })
            };
            Bars {
                color: *color,
                bars: self.targets.iter().map(bar).collect(),
            }
        });
        let names = Vec::from_iter(self.targets.iter().map(|target| &*target.name));
        chef_chart::bars(&names, &Vec::from_iter(series), scale, quantity)
    }

    fn timeline(&self) -> String {
        let end = self.data.portfolio.time.0.as_secs_f64();
        let series = self.configurations.iter().map(|(configuration, color)| {
            let mut runs = Vec::from_iter(
                self.targets
                    .iter()
                    .map(|t| self.data.runs(t, configuration)),
            );
            runs.retain(|runs| runs.hl_percent().is_some());
            let point = |step| {
                let time = end * f64::from(step) / f64::from(TIME_STEPS);
                // A run's last sample comes just after its time is up.
                let latest = if step == TIME_STEPS {
                    f64::INFINITY
                } else {
                    time
                };
                // A line begins once every target has a path, so all its points compare.
                let targets = runs.iter().map(|runs| percent_at(runs, latest));
                let targets = targets.collect::<Option<Vec<_>>>()?;
                let mean = spread(targets.iter().map(|target| target.mean))?.mean;
                let deviation = spread(targets.iter().map(|target| target.deviation))?.mean;
                Some((time, Spread { mean, deviation }))
            };
            Line {
                color: *color,
                points: (1..=TIME_STEPS).filter_map(point).collect(),
            }
        });
        chef_chart::lines(&Vec::from_iter(series), end, "high-level / low-level paths")
    }

    fn table(&self, measure: fn(&Runs) -> Option<Spread>, decimals: usize, unit: &str) -> String {
        let configurations = self
            .configurations
            .iter()
            .map(|(configuration, _)| configuration);
        let mut header = vec![String::new()];
        header.extend(configurations.clone().map(ToString::to_string));
        let rows = self.targets.iter().map(|target| {
            let cells = configurations.clone().map(|configuration| {
                let runs = self.data.runs(target, configuration);
                let Some(Spread { mean, deviation }) = measure(&runs) else {
                    return "–".to_owned();
                };
                let seeds = match runs.0.len() {
                    count if count == usize::from(self.data.portfolio.seeds) => String::new(),
                    count => format!("(n = {count})"),
                };
                format!(
                    "{mean:.decimals$}{unit} ± {deviation:.decimals$} {} {seeds}",
                    runs.marks()
                )
            });
            Vec::from_iter([target.name.clone()].into_iter().chain(cells))
        });
        table(&header, &Vec::from_iter(rows))
    }
}

/// From each run's last sample before `time`.
fn percent_at(runs: &Runs, time: f64) -> Option<Spread> {
    spread(runs.0.iter().filter_map(|(result, _)| {
        let before = result
            .series
            .partition_point(|&(seconds, ..)| seconds <= time);
        let &(_, hl_paths, ll_paths) = result.series[..before].last()?;
        hl_percent(hl_paths, ll_paths)
    }))
}
