//! The engines against each other and against SPIN with its reduction, and `auto` on models that
//! cannot be enumerated.
//!
//! Name `scale`, `race` or `raft` to run only that part. `--no-spin` measures tine alone.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use tine_bench::{FAMILIES, Family, OTHERS, PROTOCOLS, Verifier, median_of, model, tine};

const RUNS: usize = 3;
/// The symbolic engine is given up on after this many seconds.
const PATIENCE: &str = "4";
const SPIN_FLAGS: [&str; 3] = ["-DSAFETY", "-DNOBOUNDCHECK", "-DNOFAIR"];

fn main() -> Result<()> {
    let given = |word: &str| std::env::args().any(|argument| argument == word);
    let out = &mut std::io::stdout().lock();
    let wants = |part| given(part) || !["scale", "race", "raft"].into_iter().any(given);
    if wants("scale") {
        scale(out, !given("--no-spin"))?;
    }
    if wants("race") {
        race(out, !given("--no-spin"))?;
    }
    if wants("raft") {
        raft(out)?;
    }
    Ok(())
}

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../crates/tine/models/{name}.lts"))
}

fn scale(out: &mut impl Write, with_spin: bool) -> Result<()> {
    const SHOW: &[&str] = &["show"];
    const DEADLOCK: &[&str] = &["check", "--only", "deadlock"];
    const EXCLUSION: &[&str] = &["check", "--property", "EXCLUSION"];
    let mut jobs = Vec::new();
    for (name, size) in
        [("phil", 100), ("phil", 1000), ("sched", 100), ("sched", 1000), ("farm", 20)]
    {
        jobs.extend([SHOW, DEADLOCK].map(|job| (model(&format!("{name}.lts")), size, job, 0)));
    }
    jobs.push((example("naive"), 1000, DEADLOCK, 1));
    for name in ["asymmetric", "lehmann-rabin", "courteous", "hygienic"] {
        jobs.push((example(name), 100, EXCLUSION, 0));
    }
    jobs.push((example("asymmetric"), 100, &["check", "--property", "NoSTARVATION"], 0));

    writeln!(out, "| Model | Command | Answer | Engine | Wall, s | MB |")?;
    writeln!(out, "|---|---|---|---|--:|--:|")?;
    for (file, size, job, exit_code) in jobs {
        let mut command = tine()?;
        command.args(job).arg(&file).args(["-D", &format!("N={size}"), "--format", "json"]);
        let done = median_of(RUNS, &mut command)?;
        ensure!(done.exit_code == Some(exit_code), "{command:?} said {}", done.stdout);
        let report: Value = serde_json::from_str(&done.stdout)?;
        let first = &report[if job == SHOW { "targets" } else { "results" }][0];
        let text = |field: &str| first[field].as_str().with_context(|| format!("no {field}"));
        let answer = match first["trace"].as_array() {
            Some(trace) => format!("violated in {} steps", trace.len()),
            None if job == SHOW => format!("{} states", rounded(text("states")?)),
            None => text("verdict")?.to_owned(),
        };
        writeln!(
            out,
            "| `{}` {size} | `{}` | {answer} | {} | {:.2} | {} |",
            file.file_stem().unwrap_or_default().display(),
            job.join(" "),
            text("engine")?,
            done.wall,
            done.peak_bytes >> 20,
        )?;
    }
    if with_spin {
        let flags = [&SPIN_FLAGS[..], &["-DNOREDUCE", "-DBFS"]].concat();
        let (done, _) = Verifier::build(&model("phil.pml"), 8, &flags)?.run(&["-n", "-w22"])?;
        let (wall, megabytes) = (done.wall, done.peak_bytes >> 20);
        writeln!(out, "| `phil` 8 | search only | holds | SPIN | {wall:.2} | {megabytes} |")?;
    }
    Ok(writeln!(out)?)
}

/// `3.2e766`, cut short and not rounded up.
fn rounded(digits: &str) -> String {
    format!("{}.{}e{}", &digits[..1], &digits[1..2], digits.len() - 1)
}

