//! `tine check` on many models: folders, sweeps, expectations, JUnit, watching and workers.

use std::fs;

use insta::assert_snapshot;
use serde_json::json;

use crate::program::{MODELS, command, tine};

pub fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn submissions() -> tempfile::TempDir {
    folder(&[
        ("class/ann/door.lts", "P = (a -> P)."),
        ("class/bo <&> co/door.FSP", "P = (a -> STOP)."),
        ("class/cy/door.lts", "P = (a P)."),
        ("class/cy/._door.lts", "\0\0"),
        ("class/cy/notes.txt", "not a model"),
    ])
}

#[cfg(unix)]
#[test]
fn a_folder_is_marked_in_one_command() {
    let folder = submissions();
    let ran = command(&["check", "class"]).current_dir(&folder).output().unwrap();
    assert_eq!(ran.status.code(), Some(2));
    assert_snapshot!(String::from_utf8([ran.stderr, ran.stdout].concat()).unwrap());
    let empty = tempfile::tempdir().unwrap();
    assert!(
        tine(&["check", empty.path().to_str().unwrap()], "").err.contains("no .lts or .fsp file")
    );
}

#[test]
fn junit_has_a_case_for_each_result() {
    let folder = submissions();
    let ran =
        command(&["check", "class", "--format", "junit"]).current_dir(&folder).output().unwrap();
    let text = String::from_utf8(ran.stdout).unwrap();
    let xml = roxmltree::Document::parse(&text).unwrap();
    let suites: Vec<_> = xml.descendants().filter(|node| node.has_tag_name("testsuite")).collect();
    let counts = suites
        .iter()
        .map(|suite| ["tests", "failures", "errors"].map(|key| suite.attribute(key).unwrap()));
    assert_eq!(Vec::from_iter(counts), [["3", "0", "0"], ["3", "1", "0"], ["1", "0", "1"]]);
    assert!(suites[1].attribute("name").unwrap().contains("bo <&> co"));
    let failure = xml.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    let class = failure.parent().unwrap().attribute("classname").unwrap();
    assert_eq!(class.rsplit_once('.').unwrap().0, suites[1].attribute("name").unwrap());
    assert!(failure.text().unwrap().contains("deadlock after 1 step"));
}

#[test]
fn a_sweep_names_each_result_s_size() {
    let model = "const N = 1 const K = 1 P = if N + K < 4 then (a -> P).";
    let flags = ["check", "-", "-D", "N=1..3", "-D", "K=0..1", "--only", "deadlock"];
    let ran = tine(&[&flags[..], &["--format", "json"]].concat(), model);
    let found = ran.json();
    let results = found["results"].as_array().unwrap();
    let failed: Vec<_> = results
        .iter()
        .filter(|each| each["verdict"] == "violated")
        .map(|each| &each["defines"])
        .collect();
    assert_eq!((ran.code, results.len(), failed), (1, 6, vec![&json!({"N": "3", "K": "1"})]));
    assert_snapshot!(tine(&flags, model).out);
    assert!(
        tine(&["check", "-", "-D", "N=0..2000000000"], model).err.contains("at most 10000 sizes")
    );
}

#[test]
fn the_built_in_models_give_the_verdicts_that_they_expect() {
    let ran = tine(&["check", MODELS, "--expect", "--deny-warnings"], "");
    assert_eq!(ran.code, 0, "{}{}", ran.err, ran.out);
}

#[test]
fn expectations_that_are_missed_or_malformed_fail() {
    let model = "A = (a -> A). B = (b -> B). ||S = (A || B). assert G = []<>b\n";
    let run = |comments: &str| {
        let ran = tine(&["check", "-", "--expect"], format!("{model}{comments}"));
        (ran.code, ran.err + &ran.out)
    };
    assert_eq!(run("// tine: expect G none violated\n// tine: expect S:G weak,strong holds").0, 0);
    let (code, missed) = run(
        "// tine: expect G none holds\n// tine: expect deadlock violated\n// tine: expect A:error holds",
    );
    let (bad_code, bad) =
        run("// tine: expect G weakly holds\n// tine: expect H holds\n// tine: expects");
    let (none_code, none) = run("");
    assert_eq!([code, bad_code, none_code], [1, 2, 2]);
    assert_snapshot!([missed, bad, none].join("\n---\n"));
}

#[cfg(unix)]
mod in_the_background {
    use rustix::process::Signal;
    use tine_core::Task;
    use tine_report::Report;
    use tine_runtime::farm::Job;
    use tine_runtime::space::Space;

    use super::*;
    use crate::background::{Background, Server, eventually};

