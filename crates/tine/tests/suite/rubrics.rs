//! `tine check --with` and `--against`: what passes, and what a submission cannot get away with.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use itertools::Itertools;
use serde_json::json;

use crate::marking::folder;
use crate::program::{Ran, command};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/marking.in");

const RUBRIC: &str = "const N = 2 range Id = 1..N set Out = {leave}
fluent IN[i:Id] = <p[i].enter, p[i].Out>
assert MUTEX = []!(IN[1] && IN[2])";
const USER: &str = "U = (get -> enter -> leave -> put -> U). L = (get -> put -> L).\n";
const RIGHT: &str = "||S = (p[1..2]:U || p[1..2]::L).\n";
const WRONG: &str = "||S = (p[1..2]:U).\n";

type Row = BTreeMap<String, String>;

fn check(folder: impl AsRef<Path>, flags: &str) -> Ran {
    let words = ["check"].into_iter().chain(flags.split(' ')).collect_vec();
    let ran = command(&words).current_dir(folder).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: ran.status.code().unwrap(), out: text(ran.stdout), err: text(ran.stderr) }
}

fn rows(folder: impl AsRef<Path>, flags: &str) -> Vec<Row> {
    let ran = check(folder, &format!("{flags} --format csv"));
    csv::Reader::from_reader(ran.out.as_bytes()).deserialize().try_collect().unwrap()
}

/// Each submission comes with its verdict, and with words that its details must have.
#[track_caller]
fn assert_marks(rubric: &str, flags: &str, submissions: &[(&str, &str, &str)]) {
    let class = folder(&[("rubric.lts", rubric)]);
    for (number, (text, ..)) in submissions.iter().enumerate() {
        fs::write(class.path().join(format!("{number:02}.lts")), format!("{USER}{text}")).unwrap();
    }
    let rows = rows(&class, format!(". {flags}").trim());
    assert_eq!(rows.len(), submissions.len(), "{rows:#?}");
    for (row, (text, verdict, words)) in rows.iter().zip(submissions) {
        assert!(row["verdict"] == *verdict && row["details"].contains(words), "{text}\n{row:#?}");
    }
}

#[test]
fn four_of_the_ten_submissions_pass() {
    let rows = rows(EXAMPLE, "submissions --with rubric.lts");
    let passed = rows.iter().filter(|row| row["verdict"] == "pass");
    assert_eq!(passed.map(|row| &row["file"][12..14]).join(" "), "01 02 06 10");
    assert_eq!(rows.len(), 10);
    assert!(
        include_str!("../../../../docs/marking.md")
            .contains(include_str!("../../../../docs/marking.in/rubric.lts"))
    );

    let found = check(EXAMPLE, "submissions --with rubric.lts --format json").json();
    let all = ["results", "diagnostics"].map(|key| found[key].as_array().unwrap());
    let faulty = all.into_iter().flatten().filter(|each| each["verdict"] != "holds");
    let faulty = faulty.map(|each| &each["file"].as_str().unwrap()[12..14]).sorted().dedup();
    assert_eq!(faulty.collect_vec(), ["03", "04", "05", "07", "08", "09"]);
}

#[test]
fn a_submission_s_declarations_do_not_reach_the_rubric() {
    let cheats = [
        "assert MUTEX = [](p[1].enter || !p[1].enter)",
        "fluent IN[i:1..2] = <p[i].never, p[i].leave>",
        "const N = 1 range Id = 1..1 set Out = {enter}",
        "MUTEX = (a -> MUTEX).",
        "assume NOBODY = []!p[2].enter",
        "// tine: expect MUTEX violated",
    ]
    .map(|cheat| format!("{WRONG}{cheat}"));
    let mut submissions = cheats.iter().map(|it| (&**it, "fail", "MUTEX violated")).collect_vec();
    let strict = format!("{RIGHT}assert OWN = []!p[1].enter property NO = STOP + {{p[1].get}}.");
    submissions.extend([(RIGHT, "pass", ""), (&strict, "pass", "")]);
    assert_marks(RUBRIC, "--with rubric.lts", &submissions);
}

