//! The program under caps on memory, processor time and disk: the limits of `docs/limits.md`.

use std::fs::{self, File};
use std::process::{Command, Stdio};

use crate::background::{Scratch, Server, numbers};
use crate::program::Ran;

/// Runs a shell command, in which `tine` is the program, with 1 GiB and 30 s for each process.
fn capped(folder: &Scratch, script: &str, out: Stdio) -> Ran {
    let script = format!("ulimit -v 1048576; ulimit -t 30; tine() {{ \"$0\" \"$@\"; }}; {script}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_tine")]).current_dir(folder.path(""));
    // Each further arena of the allocator reserves address space, and so does each thread's stack.
    shell.env_remove("TINE_SPACE").env("MALLOC_ARENA_MAX", "2");
    let output = shell.stdin(Stdio::null()).stdout(out).output().unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
    let code = output.status.code().unwrap_or(-1);
    Ran { code, out: text(output.stdout), err: text(output.stderr) }
}

fn folder_with(model: &str) -> Scratch {
    let folder = Scratch::new();
    fs::write(folder.path("m.lts"), model).unwrap();
    folder
}

#[track_caller]
fn assert_refused(folder: &Scratch, script: &str, words: &str) {
    let Ran { code, err, .. } = capped(folder, script, Stdio::null());
    assert!(code == 2 && err.contains(words), "{script}: {code}, expected `{words}`: {err:.500}");
}

/// The number must be in the message and in the table.
#[track_caller]
fn assert_past_limit(model: &str, most: &str, of: &str) {
    let table = include_str!("../../../../docs/limits.md");
    assert!(table.contains(&format!("| {most} |")), "{most} is not in the table");
    let model = format!("range R = 0..2000000000 range M = 0..9999 P = (a -> P).\n{model}");
    assert_refused(&folder_with(&model), "tine check m.lts", &format!("limit of {most} {of}"));
}

#[test]
fn deep_models_are_refused() {
    let brackets = format!("const N = {}1{}", "(".repeat(100_000), ")".repeat(100_000));
    assert_past_limit(&brackets, "256", "levels");
    assert_past_limit("||C(N=0) = (P || C(N+1)).", "2,000", "levels of definitions");
    assert_past_limit("Q(N=0) = Q(N+1);END.", "2,000", "levels of definitions");
    assert_past_limit("Q(X='a) = Q('[X][X]);END.", "1,000", "parts in one label");
    let variables: String = (0..300).map(|at| format!("a[i{at}:0..0] -> ")).collect();
    assert_past_limit(&format!("Q = ({variables}Q)."), "256", "variables");
    let asserts: String = (0..300).map(|at| format!("assert A{at} = !A{}\n", at + 1)).collect();
    assert_past_limit(&format!("{asserts} assert A300 = a"), "256", "levels in one formula");
    let folder = folder_with("P = (a -> P). ||C = (P || C).");
    assert_refused(&folder, "tine check m.lts", "`C` contains itself");
}

#[test]
fn huge_expansions_are_refused() {
    for (model, most, of) in [
        ("Q = (a[R] -> Q).", "10,000,000", "labels from one"),
        ("Q = STOP, Q[R] = STOP, Q[-2000000000..-1] = STOP.", "10,000,000", "labels from one"),
        ("Q = (a[M] -> b[M] -> c -> Q).", "20,000,000", "states"),
        (
            "property Q = Q[0], Q[i:0..19999] = (a[i] -> Q[(i+1)%20000]).",
            "200,000,000",
            "transitions",
        ),
        ("||C = a[0..999999]:P.", "200,000", "components"),
        ("Q = (a[M] -> Q). ||C = b[M]::Q.", "10,000,000", "actions"),
        ("assert A = forall[M][0..999] a", "5,000,000", "terms"),
    ] {
        assert_past_limit(model, most, of);
    }
}

