//! The tuple space and the farm against their peers: `benchmarks/run runtime [PART...]`.
//!
//! The parts are `commands`, `embedded` and `server`. Needs `xargs`, GNU `parallel`, and
//! `valkey-server` or `redis-server`. Exits with 1 if a target is missed.

mod commands;
mod embedded;
mod server;

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, bail};

enum Target {
    AtLeast(f64),
    AtMost(f64),
    None,
}

#[derive(Default)]
struct Table {
    missed: bool,
}

impl Table {
    /// A ratio of two figures from this run.
    fn row(
        &mut self,
        what: &str,
        [ours, theirs]: [f64; 2],
        unit: &str,
        target: Target,
    ) -> Result<()> {
        let ratio = ours / theirs;
        let (target, is_met) = match target {
            Target::AtLeast(least) => (format!("at least {least}"), ratio >= least),
            Target::AtMost(most) => (format!("at most {most}"), ratio <= most),
            Target::None => (String::new(), true),
        };
        self.missed |= !is_met;
        let verdict = if is_met { "" } else { ": MISSED" };
        let figures = format!("{ours:.0} / {theirs:.0} {unit}");
        Ok(writeln!(io::stdout(), "| {what} | {figures} | {ratio:.2} | {target}{verdict} |")?)
    }
}

/// The median of each measurement. They take turns, so that a drift of the machine is shared.
fn medians<const N: usize>(
    repeats: usize,
    mut measurements: [&mut dyn FnMut() -> Result<f64>; N],
) -> Result<[f64; N]> {
    let mut samples = [(); N].map(|()| Vec::new());
    for _ in 0..repeats {
        for (measure, samples) in measurements.iter_mut().zip(&mut samples) {
            samples.push(measure()?);
        }
    }
    Ok(samples.map(|mut samples| {
        samples.sort_by(f64::total_cmp);
        samples[repeats / 2]
    }))
}

/// Nanoseconds for each of the `count` things that `work` does.
fn time_each(count: usize, work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64() * 1e9 / count as f64)
}

fn main() -> Result<ExitCode> {
    let mut parts: Vec<String> = std::env::args().skip(1).collect();
    if parts.is_empty() {
        // Commands come first, as a child's peak memory starts from its parent's.
        parts = ["commands", "embedded", "server"].map(String::from).into();
    }
    let mut table = Table::default();
    writeln!(io::stdout(), "| What | Figures | Ratio | Target |\n|---|---|---|---|")?;
    for part in parts {
        match part.as_str() {
            "commands" => commands::run(&mut table)?,
            "embedded" => embedded::run(&mut table)?,
            "server" => server::run(&mut table)?,
            _ => bail!("the parts are commands, embedded and server"),
        }
    }
    Ok(ExitCode::from(u8::from(table.missed)))
}