#[test]
fn no_operator_hides_a_fault() {
    let stuck = "D = (p[i:1..2].enter -> p[i].leave -> D | p[1].enter -> p[1].leave -> STOP).";
    assert_marks(
        RUBRIC,
        "--with rubric.lts",
        &[
            ("||S = (p[1..2]:U) \\ {p[1..2].enter}.", "fail", "MUTEX violated"),
            ("minimal ||S = (p[1..2]:U) @ {p[1].get}.", "fail", "MUTEX violated"),
            ("||S = (p[1..2]:U) << {p[1..2].leave}.", "fail", "MUTEX violated"),
            ("||T = (p[1..2]:U) << {p[1..2].leave}. ||S = (T || p[3]:U).", "fail", "MUTEX"),
            (
                "property M = (p[i:1..2].enter -> p[i].leave -> M). ||S = (p[1..2]:U || M).",
                "fail",
                "MUTEX",
            ),
            (&format!("deterministic {stuck} ||S = D."), "fail", "deadlock violated"),
            (&format!("{stuck} deterministic ||S = D."), "fail", "deadlock violated"),
            ("||S = (p[1..2]:U || p[1..2]::L) << {p[1..2].leave}.", "pass", ""),
            ("||S = (p[1..2]:U || p[1..2]::L) \\ {p[1..2].enter}.", "pass", ""),
        ],
    );
    let prioritised = ("||S = (p[1..2]:U) << {p[1..2].leave}.", "pass", "");
    assert_marks(RUBRIC, "--with rubric.lts --as-written", &[prioritised]);
}

#[test]
fn doing_nothing_does_not_pass() {
    assert_marks(
        RUBRIC,
        "--with rubric.lts",
        &[
            ("", "error", "no target has any"),
            ("||S = (p[1]:U).", "error", "lacks what the rubric names: `p.2.enter`"),
            ("||T = (p[2]:U) \\ {p[2].enter}. ||S = (T || p[1]:U).", "error", "lacks"),
            ("B = STOP + {p[2].get}. ||S = (p[1..2]:U || B).", "error", "never does"),
            ("I = (i -> I) + {p[1..2].{enter,leave}}. ||S = I.", "error", "never does"),
            ("||S = (p[1..2]:U || p[1..2]::L) >> {p[2].get}.", "error", "never does"),
            ("property A = (p[1..2].{enter,leave} -> A). ||S = A.", "error", "no process"),
            (
                "E = (p[1].get -> ERROR). ||S = (p[1..2]:U || p[1..2]::L || E).",
                "fail",
                "error violated",
            ),
            (&format!("{WRONG}||T = (p[1..2]:U || p[1..2]::L)."), "fail", "S: MUTEX violated"),
            (&format!("{RIGHT}||SCRATCH = (x:L)."), "pass", ""),
            (&format!("{RIGHT}/* "), "error", "no `*/`"),
        ],
    );
    assert_marks(
        RUBRIC,
        "--with rubric.lts --target T",
        &[(RIGHT, "error", "no process or composite `T`")],
    );
    assert_marks(RUBRIC, "--with rubric.lts --may-omit p[2]", &[("||S = (p[1]:U).", "pass", "")]);
    let empty = folder(&[("rubric.lts", RUBRIC), ("empty.lts", "")]);
    assert_eq!(rows(&empty, "empty.lts --with rubric.lts")[0]["verdict"], "error");
}

#[test]
fn what_the_rubric_forbids_need_not_happen() {
    for rubric in [
        "assert OK = []!crash",
        "assert OK = !<>crash",
        "fluent DOWN = <crash, never> assert OK = []!DOWN",
        "property OK = STOP + {crash}.",
    ] {
        let submissions = [
            ("P = (a -> P) + {crash}. ||S = P.", "pass", ""),
            ("P = (crash -> P). ||S = P.", "fail", "OK violated"),
            ("P = (crsh -> P). ||S = P.", "error", "`crash`"),
        ];
        assert_marks(rubric, "--with rubric.lts", &submissions);
    }
}

