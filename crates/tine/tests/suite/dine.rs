//! `tine demo dine`.

use serde_json::json;

use crate::program::{Ran, tine};

fn dine(args: &str, input: &str) -> Ran {
    tine(&format!("demo dine {args}").split(' ').collect::<Vec<_>>(), input)
}

fn replay(check: &str, options: &str) -> Ran {
    let report = tine(&format!("check {check} --format json").split(' ').collect::<Vec<_>>(), "");
    assert_eq!(report.code, 1, "{report:?}");
    dine(format!("--replay - --format json {options}").trim_end(), &report.out)
}

#[test]
fn a_recorded_dinner_conforms_to_the_example_of_its_name() {
    for algorithm in ["naive", "asymmetric", "lehmann-rabin", "courteous", "hygienic"] {
        let dinner = dine(&format!("--algorithm {algorithm} -n 4 --meals 5 --record -"), "");
        assert!(dinner.code == 0 || algorithm == "naive", "{dinner:?}");
        let ran = tine(&["conform", &format!("{algorithm}.lts"), "-", "-D", "N=4"], &dinner.out);
        assert!(ran.code == 0 && ran.out.contains("the whole run conforms"), "{ran:?}");
    }
}

#[test]
fn the_naive_deadlock_is_shown_and_never_waited_for() {
    let ran = dine("--algorithm naive --meals 1000000000 --format json", "");
    assert_eq!((ran.code, &ran.json()["cycle"]), (1, &json!(["1", "2", "3", "4", "5"])));
}

#[test]
fn it_dines_on_a_graph_from_a_file() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("jobs.graph");
    let dine = |graph: &str| {
        std::fs::write(&path, graph).unwrap();
        tine(
            &[
                "demo",
                "dine",
                "--meals",
                "3",
                "--format",
                "json",
                "--graph",
                path.to_str().unwrap(),
            ],
            "",
        )
    };
    let report = dine("\u{feff}backup: db disk\r\nmigrate: db\r\nidle").json();
    let served = report["philosophers"]
        .as_array()
        .unwrap()
        .iter()
        .map(|each| json!([each["name"], each["meals"]]));
    assert_eq!(
        served.collect::<Vec<_>>(),
        [json!(["backup", 3]), json!(["migrate", 3]), json!(["idle", 3])]
    );
    let looped = dine("a b\nb b");
    assert!(
        looped.code == 2 && looped.err.contains("line 2: `b` conflicts with itself"),
        "{looped:?}"
    );
}

#[test]
fn a_table_that_cannot_be_laid_is_refused() {
    for (args, cause) in [
        ("-n 0", "no nodes"),
        ("-n 1", "itself"),
        ("-n 5000", "limit is 2000"),
        ("--record .", "cannot record to ."),
    ] {
        let ran = dine(args, "");
        assert!(ran.code == 2 && ran.err.contains(cause), "{ran:?}");
    }
}

#[test]
fn a_deadlock_of_the_model_is_one_of_the_machines() {
    for (model, size, algorithm) in
        [("naive", 2, "naive"), ("naive", 5, "naive"), ("hygienic-cyclic", 3, "hygienic")]
    {
        let ran = replay(&format!("{model}.lts -D N={size} --only deadlock"), "");
        let report = ran.json();
        assert_eq!(
            (ran.code, &report["outcome"], &report["algorithm"]),
            (1, &json!("deadlock"), &json!(algorithm))
        );
        assert_eq!(report["cycle"].as_array().unwrap().len(), size);
    }
}

#[test]
fn a_trace_that_the_machines_cannot_follow_names_the_step() {
    let ran = dine("--replay - --algorithm naive", "phil.1.think\nphil.1.sitdown\nphil.1.left.get");
    assert!(ran.code == 2 && ran.err.contains("step 3, `phil.1.left.get`"), "{ran:?}");
    let holds = tine(&["check", "asymmetric.lts", "--only", "deadlock", "--format", "json"], "");
    assert!(dine("--replay -", &holds.out).err.contains("no violation"));
}

#[test]
fn a_starvation_cycle_of_the_model_is_one_of_the_machines() {
    for (algorithm, fairness) in [
        ("asymmetric", "weak"),
        ("lehmann-rabin", "strong"),
        ("courteous", "weak"),
        ("hygienic", "none"),
    ] {
        let check = format!("{algorithm}.lts --property NoLOCKOUT --fairness {fairness}");
        let ran = replay(&check, &format!("--algorithm {algorithm}"));
        assert_eq!((ran.code, &ran.json()["outcome"]), (1, &json!("starvation")), "{ran:?}");
    }
}
