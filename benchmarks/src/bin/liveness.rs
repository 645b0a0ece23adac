//! Liveness: against SPIN, against tine's own safety search, and for five philosophers.
//!
//! Name `spin`, `cost` or `five` to run that part alone.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use itertools::Itertools;
use tine_bench::{Measurement, Verifier, median_of, model, tine};

const RUNS: usize = 3;

/// Added to `phil.lts`. `SOME_EAT` holds in every mode, so its search cannot stop early.
const PHIL_ASSERTS: &str = "
fluent EATING = <phil[0].eat, phil[0].left.put>
assert ONE_EATS = []<>EATING
assert SOME_EAT = []<>phil[0..N-1].eat
";

/// Measures something, and prints a table.
type Part = fn(&mut dyn Write) -> Result<()>;

fn main() -> Result<()> {
    let asked = std::env::args().skip(1).collect_vec();
    let out = &mut std::io::stdout().lock();
    let parts: [(_, Part); 3] =
        [("spin", against_spin), ("cost", against_safety), ("five", five_philosophers)];
    let is_part = |name: &String| parts.iter().any(|(part, _)| part == name);
    ensure!(asked.iter().all(is_part), "the parts are spin, cost and five");
    for (name, part) in parts {
        if asked.is_empty() || asked.iter().any(|each| each == name) {
            part(out)?;
            writeln!(out)?;
        }
    }
    Ok(())
}

fn built_in(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../crates/tine/models/{name}.lts"))
}

/// A whole `tine check` on one thread, whose verdicts must have these initials.
fn check(file: &Path, flags: &str, verdicts: &str, runs: usize) -> Result<(Measurement, String)> {
    let mut command = tine()?;
    command.arg("check").arg(file).args(flags.split(' '));
    command.args(["--threads", "1", "--engine", "explicit", "--no-reduce", "--format", "json"]);
    let done = median_of(runs, &mut command)?;
    let report: serde_json::Value = serde_json::from_str(&done.stdout)?;
    let results = report["results"].as_array().map_or(&[][..], Vec::as_slice);
    let said: String = results.iter().filter_map(|it| it["verdict"].as_str()?.get(..1)).collect();
    ensure!(said == verdicts, "`{flags}` gave the verdicts `{said}`, not `{verdicts}`");
    Ok((done, results[0]["states"].as_str().unwrap_or_default().to_owned()))
}

fn against_spin(out: &mut dyn Write) -> Result<()> {
    let flags = "-D N=4 --property NoSTARVATION --fairness weak";
    let (own, _) = check(&built_in("hygienic"), flags, "h", RUNS)?;
    let compiler_flags = ["-DNFAIR=5", "-DNOREDUCE", "-DNOBOUNDCHECK"];
    let verifier = Verifier::build(&model("hygienic.pml"), 4, &compiler_flags)?;
    let mut spin = 0.0;
    for seat in 0..4 {
        let claim = format!("starve{seat}");
        spin += verifier.run(&["-a", "-f", "-n", "-m8000000", "-w24", "-N", &claim])?.0.cpu;
    }
    writeln!(out, "| SPIN's four runs, s | tine, s | Ratio |\n|--:|--:|--:|")?;
    Ok(writeln!(out, "| {spin:.1} | {:.3} | {:.0}x |", own.cpu, spin / own.cpu)?)
}

fn against_safety(out: &mut dyn Write) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("phil.lts");
    std::fs::write(&file, std::fs::read_to_string(model("phil.lts"))? + PHIL_ASSERTS)?;
    let (safety, _) = check(&file, "-D N=9 --only safety", "hh", RUNS)?;
    writeln!(out, "| Question | Fairness | Verdict | s | Against safety |\n|---|---|---|--:|--:|")?;
    writeln!(out, "| deadlock and ERROR | | holds | {:.2} | |", safety.cpu)?;
    for (assert, mode, verdict) in [
        ("ONE_EATS", "choice", "holds"),
        ("ONE_EATS", "weak", "violated"),
        ("SOME_EAT", "choice", "holds"),
        ("SOME_EAT", "weak", "holds"),
        ("ONE_EATS", "strong", "holds"),
    ] {
        let flags = format!("-D N=9 --property {assert} --fairness {mode}");
        let cpu = check(&file, &flags, &verdict[..1], RUNS)?.0.cpu;
        writeln!(out, "| `{assert}` | {mode} | {verdict} | {cpu:.2} | {:.1}x |", cpu / safety.cpu)?;
    }
    Ok(())
}

fn five_philosophers(out: &mut dyn Write) -> Result<()> {
    writeln!(out, "| Model | Flags | States | s | Peak, GB |\n|---|---|--:|--:|--:|")?;
    for (name, flags, verdicts) in [
        ("hygienic", "--only assert --fairness all", "hhhhhhvhhhhvhhhh"),
        ("courteous", "--property NoSTARVATION --fairness probabilistic", "h"),
    ] {
        let (done, states) = check(&built_in(name), &format!("-D N=5 {flags}"), verdicts, 1)?;
        let peak = done.peak_bytes as f64 / 1e9;
        writeln!(out, "| `{name}` | `{flags}` | {states} | {:.1} | {peak:.2} |", done.cpu)?;
    }
    Ok(())
}
