//! How time and memory grow with each kind of input: `benchmarks/run growth [WORD]`.
//!
//! Each is run at a usual size and at ten times it. With a word, only the kinds whose names have it.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use tine_bench::{Measurement, measure};

/// With the name of a kind and a size, prints that input.
const MAKE: &str = "--make";
const RUNS: usize = 3;
/// Linear growth is 10, less what starting costs. Quadratic growth is 100.
const MAX_GROWTH: f64 = 20.0;

struct Kind {
    name: &'static str,
    size: usize,
    /// Run by `sh`, in a folder where the input is the file `in`.
    command: &'static str,
    exit_code: i32,
    input: fn(usize) -> String,
}

/// `pattern` for each number below `count`, with `#` as the number and `%` as the next one.
fn each(count: usize, pattern: &str, separator: &str) -> String {
    let one = |at: usize| pattern.replace('#', &at.to_string()).replace('%', &(at + 1).to_string());
    (0..count).map(one).join(separator)
}

/// `P` with a property of this form for each number.
fn properties(count: usize, system: &str, form: &str) -> String {
    let all = each(count, &format!("property Q# = {form}.\n"), "");
    format!("{system}\n{all}||C = (P || {}).", each(count, "Q#", " || "))
}

/// An assert of this form for each of the fluents `F[i]`.
fn fluents(count: usize, form: &str) -> String {
    format!(
        "const N = {count} P = (on[i:1..N] -> off[i] -> P).
        fluent F[i:1..N] = <on[i], off[i]> assert A = forall [i:1..N] {form}"
    )
}

/// An assert with a disjunction of all the actions `a[i]`.
fn named(count: usize, before: &str, after: &str) -> String {
    let any = each(count, "a[#]", " || ");
    format!("P = (a[0..{count}-1] -> b -> P). assert A = {before}({any}){after}")
}

fn kinds() -> Vec<Kind> {
    let kind =
        |name, size, command, exit_code, input| Kind { name, size, command, exit_code, input };
    let check = |name, size, code, input| kind(name, size, "check in --threads 1", code, input);
    let expect = |name, size, input| kind(name, size, "check in --expect --threads 1", 0, input);
    vec![
        check("processes", 2000, 0, |n| each(n, "P# = (a# -> b# -> P#).\n", "") + "||C = P0."),
        check("targets", 2000, 0, |n| each(n, "P# = (a# -> P#).\n||C# = P#.\n", "")),
        check("local processes", 5000, 0, |n| {
            format!("{}P{n} = P0.", each(n, "P# = (a -> P%),\n", ""))
        }),
        check("branches of a choice", 5000, 0, |n| format!("P = ({}).", each(n, "a# -> P", "\n|"))),
        check("actions of a chain", 5000, 0, |n| format!("P = ({}P).", each(n, "a# ->\n", ""))),
        check("members of a set", 5000, 0, |n| format!("P = ({{{}}} -> P).", each(n, "a#", ",\n"))),
        check("pairs of a relabelling", 5000, 0, |n| {
            format!("P = (a[1..{n}] -> P). ||C = P/{{forall[i:1..{n}] {{b[i]/a[i]}}}}.")
        }),
        check("components", 2000, 0, |n| format!("P = (a -> P). ||C = (p[1..{n}]:P).")),
        expect("expectations of asserts", 500, |n| {
            each(n, "assert A# = [](a -> X a)\n// tine: expect A# holds\n", "") + "P = (a -> P)."
        }),
        expect("expectations of targets", 500, |n| {
            each(n, "P# = (a# -> P#).\n||C# = P#.\n// tine: expect C#:deadlock holds\n", "")
        }),
        expect("expectations with `-D`", 500, |n| {
            each(n, "// tine: expect deadlock holds -D N=#\n", "") + "const N = 0 P = (a[N] -> P)."
        }),
        check("properties that fail at once", 50, 1, |n| {
            properties(n, &format!("P = (a[0..{n}] -> P)."), "STOP + {a[#]}")
        }),
        check("properties that fail in turn", 50, 1, |n| {
            properties(n, &format!("P = ({}P).", each(n, "a[#] -> ", "")), "STOP + {a[#]}")
        }),
        check("properties that fail, one for each process", 50, 1, |n| {
            format!(
                "P = (a -> a -> b -> P). property Q = (a -> b -> Q).
                ||C = (p[1..{n}]:P || p[1..{n}]:Q)."
            )
        }),
        check("fluents of an invariant", 1000, 0, |n| fluents(n, "[]!(F[i] && F[i%N+1])")),
        check("fluents of a response", 500, 0, |n| fluents(n, "[](F[i] -> <>!F[i])")),
        check("actions that a safety formula names", 2000, 0, |n| named(n, "[](", " -> X b)")),
        check("actions that a liveness formula names", 2000, 0, |n| named(n, "[]<>", "")),
        kind("processes of a token ring", 1000, "check in --fairness all --threads 1", 0, |n| {
            format!(
                "NODE(I=0) = if I == 0 then HAS else LACKS,
                HAS = (pass[(I+1)%{n}] -> LACKS), LACKS = (pass[I] -> HAS).
                ||RING = forall [i:0..{n}-1] NODE(i).
                assert RETURNS = []<>pass[0]"
            )
        }),
        check("syntax errors", 5000, 2, |n| each(n, "P# = (a -> -> P#).\n", "")),
        check("unknown names", 5000, 2, |n| each(n, "const N# = M#\n", "")),
        check("unknown names on one line", 5000, 2, |n| each(n, "const N# = M# ", "")),
        check("branches on one line", 5000, 0, |n| format!("P = ({}).", each(n, "a# -> P", "|"))),
        kind("processes to format", 5000, "fmt - < in", 0, |n| each(n, "P#=(a#->P#|b->STOP).", "")),
        kind("transitions of an `.aut`", 50_000, "check import.lts --threads 1", 0, |n| {
            format!("des (0,{},{})\n{}({n},b,0)", n + 1, n + 1, each(n, "(#,a,%)\n", ""))
        }),
        kind("events of a trace", 200_000, "conform loop.lts in", 0, |n| {
            let events = each(n, "{\"seq\":%,\"act\":\"a\"}\n", "");
            format!("{{\"trace\":1}}\n{events}{{\"end\":true,\"events\":{n}}}\n")
        }),
        kind("labels to step through", 20_000, "run loop.lts --trace in", 0, |n| "a\n".repeat(n)),
        // The cycle is found last, so the whole graph is built and nobody dines.
        kind("conflicts of a graph", 20_000, "demo dine --graph in", 2, |n| {
            each(n, "n# n%\n", "") + "n0 > n1\nn1 > n0\n"
        }),
        kind("resources that 200 clients share", 200, "demo dine --graph in", 2, |n| {
            each(200, &format!("n#: {}\n", each(n, "r#", " ")), "") + "n0 > n1\nn1 > n0\n"
        }),
        kind("clients that share a resource", 100, "demo dine --graph in", 2, |n| {
            each(n, "n#: r\n", "") + "n0 > n1\nn1 > n0\n"
        }),
    ]
}