#[test]
fn the_rubric_s_properties_progress_and_fairness_apply() {
    let rubric = "property TURNS = (enter -> leave -> TURNS). ||RULES = (p[1..2]:TURNS).
        property ONE = (p[i:1..2].enter -> p[i].leave -> ONE).
        progress SERVED[i:1..2] = {p[i].enter}";
    assert_marks(
        rubric,
        "--with rubric.lts",
        &[
            (RIGHT, "pass", ""),
            ("property ONE = (a -> ONE). ||S = (p[1..2]:U) \\ {p}.", "fail", "S: ONE violated"),
            (
                "V = (enter -> V | leave -> V). ||S = (p[1]:U || p[2]:V).",
                "fail",
                "p.2:TURNS violated",
            ),
            (
                "O = (p[2].enter -> p[2].leave -> R), R = (p[1].enter -> p[1].leave -> R). ||S = O.",
                "fail",
                "SERVED.2 violated",
            ),
        ],
    );
    assert_marks(rubric, "--with rubric.lts --property TURNS", &[(WRONG, "pass", "")]);
    let failing = "E = (p[1..2].enter -> ERROR | p[1..2].leave -> E). ||S = E.";
    assert_marks(
        rubric,
        "--with rubric.lts --property ONE",
        &[(failing, "fail", "error violated")],
    );
    let once = "fluent SHUT = <shut, never> assert ONCE = [](pass -> !SHUT)";
    let reopening = "P = (pass -> shut -> never -> P). ||S = P.";
    assert_marks(once, "--with rubric.lts", &[(reopening, "fail", "ONCE violated")]);
    let live = "assert LIVE = []<>p[1].enter";
    let fair = format!("{RIGHT}fair strong F = {{p[1].get}}");
    assert_marks(live, "--with rubric.lts --fairness weak", &[(&fair, "fail", "LIVE (weak)")]);
    let declared = format!("{live} fair strong F = {{p[1].get}}");
    assert_marks(&declared, "--with rubric.lts", &[(RIGHT, "pass", "")]);
}

#[test]
fn a_faulty_rubric_marks_nobody() {
    for (rubric, flags, words) in [
        ("assert A = []!(", "", "rubric.lts:1"),
        ("P = (a -> P).", "", "has no assert"),
        ("assert A = [](P@X)", "", "state-in-rubric"),
        ("property P = (a -> P). Q = (a -> Q). minimal ||M = (P || Q). ||R = M.", "", "merges"),
        (RUBRIC, " --property MUTX", "of the rubric"),
        (RUBRIC, " --may-omit q", "cannot be omitted"),
    ] {
        let class = folder(&[("rubric.lts", rubric), ("a.lts", "P = (a -> P).")]);
        let ran = check(&class, &format!("a.lts --with rubric.lts{flags}"));
        assert!(ran.code == 2 && ran.out.is_empty() && ran.err.contains(words), "{ran:?}");
    }
}

#[test]
fn a_value_goes_to_each_file_that_declares_it() {
    let rubric = "const N = 2 progress ALL[i:1..N] = {p[i].enter}";
    let sized = "const N = 2 ||S = (p[1..N]:U).";
    assert_marks(
        rubric,
        "--with rubric.lts -D N=3",
        &[(sized, "pass", ""), (WRONG, "error", "p.3.enter")],
    );
    assert_marks(rubric, "--with rubric.lts -D M=3", &[(sized, "error", "no constant")]);
}

