//! Turns the cells' results into CSV files, one HTML page and the headline.

mod csv;
mod data;
mod figures;
mod headline;
mod html;
mod tables;

use super::plan::Plan;
use super::replace;
use crate::terminal::{self, counted};
use anyhow::Result;
use data::Data;
use html::{element, escape};
use std::path::Path;

pub const PAGE: &str = "report.html";
const POLICY: &str = r#"<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"#;
const STYLE: &str = include_str!("style.css");

/// Returns whether every cell has finished without a failure.
pub fn write(plan: &Plan, out: &Path) -> Result<bool> {
    let data = Data::load(plan);
    replace(&out.join("cells.csv"), csv::cells(&data)?)?;
    replace(&out.join("series.csv"), csv::series(&data)?)?;
    let headline = headline::lines(&data);
    replace(&out.join(PAGE), page(&data, &headline))?;
    terminal::print(&headline.join("\n"));
    Ok(data.finished() == plan.cells.len())
}

fn page(data: &Data, headline: &[String]) -> String {
    let portfolio = data.portfolio;
    let title = escape(&portfolio.title);
    let method = format!(
        "Each cell explores for {} s with one worker and {} MiB. Figures give the mean over \
         {} ± one standard deviation, and are numbered as in the Chef paper. \
         {} means that a run explored all its paths before its time was up, and {} that one ended \
         early for lack of memory. Failed cells are left out.",
        portfolio.time.0.as_secs_f64(),
        portfolio.max_memory.0 >> 20,
        counted(portfolio.seeds.into(), "seed"),
        data::NOTHING_PENDING,
        data::ENDED_EARLY,
    );
    let headline = String::from_iter(headline.iter().map(|line| element("li", &escape(line))));
    let body = [
        element("h1", &title),
        element("ul", &headline),
        element("p", &method),
        figures::tests(data),
        figures::coverage(data),
        figures::efficiency(data),
        figures::optimizations(data),
        tables::outcomes(data),
        tables::problems(data),
    ];
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n{POLICY}\n<title>{title}</title>\n\
         <style>\n{STYLE}</style>\n{}</html>\n",
        body.concat()
    )
}