/// The run that takes least processor time, which is the one least disturbed.
fn cost(kind: &Kind, size: usize) -> Result<Measurement> {
    let folder = tempfile::tempdir()?;
    // A child's peak memory starts from its parent's, so another process makes the input.
    let mut maker = Command::new(std::env::current_exe()?);
    maker.args([MAKE, kind.name, &size.to_string()]);
    ensure!(maker.stdout(File::create(folder.path().join("in"))?).status()?.success());
    fs::write(folder.path().join("import.lts"), "import P = \"in\"")?;
    fs::write(folder.path().join("loop.lts"), "P = (a -> P).")?;
    let script = format!("exec \"$0\" {} > /dev/null 2>&1", kind.command);
    let mut shell = Command::new("sh");
    shell.args(["-c", &script]).arg(tine_bench::tine()?.get_program()).current_dir(&folder);
    let runs: Vec<_> = (0..RUNS).map(|_| measure(&mut shell)).try_collect()?;
    let best = runs.into_iter().min_by(|a, b| a.cpu.total_cmp(&b.cpu)).context("no run")?;
    ensure!(best.exit_code == Some(kind.exit_code), "{}: exit {:?}", kind.name, best.exit_code);
    Ok(best)
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let mut out = std::io::stdout().lock();
    if let [flag, name, size] = &arguments[..]
        && flag == MAKE
    {
        let kind = kinds().into_iter().find(|kind| kind.name == name).context("no such kind")?;
        out.write_all((kind.input)(size.parse()?).as_bytes())?;
        return Ok(out.flush()?);
    }
    let word = arguments.first().cloned().unwrap_or_default();
    writeln!(
        out,
        "| Input | N | CPU, s | At 10 N | Growth | Memory, MB | At 10 N | Within {MAX_GROWTH}x |"
    )?;
    writeln!(out, "|---|--:|--:|--:|--:|--:|--:|---|")?;
    for kind in kinds().iter().filter(|kind| kind.name.contains(&word)) {
        let (small, large) = (cost(kind, kind.size)?, cost(kind, 10 * kind.size)?);
        let growth = large.cpu / small.cpu;
        let [little, much] = [&small, &large].map(|run| run.peak_bytes as f64 / 1e6);
        let met = if growth.max(much / little) <= MAX_GROWTH { "yes" } else { "no" };
        writeln!(
            out,
            "| {} | {} | {:.3} | {:.3} | {growth:.1}x | {little:.0} | {much:.0} | {met} |",
            kind.name, kind.size, small.cpu, large.cpu
        )?;
    }
    Ok(())
}