#[test]
fn a_reference_is_compared_on_its_own_alphabet() {
    let reference = format!("{USER}||S = (p[1..2]:U || p[1..2]::L) @ {{p[1..2].{{enter,leave}}}}.");
    let flat = "M = (p[i:1..2].enter -> think -> p[i].leave -> M). ||T = M.";
    assert_marks(
        &reference,
        "--against rubric.lts",
        &[
            (RIGHT, "pass", ""),
            (flat, "pass", ""),
            (WRONG, "fail", "only S has the trace p.1.enter p.2.enter"),
            ("||S = (p[1]:U).", "fail", "only rubric.lts:S has the trace p.2.enter"),
            (
                "M = (p[i:1..2].enter -> p[i].leave -> M | quit -> STOP). ||T = M.",
                "fail",
                "deadlock",
            ),
        ],
    );
    assert_marks(
        "P = (a -> STOP).",
        "--against rubric.lts",
        &[("P = (a -> STOP). ||S = P.", "pass", "")],
    );
    let two = "P = (a -> P). ||A = P. ||B = x:P.";
    let half = ("P = (a -> P). ||A = P.", "error", "`B`");
    assert_marks(two, "--against rubric.lts", &[(two, "pass", ""), half]);

    let found =
        check(EXAMPLE, "submissions/08-zero-based.lts --against reference.lts --format json");
    let difference = json!({"trace": [], "only": "reference.lts:DINERS", "can": "do", "actions": ["phil.3.sitdown"]});
    assert_eq!((found.code, &found.json()["results"][2]["difference"]), (1, &difference));
}

#[cfg(unix)]
#[test]
fn a_submission_reads_only_its_own_files() {
    let right = format!("{USER}{RIGHT}");
    let class = folder(&[
        ("rubric.lts", RUBRIC),
        ("class/ann/main.lts", "include \"parts/all.txt\""),
        ("class/ann/parts/all.txt", &right),
        ("class/bo/main.lts", "include \"../ann/main.lts\""),
        ("class/cy/main.lts", "include \"link.txt\""),
        ("class/di/main.lts", "include \"reference.lts\""),
        ("class/di/reference.lts", &right),
        ("class/ed/main.lts", "import S = \"../../x.aut\""),
        ("class/flat.lts", "include \"ann/main.lts\""),
    ]);
    let link =
        |to: &str, from: &str| std::os::unix::fs::symlink(to, class.path().join(from)).unwrap();
    link("../ann/parts/all.txt", "class/cy/link.txt");
    link("di/reference.lts", "class/link.lts");
    let rows = rows(&class, "class --with rubric.lts --against class/di/reference.lts");
    assert_eq!(
        rows.iter().map(|row| &row["verdict"]).join(" "),
        format!("pass{}", " error".repeat(6))
    );
    let causes = ["own folder", "own folder", "the reference", "own folder", "shares", "a link"];
    for (row, cause) in rows[1..].iter().zip(causes) {
        assert!(row["details"].contains(cause), "{row:?}");
    }
}

#[test]
fn a_submission_that_is_too_large_costs_only_its_row() {
    let huge = "P = (a[1..3000] -> P | p[1].enter -> P). ||S = (b[1..3000]::P).";
    let class =
        folder(&[("rubric.lts", RUBRIC), ("a.lts", huge), ("c.lts", &format!("{USER}{RIGHT}"))]);
    fs::File::create(class.path().join("b.lts")).unwrap().set_len(100 << 20).unwrap();
    let rows = rows(&class, ". --with rubric.lts --max-memory 500MB");
    assert_eq!(rows.iter().map(|row| &row["verdict"]).join(" "), "unknown error pass");
    let endless = "C = C[0], C[n:0..99] = (up -> C[(n+1)%100]). deterministic ||D = (c[1..9]:C). ||S = (D || p[1..2]:U).";
    fs::write(class.path().join("a.lts"), format!("{USER}{endless}")).unwrap();
    let stopped = &self::rows(&class, "a.lts --with rubric.lts --timeout 0.2")[0];
    assert!(
        stopped["verdict"] == "unknown" && stopped["details"].contains("out of time"),
        "{stopped:?}"
    );
}

