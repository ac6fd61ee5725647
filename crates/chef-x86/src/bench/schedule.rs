//! Runs the unfinished cells on a few threads, and shows how far they are.

use super::cell::Job;
use super::errand::Errand;
use super::plan::Plan;
use super::prepare::Prepared;
use super::remote::Packer;
use super::results::{CellResult, FORMAT};
use crate::arguments::Bench;
use crate::cluster::{self, Demand, Usage};
use crate::explore;
use crate::interrupt::Interrupt;
use crate::terminal::{self, counted};
use anyhow::{Context, Result};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

const REDRAW_INTERVAL: Duration = Duration::from_secs(1);

pub fn run(plan: &Plan, prepared: &[Prepared], arguments: &Bench, out: &Path) -> Result<()> {
    let (portfolio, memory) = (plan.portfolio, plan.portfolio.max_memory.0);
    let job = |(cell, prepared)| Job {
        cell,
        errand: Errand::new(portfolio, cell, prepared, arguments.keep_tests),
        shipment: None,
    };
    let mut jobs = Vec::from_iter(plan.cells.iter().zip(prepared).map(job));
    jobs.retain(|job| job.explored().is_none_or(|result| result.replay.is_none()));

    let asked = arguments.jobs.map(usize::from);
    let mut threads = asked.unwrap_or_else(|| explore::processes_that_fit(memory));
    let demand = |address| Demand {
        address,
        memory,
        local_cpus: threads,
    };
    let address = arguments.ray.as_deref().filter(|_| !jobs.is_empty());
    let connection = (address.map(|it| cluster::connect(&demand(it)))).transpose()?;
    if let Some(connection) = &connection {
        threads = asked.unwrap_or(connection.room);
        let mut packer = Packer::new(connection.cluster.clone(), out);
        for job in &mut jobs {
            let shipment = packer.shipment(&job.errand);
            job.shipment =
                Some(shipment.with_context(|| format!("target {}", job.cell.target.name))?);
        }
        connection.cluster.start_clocks();
    }
    let interrupt = &Interrupt::catch()?;
    let budget = portfolio.time.0.as_secs_f64() * jobs.len().div_ceil(threads) as f64;
    terminal::note(&format!(
        "{} to run, {threads} at a time, with {} of budget; {} finished before.",
        counted(jobs.len() as u64, "cell"),
        clock(budget),
        plan.cells.len() - jobs.len(),
    ));

    let (next, (sender, receiver)) = (&AtomicUsize::new(0), mpsc::channel());
    let jobs = &jobs;
    thread::scope(|scope| {
        for sender in vec![sender; threads.min(jobs.len())] {
            scope.spawn(move || {
                while let Some(job) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
                    if interrupt.has_come() || sender.send((job.cell, job.run(interrupt))).is_err()
                    {
                        break;
                    }
                }
            });
        }
        let (began, mut done, mut pace) = (Instant::now(), 0, None);
        loop {
            match receiver.recv_timeout(REDRAW_INTERVAL) {
                Ok((cell, Ok(Some(result)))) => {
                    done += 1;
                    pace = Some(began.elapsed().as_secs_f64() / done.max(threads) as f64);
                    terminal::note(&format!(
                        "[{done}/{}] {cell}: {}",
                        jobs.len(),
                        describe(&result)
                    ));
                }
                Ok((_, Err(error))) => {
                    // No later cell could be recorded either.
                    next.store(jobs.len(), Ordering::Relaxed);
                    return Err(error);
                }
                Ok((_, Ok(None))) | Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            let elapsed = began.elapsed().as_secs_f64();
            let total = pace.map_or(budget, |pace| pace * jobs.len() as f64);
            terminal::live_line(&format!(
                "{done} of {} cells after {}; about {} left",
                jobs.len(),
                clock(elapsed),
                clock(total - elapsed)
            ));
        }
    })?;
    if let Some(connection) = &connection {
        report_usage(connection.cluster.usage(), out)?;
    }
    if interrupt.has_come() {
        terminal::note("Interrupted. The same command goes on from the finished cells.");
    }
    Ok(())
}

fn report_usage(usage: Usage, out: &Path) -> Result<()> {
    terminal::note(&usage.to_string());
    let mut json = serde_json::to_value(usage)?;
    json["format"] = FORMAT.into();
    super::replace(&out.join("cluster.json"), format!("{json:#}\n"))
}

fn describe(result: &CellResult) -> String {
    let mut parts = Vec::new();
    if let Some(summary) = result.counts() {
        let paths = counted(summary.hl_paths, "high-level path");
        parts.push(format!(
            "{paths} ({} low-level) in {:.1} s",
            summary.ll_paths, summary.explore_s
        ));
    }
    parts.extend(
        result
            .covered_lines()
            .map(|lines| counted(lines as u64, "line")),
    );
    if let Some(replay) = result
        .replay
        .as_ref()
        .filter(|replay| !replay.divergences.is_empty())
    {
        parts.push(counted(replay.divergences.len() as u64, "divergence"));
    }
    parts.extend(result.problem());
    parts.join(", ")
}

fn clock(seconds: f64) -> String {
    let seconds = seconds.round() as u64;
    format!(
        "{}:{:02}:{:02}",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60
    )
}
