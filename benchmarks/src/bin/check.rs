//! The explicit engine against SPIN, with every state visited on both sides.
//!
//! `--no-spin` measures tine alone.

use std::io::Write;

use anyhow::{Result, ensure};
use tine_bench::{
    FAMILIES, Family, Measurement, OTHERS, PROTOCOLS, Verifier, geometric_mean, median_of, model,
    tine,
};

const RUNS: usize = 5;

fn main() -> Result<()> {
    let with_spin = !std::env::args().any(|argument| argument == "--no-spin");
    let out = &mut std::io::stdout().lock();
    let safety = against_spin(out, &FAMILIES, with_spin)?;
    against_spin(out, &PROTOCOLS, with_spin)?;

    writeln!(out, "| Model | Shape | States | tine, s | Bytes a state | Two threads |")?;
    writeln!(out, "|---|---|--:|--:|--:|--:|")?;
    for (name, size, states, shape) in OTHERS {
        let alone = check(name, size, states, "safety", 1)?;
        let paired = check(name, size, states, "safety", 2)?;
        writeln!(
            out,
            "| `{name}` {size} | {shape} | {states} | {:.2} | {:.1} | {:.2}x |",
            alone.cpu,
            alone.peak_bytes as f64 / states as f64,
            alone.wall / paired.wall,
        )?;
    }

    writeln!(out, "\n| Model | Progress, s | Over safety | Bytes a state |")?;
    writeln!(out, "|---|--:|--:|--:|")?;
    for (&Family { name, size, states, .. }, safety) in FAMILIES.iter().zip(safety) {
        let progress = check(name, size, states, "progress", 1)?;
        writeln!(
            out,
            "| `{name}` {size} | {:.2} | {:.1}x | {:.1} |",
            progress.cpu,
            progress.cpu / safety,
            progress.peak_bytes as f64 / states as f64,
        )?;
    }
    Ok(())
}

/// Returns tine's time for each family.
fn against_spin(out: &mut impl Write, families: &[Family], with_spin: bool) -> Result<Vec<f64>> {
    writeln!(out, "| Model | States | SPIN, s | tine, s | Ratio | Bytes a state | Two threads |")?;
    writeln!(out, "|---|--:|--:|--:|--:|--:|--:|")?;
    let (mut ratios, mut speed_ups, mut times) = (Vec::new(), Vec::new(), Vec::new());
    for family @ &Family { name, size, states, .. } in families {
        let alone = check(name, size, states, "safety", 1)?;
        let paired = check(name, size, states, "safety", 2)?;
        let spin = if with_spin { spin(family)?.cpu } else { f64::NAN };
        ratios.push(spin / alone.cpu);
        speed_ups.push(alone.wall / paired.wall);
        writeln!(
            out,
            "| `{name}` {size} | {states} | {spin:.1} | {:.2} | {:.0}x | {:.1} | {:.2}x |",
            alone.cpu,
            spin / alone.cpu,
            alone.peak_bytes as f64 / states as f64,
            alone.wall / paired.wall,
        )?;
        times.push(alone.cpu);
    }
    let (ratio, speed_up) = (geometric_mean(&ratios), geometric_mean(&speed_ups));
    writeln!(out, "| geometric mean | | | | {ratio:.0}x | | {speed_up:.2}x |\n")?;
    Ok(times)
}

/// A whole `tine check`, which must reach a verdict and visit exactly `states` states.
fn check(name: &str, size: u32, states: u64, only: &str, threads: usize) -> Result<Measurement> {
    let mut command = tine()?;
    command.arg("check").arg(model(&format!("{name}.lts")));
    command.args(["-D", &format!("N={size}"), "--only", only, "--threads", &threads.to_string()]);
    command.args(["--engine", "explicit", "--no-reduce", "--format", "json"]);
    let done = median_of(RUNS, &mut command)?;
    let report: serde_json::Value = serde_json::from_str(&done.stdout)?;
    // The default progress property fails where some action is never offered.
    let has_verdict = done.exit_code == Some(0) || only == "progress" && done.exit_code == Some(1);
    let visited = &report["results"][0]["states"];
    ensure!(
        has_verdict && *visited == states.to_string().as_str(),
        "tine's run is not valid: {report}"
    );
    Ok(done)
}

fn spin(family: &Family) -> Result<Measurement> {
    let mut flags = vec!["-DSAFETY", "-DNOREDUCE", "-DNOBOUNDCHECK", "-DNOFAIR"];
    flags.extend(family.breadth_first.then_some("-DBFS"));
    let verifier = Verifier::build(&model(&format!("{}.pml", family.name)), family.size, &flags)?;
    // Its table has at least two slots for each state.
    let table = format!("-w{}", (2 * family.states).next_power_of_two().ilog2().max(25));
    let (done, states) = verifier.run(&["-n", &table])?;
    ensure!(states == family.states, "SPIN stored {states} states of {}", family.name);
    Ok(done)
}