#[test]
fn declarations_have_limits_in_place_of_a_budget() {
    assert_past_limit("set S = {a[M][0..998]}", "2,000,000", "labels in all");
    assert_past_limit("fluent F[0..3000000] = <a, b>", "2,000,000", "labels in all");
    let long = "x".repeat(100_000);
    assert_past_limit(&format!("menu L = {{{long}[0..999999]}}"), "50,000,000", "steps");
    assert_past_limit(&format!("set S = {{{long}[0..999999]}}"), "50,000,000", "steps");
    let sum = "+i".repeat(10_000);
    assert_past_limit(&format!("set S = {{a[i:0..999999][0{sum}]}}"), "50,000,000", "steps");
    let typed = "tine conform m.lts /dev/null --observed 'a[0..9999][0..998]'";
    assert_refused(&folder_with("P = (a -> P)."), typed, "limit of 2,000,000 labels");
}

#[test]
fn long_names_many_times_over_meet_the_limit_of_memory() {
    let long = "x".repeat(1_000_000);
    for rest in [
        format!("Q = ({long}[0..9999] -> Q)."),
        format!("||C = {long}:P."),
        format!("||C = {long}::P."),
        format!("||C = P/{{{long}/a}}."),
        format!("Q = (a[0..9999] -> Q)/{{{long}/a}}."),
    ] {
        let folder = folder_with(&format!("P = (a[0..9999] -> P). {rest}"));
        let ran = capped(&folder, "tine check m.lts --max-memory 200MB", Stdio::piped());
        assert!(ran.code == 3 && ran.out.contains("out of memory"), "{rest:.20}: {ran:?}");
    }
}

#[test]
fn a_long_ring_of_distinct_actions_fits_in_little_memory() {
    let actions: String = (0..10_000).map(|at| format!("a{at} -> ")).collect();
    let ran =
        capped(&folder_with(&format!("P = ({actions}P).")), "tine check m.lts", Stdio::piped());
    assert!(ran.code == 0 && ran.out.contains("10,000 states"), "{ran:?}");
}

#[test]
fn errors_on_a_very_long_line_do_not_repeat_it() {
    let folder = folder_with(&"P = (a -> -> P). ".repeat(2000));
    let ran = capped(&folder, "tine check m.lts", Stdio::null());
    assert!(ran.code == 2 && ran.err.len() < 100_000, "{}", ran.err.len());
}

#[test]
fn input_with_no_end_is_refused() {
    let folder = folder_with("P = (a -> P).");
    for (command, words) in [
        ("check -", "limit of 64 MiB"),
        ("fmt -", "limit of 64 MiB"),
        ("run m.lts --trace -", "limit of 64 MiB"),
        ("demo dine --replay -", "limit of 64 MiB"),
        ("demo dine --graph /dev/stdin", "limit of 64 MiB"),
        ("conform m.lts -", "line 1 is over the limit of 1048576 bytes"),
        ("run m.lts", "line 1 is over the limit of 131071 bytes"),
        ("farm -j 1 -- echo", "line 1 is over the limit of 131071 bytes"),
        ("farm -j 1 -0 -- echo", "line 1 is over the limit of 131071 bytes"),
    ] {
        assert_refused(&folder, &format!("tr '\\0' x < /dev/zero | tine {command}"), words);
    }
}

#[test]
fn an_aut_file_costs_what_it_holds_and_not_what_it_claims() {
    let folder = folder_with("import P = \"p.aut\"");
    for (header, words) in [
        ("des (0,1,9000000000)", "limit of 4,294,967,295"),
        ("des (0,4000000000,4000000000)", "but there are 1"),
    ] {
        fs::write(folder.path("p.aut"), format!("{header}\n(0,a,0)")).unwrap();
        assert_refused(&folder, "tine check m.lts", words);
    }
    fs::write(folder.path("p.aut"), "des (0,1,4000000000)\n(0,a,0)").unwrap();
    assert!(capped(&folder, "tine check m.lts", Stdio::piped()).out.contains("1 state,"));
    File::create(folder.path("p.aut")).unwrap().set_len(3 << 30).unwrap();
    assert_refused(&folder, "tine check m.lts", "limit of 2048 MiB");
    assert_refused(&folder_with("import P = \"/dev/zero\""), "tine check m.lts", "ordinary file");
}