fn race(out: &mut impl Write, with_spin: bool) -> Result<()> {
    writeln!(
        out,
        "| Model | Breadth-first | With reduction | Symbolic | `auto` | Over the best | `auto`, one thread | SPIN, compile + search |"
    )?;
    writeln!(out, "|---|--:|--:|--:|--:|--:|--:|--:|")?;
    let twins = FAMILIES.iter().chain(&PROTOCOLS).map(|family| (family.name, family.size));
    let others = OTHERS.into_iter().map(|(name, size, ..)| (name, size));
    for family @ (name, size) in twins.chain(others) {
        let singles = [
            safety(family, &["--engine", "explicit", "--no-reduce"])?,
            safety(family, &["--engine", "explicit"])?,
            safety(family, &["--engine", "symbolic", "--timeout", PATIENCE])?,
        ];
        let best = singles.iter().flatten().map(|(wall, _)| *wall).fold(f64::INFINITY, f64::min);
        let (auto, engine) = safety(family, &[])?.context("`auto` ran out of time")?;
        let (alone, _) = safety(family, &["--threads", "1"])?.context("`auto` ran out of time")?;
        let cells = singles.map(|single| match single {
            Some((wall, _)) => format!("{wall:.2}"),
            None => format!("over {PATIENCE}"),
        });
        let twin = FAMILIES.iter().find(|it| with_spin && (it.name, it.size) == family);
        let spin = twin.map(spin).transpose()?.unwrap_or_default();
        writeln!(
            out,
            "| `{name}` {size} | {} | {auto:.2} ({engine}) | {:.1}x, {:+.2} | {alone:.2} | {spin} |",
            cells.join(" | "),
            auto / best,
            auto - best,
        )?;
    }
    Ok(())
}

/// With default flags: a proof on four nodes, and a deep violation on five.
fn raft(out: &mut impl Write) -> Result<()> {
    writeln!(out, "\n| `raft` | Answer | Engine | Wall, s | MB |\n|---|---|---|--:|--:|")?;
    for (size, bug) in [("N=4", "Bug=0"), ("N=5", "Bug=1")] {
        let mut command = tine()?;
        command.arg("check").arg(model("raft.lts")).args(["-D", size, "-D", bug]);
        let done = median_of(RUNS, command.args(["--property", "ONE_LEADER", "--format", "json"]))?;
        let report: Value = serde_json::from_str(&done.stdout)?;
        let result = &report["results"][0];
        let answer = match (done.exit_code, result["trace"].as_array()) {
            (Some(0), _) if bug == "Bug=0" => format!("holds in {} states", result["states"]),
            (Some(1), Some(trace)) if bug == "Bug=1" => {
                format!("violated in {} steps", trace.len())
            }
            _ => bail!("tine's run is not valid: {report}"),
        };
        let (engine, megabytes) = (&result["engine"], done.peak_bytes >> 20);
        writeln!(out, "| {size}, {bug} | {answer} | {engine} | {:.2} | {megabytes} |", done.wall)?;
    }
    Ok(())
}

/// The wall time to prove the model free of deadlock and ERROR, and the engine that did.
fn safety((name, size): (&str, u32), flags: &[&str]) -> Result<Option<(f64, String)>> {
    let mut command = tine()?;
    command.arg("check").arg(model(&format!("{name}.lts"))).args(flags);
    command.args(["-D", &format!("N={size}"), "--only", "safety"]);
    let done = median_of(RUNS, command.args(["--format", "json"]))?;
    let report: Value = serde_json::from_str(&done.stdout)?;
    match (done.exit_code, report["results"][0]["engine"].as_str()) {
        (Some(0), Some(engine)) => Ok(Some((done.wall, engine.to_owned()))),
        (Some(3), _) => Ok(None),
        _ => bail!("tine's run is not valid: {report}"),
    }
}

/// With partial-order reduction, in the form and with the options that suit it best.
fn spin(family: &Family) -> Result<String> {
    let (file, flag, options): (_, _, &[&str]) = match family.name {
        "phil" => ("phil.pml", None, &["-w24", "-m6000000"]),
        "farm" => ("farm.pml", None, &["-w23"]),
        // The reduction leaves out nothing here, and breadth-first is the faster order.
        "filter" => ("filter.pml", Some("-DBFS"), &["-w25"]),
        "sched" => ("sched-channels.pml", None, &["-w20", "-m200000"]),
        other => bail!("no options are known for {other}"),
    };
    let flags: Vec<_> = SPIN_FLAGS.into_iter().chain(flag).collect();
    let verifier = Verifier::build(&model(file), family.size, &flags)?;
    let (done, _) = verifier.run(&[&["-n"], options].concat())?;
    Ok(format!("{:.2} + {:.2}", verifier.compile_seconds, done.wall))
}