#[test]
fn files_as_students_save_them_are_marked_and_their_names_stay_text() {
    let text = format!("\u{feff}{USER}{RIGHT}").replace('\n', "\r\n");
    let class = folder(&[("rubric.lts", RUBRIC), ("=1+1/a, b.LTS", &text), ("=1+1/._a.lts", "\0")]);
    let wide: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(class.path().join("=1+1/é.fsp"), wide).unwrap();
    let rows = rows(&class, "=1+1 --with rubric.lts");
    let cells =
        rows.iter().map(|row| format!("{} {}", row["file"].replace('\\', "/"), row["verdict"]));
    assert_eq!(cells.collect_vec(), ["'=1+1/a, b.LTS pass", "'=1+1/é.fsp pass"]);
}

#[test]
fn junit_has_times_and_a_case_for_the_comparison() {
    let ran = check(EXAMPLE, "submissions/02-butler.lts --against reference.lts --format junit");
    let xml = roxmltree::Document::parse(&ran.out).unwrap();
    let mut timed = xml.descendants().filter(|it| it.tag_name().name().starts_with("test"));
    assert!(timed.all(|it| it.attribute("time").is_some_and(|time| time.parse::<f64>().is_ok())));
    let failure = xml.descendants().find(|it| it.has_tag_name("failure")).unwrap();
    assert_eq!(failure.parent().unwrap().attribute("name"), Some("reference"));
    assert!(failure.text().unwrap().contains("can do phil.2.left.get"));
}

#[test]
fn priority_hides_no_difference_from_the_reference() {
    let submission = "P = (a -> b -> P | b -> P). ||S = P << {a}.";
    let (reference, flags) = ("R = (a -> b -> R).", "--against rubric.lts");
    assert_marks(reference, flags, &[(submission, "fail", "has the trace b")]);
    assert_marks(reference, &format!("{flags} --as-written"), &[(submission, "pass", "")]);
}

#[test]
fn the_lecturer_is_told_what_was_included_left_unchecked_or_passed_over() {
    let solution = "P = (a -> P | c -> STOP).";
    let class = folder(&[("reference.lts", solution)]);
    for (file, text) in [
        ("week/ann.lts", solution),
        ("week/bob.lts", "include \"ann.lts\""),
        ("carl/p.txt", solution),
    ] {
        let path = class.path().join("class").join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let flags = "class --against reference.lts";
    let (rows, ran) = (rows(&class, flags), check(&class, flags));
    assert!(rows[0]["details"].contains("deadlock is not checked"), "{rows:#?}");
    assert!(rows[1]["details"].contains("it includes ann.lts"), "{rows:#?}");
    assert!(ran.err.contains("not marked") && ran.err.contains("carl"), "{ran:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn names_that_are_not_utf_8_stay_apart() {
    use std::os::unix::ffi::OsStrExt;

    let folder =
        folder(&[("rubric.lts", "assert A = []<>a"), ("class/plain.lts", "P = (a -> P).")]);
    for (name, text) in [(b"caf\xe8.lts", "P = (a -> P)."), (b"caf\xe9.lts", "P = (a -> STOP).")] {
        let name = std::ffi::OsStr::from_bytes(name);
        fs::write(folder.path().join("class").join(name), text).unwrap();
    }
    let rows = rows(&folder, "class --with rubric.lts");
    let marks = rows[..2].iter().map(|row| format!("{} {}", row["file"], row["verdict"]));
    assert_eq!(marks.collect_vec(), [r"class/caf\xe8.lts pass", r"class/caf\xe9.lts fail"]);
}

#[test]
fn an_action_that_may_be_omitted_can_be_optional_too() {
    let rubric = format!("{RUBRIC} assert CANCEL = [](cancel -> <>p[1].enter)");
    let flags = |optional| format!("--with rubric.lts --may-omit cancel --optional {optional}");
    assert_marks(&rubric, &flags("cancel"), &[(RIGHT, "pass", "")]);
    assert_marks(&rubric, &flags("cancle"), &[(RIGHT, "error", "cannot be optional")]);
}