    #[test]
    fn watching_follows_a_save_by_rename_and_an_import() {
        let folder =
            folder(&[("m.lts", "P = (a -> P)."), ("p.aut", "des (0, 1, 2)\n(0, first, 1)\n")]);
        let path = |name| folder.path().join(name);
        let watcher = Background::start(&["check", path("m.lts").to_str().unwrap(), "--watch"]);
        eventually(|| watcher.err().contains("Watching") && watcher.out().contains("no deadlock"));
        fs::write(path("m.new"), "import P = \"p.aut\"").unwrap();
        fs::rename(path("m.new"), path("m.lts")).unwrap();
        eventually(|| watcher.out().contains("first"));
        fs::write(path("p.aut"), "des (0, 1, 2)\n(0, second, 1)\n").unwrap();
        eventually(|| watcher.out().contains("second"));
    }

    fn worker(server: &Server) -> Background {
        Background::start(&["worker", "--space", &server.url, "--check", "--stay", "--lease", "1s"])
    }

    #[test]
    fn workers_give_the_report_of_a_local_run_though_one_is_killed() {
        let server = Server::start();
        let folder = folder(&[
            (
                "imports.lts",
                "const N = 1 import P = \"p.aut\" ||S = (x[1..N]:P). assert A = <>x[1].g progress G = {x[1].go}",
            ),
            ("p.aut", "des (0, 1, 2)\n(0, go, 1)\n"),
            ("wrong.lts", "const N = 1 P = (a P)."),
        ]);
        let files = [
            "lehmann-rabin.lts",
            "supervisor-worker-deadlock.lts",
            folder.path().to_str().unwrap(),
        ];
        let common =
            [&["check"], &files[..], &["--fairness", "all", "--engine", "explicit", "--no-reduce"]]
                .concat();
        let remote = |flags: &[&str]| {
            Background::start(&[&common, flags, &["--space", &server.url]].concat())
        };
        let sweep = ["-D", "N=2..4", "--format", "json"];

        let (supervisor, doomed) = (remote(&sweep), worker(&server));
        let status =
            || tine(&["farm", "--space", &server.url, "--job", "check", "--status"], "").out;
        // Frozen, it is sure to die with its task in hand.
        eventually(|| {
            doomed.signal(Signal::STOP);
            let has_task = status().contains(" 1 running");
            doomed.signal(if has_task { Signal::KILL } else { Signal::CONT });
            std::thread::sleep(std::time::Duration::from_millis(20));
            has_task
        });
        let _survivor = worker(&server);
        for (flags, ran) in
            [(&sweep[..], supervisor.finish()), (&["-D", "N=2"], remote(&["-D", "N=2"]).finish())]
        {
            let local = tine(&[&common, flags].concat(), "");
            assert_eq!((ran.code, &ran.out), (local.code, &local.out));
            assert!(ran.err.ends_with(&local.err), "{}", ran.err);
        }
    }

    #[test]
    fn an_idle_worker_hunts_down_the_deadlock_of_a_task_that_is_stuck() {
        let server = Server::start();
        let question = ["check", "naive.lts", "-D", "N=30", "--only", "deadlock"];
        let supervisor = Background::start(
            &[&question[..], &["--format", "json", "--space", &server.url]].concat(),
        );
        let job = Job::<Task, Report>::new(&Space::connect(&server.url).unwrap(), "check");
        let (has_task, wait_for_task) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            job.worker().slots(1).run(|_, context| {
                has_task.send(()).unwrap();
                eventually(|| context.is_cancelled());
                Err("it never finishes".into())
            })
        });
        wait_for_task.recv().unwrap();
        let _hunter = worker(&server);
        let ran = supervisor.finish();
        let report: serde_json::Value = serde_json::from_str(&ran.out).unwrap();
        let result = &report["results"][0];
        assert_eq!((ran.code, &result["engine"]), (1, &"hunt".into()), "{ran:?}");
        assert!(result["trace"].as_array().unwrap().len() >= 90);
    }

    #[test]
    fn with_no_workers_a_time_out_gives_unknown() {
        let server = Server::start();
        let ran = tine(&["check", "naive.lts", "--space", &server.url, "--timeout", "1s"], "");
        assert!(ran.code == 3 && ran.out.contains("out of time, with no worker"), "{ran:?}");
    }

    #[test]
    fn with_no_workers_it_says_so_and_ctrl_c_gives_unknown() {
        let server = Server::start();
        let supervisor = Background::start(&["check", "naive.lts", "--space", &server.url]);
        eventually(|| supervisor.err().contains("no workers"));
        supervisor.signal(Signal::INT);
        let ran = supervisor.finish();
        assert!(ran.code == 3 && ran.out.contains("deadlock: unknown, interrupted"), "{ran:?}");
    }
}