#[test]
fn huge_graphs_sweeps_and_tuples_are_refused() {
    let (folder, server) = (folder_with("const N = 1 P = STOP."), Server::start());
    fs::write(folder.path("g"), numbers(100_000).replace('\n', ": disk\n")).unwrap();
    assert_refused(&folder, "tine demo dine --graph g", "1000000 conflicts");
    assert_refused(&folder, "tine demo dine -n 2000000000", "1000000 nodes");
    assert_refused(&folder, "tine check m.lts -D N=1..2000000000", "at most 10000 sizes");
    let out = format!("tine space out --space {}", server.url);
    assert_refused(&folder, &format!("{out} t $(seq 251)"), "250");
    assert_refused(&folder, &format!("{out} {}", "t".repeat(251)), "250");
}

/// Each command that writes results. A space must hold the tuple `t`.
const WRITERS: [&str; 21] = [
    "check m.lts",
    "check m.lts --format json",
    "check m.lts --format junit",
    "show m.lts",
    "show m.lts --format json",
    "conform m.lts trace",
    "conform m.lts trace --format json",
    "fmt - < m.lts",
    "fmt --check m.lts",
    "run m.lts --random",
    "run m.lts < trace",
    "draw m.lts",
    "export m.lts",
    "compare m.lts P P",
    "example",
    "example naive",
    "space rdp t",
    "farm -j 1 -- echo < trace",
    "demo dine --meals 1",
    "demo dine --meals 1 --record -",
    "demo area",
];

fn each_writer(out: impl Fn() -> Stdio, judge: impl Fn(&Ran) -> bool) {
    let (folder, server) = (folder_with("P=(a->P)."), Server::start());
    fs::write(folder.path("trace"), "a\n").unwrap();
    assert_eq!(crate::program::tine(&["space", "out", "--space", &server.url, "t"], "").code, 0);
    let run = |command: &str| {
        let space = format!("space rdp --space {}", server.url);
        let script = format!("tine {}", command.replace("space rdp", &space));
        (script.clone(), capped(&folder, &script, out()))
    };
    let wrong: Vec<_> = WRITERS.into_iter().map(run).filter(|(_, ran)| !judge(ran)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let closed = || std::io::pipe().unwrap().1.into();
    each_writer(closed, |ran| ran.code == 141 && ran.err.is_empty());
}

#[test]
fn a_full_disk_is_an_error_for_every_command() {
    let full = || File::create("/dev/full").unwrap().into();
    each_writer(full, |ran| ran.code == 2 && ran.err.contains("No space left on device"));
}

#[test]
fn the_language_server_stops_when_it_cannot_answer() {
    let folder = Scratch::new();
    let hello = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":{}}}"#;
    let message = format!("Content-Length: {}\r\n\r\n{hello}", hello.len());
    fs::write(folder.path("hello"), message).unwrap();
    assert_refused(&folder, "tine lsp < hello > /dev/full", "error: ");
}

#[test]
fn nowhere_to_complain_is_no_panic() {
    let folder = folder_with("P = (a -> Q).");
    for (command, code) in [("check m.lts", 1), ("check none", 2), ("export m.lts", 0), ("x", 2)] {
        let ran = capped(&folder, &format!("tine {command} 2> /dev/full"), Stdio::null());
        assert_eq!(ran.code, code, "{command}");
    }
}

#[test]
fn a_file_that_cannot_be_written_whole_is_left_as_it_was() {
    let model = format!("P=({}P).", "action->".repeat(200));
    let folder = folder_with(&model);
    fs::write(folder.path("old"), "precious").unwrap();
    for command in [
        "export m.lts -o old",
        "export m.lts -o new",
        "draw m.lts -o old",
        "demo area --svg old",
        "fmt m.lts",
    ] {
        assert_refused(&folder, &format!("ulimit -f 1; tine {command}"), "File too large");
        assert_eq!([folder.read("old"), folder.read("m.lts")], ["precious", &model]);
        assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2, "{command}");
    }
    let piped = capped(&folder, "tine export m.lts -o /dev/stdout", Stdio::piped());
    assert!(piped.out.starts_with("des (0,200,200)"), "{piped:?}");
}

#[test]
fn a_record_that_fills_the_disk_is_an_error_and_never_passes_as_whole() {
    let folder = Scratch::new();
    for command in
        ["demo area --record r", "farm -j 2 --record r -- true", "demo dine -n 3 --record r"]
    {
        assert_refused(&folder, &format!("ulimit -f 1; seq 50 | tine {command}"), "File too large");
        assert!(folder.read("r").starts_with("{\"trace\":1"), "{command}");
    }
    let ran = capped(&folder, "tine example hygienic | tine conform - r -D N=3", Stdio::piped());
    assert_eq!(ran.code, 3, "{ran:?}");
}

#[test]
fn a_job_whose_log_filled_the_disk_can_be_resumed() {
    let folder = Scratch::new();
    let farm = "seq 40 | tine farm -j 1 --joblog log";
    assert_refused(&folder, &format!("ulimit -f 1; {farm} -- true"), "cannot write the job log");
    assert_eq!(capped(&folder, &format!("{farm} --resume -- true"), Stdio::null()).code, 0);
    let tasks: Vec<_> = folder.log("log").iter().map(|entry| entry["task"].clone()).collect();
    assert_eq!(tasks, Vec::from_iter(1..=40));
}

#[test]
fn the_time_limit_covers_reading_a_model() {
    let chain = format!("P = ({}P).", "a -> ".repeat(100_000));
    for model in ["const N = sum [i:0..999999] (i) P = (a[N] -> P).", &chain] {
        for command in ["check", "check --property A", "check --only assert", "show", "export"] {
            let words: Vec<_> = command.split(' ').chain(["-", "--timeout", "0"]).collect();
            let ran = crate::program::tine(&words, model);
            assert!(ran.code == 3 && (ran.out + &ran.err).contains("out of time"), "{command}");
        }
    }
}

#[test]
fn memory_that_the_system_refuses_is_no_crash() {
    // Nothing asks the budget before a file is read.
    let folder = folder_with("import P = \"huge.aut\"");
    fs::File::create(folder.path("huge.aut")).unwrap().set_len(3 << 29).unwrap();
    let ran = capped(&folder, "tine check m.lts", Stdio::null());
    assert!(ran.code == 3 && ran.err.contains("out of memory"), "{ran:?}");
}

#[test]
fn results_that_would_not_fit_in_memory_are_refused() {
    let targets: String = (0..1000).map(|number| format!("||C{number} = P.\n")).collect();
    let folder = folder_with(&format!("P = (a -> P). progress A[0..999] = {{a}}\n{targets}"));
    assert_refused(&folder, "tine check m.lts", "no room in memory for its 1,002,000 results");
}

#[test]
fn a_state_with_too_many_successors_is_left_to_the_other_engines() {
    let folder = folder_with(
        "COIN = (a[1..8] -> STOP | a[1..8] -> END). P = (on -> off -> P).
        ||C = (forall[i:1..16] COIN || p[1..6400]:P).",
    );
    let check = |flags| {
        let script = format!("tine check m.lts --only deadlock --threads 1 {flags}");
        capped(&folder, &script, Stdio::piped())
    };
    let ran = check("--engine explicit --no-reduce");
    assert!(ran.code == 3 && ran.out.contains("steps from one state"), "{ran:?}");
    assert_eq!(check("").code, 0);
}
