//! What a release stored opens whole. The samples in `tests/stored` are never changed: a new version
//! of a format adds its own.

use std::fs;
use std::sync::mpsc;
use std::thread;

use tine_runtime::farm::{Context, Job};
use tine_runtime::space::{BOOL, BYTES, FLOAT, INT, STR, Space};

use crate::background::{Scratch, Server, eventually, shell};
use crate::program::tine;

fn sample(name: &str) -> String {
    format!("{}/tests/stored/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn server_on(scratch: &Scratch) -> Server {
    Server::with(&[("appendonly", "no"), ("dir", &scratch.path(""))])
}

/// A task 0 adds up its subtasks 1 and 2, whose results `leaf` gives.
fn serve_tree(space: &Space, leaf: impl Fn(u32) -> u32 + Sync) -> u32 {
    let (sum, summed) = mpsc::channel();
    let work = |task, context: &mut Context<u32, u32>| {
        if task > 0 {
            return Ok(leaf(task));
        }
        let parts = context.supervise([1, 2])?.into_iter().map(|part| part.result);
        sum.send(parts.sum::<Result<u32, _>>()?)?;
        Ok(0)
    };
    thread::scope(|scope| {
        scope.spawn(|| Job::new(space, "tree").worker().run(work).unwrap());
        let sum = summed.recv_timeout(std::time::Duration::from_secs(120));
        space.close();
        sum.unwrap()
    })
}

#[test]
#[ignore = "makes the sample of a new layout"]
fn save_a_space_with_jobs_in_flight() {
    let scratch = Scratch::new();
    let server = server_on(&scratch);
    let space = server.space();
    space.out_all([1, 2].map(|n| ("plain", n, 2.5, "é", true, vec![0, 255]))).unwrap();
    let _held = space.lease(("plain", 1, FLOAT, STR, BOOL, BYTES)).unwrap();
    let _farm = server.farm(&["--timeout", "1h"], "running\nwaiting\n".into());
    let _worker = server.worker(&["--name", "worker"], &shell("sleep 100"));
    eventually(|| server.status().contains("1 task waiting, 1 running"));
    let _outcomes = Job::<u32, u32>::new(&space, "tree").submit([0]).unwrap();
    serve_tree(&space.client(""), |task| {
        let mut raw = redis::Client::open(&*server.url).unwrap();
        redis::cmd("SAVE").exec(&mut raw).unwrap();
        100 * task
    });
    fs::copy(scratch.path("dump.rdb"), sample("space-new.rdb")).unwrap();
}

#[test]
fn a_space_of_layout_1_opens_with_its_tuples_and_its_jobs_go_on() {
    let scratch = Scratch::new();
    fs::copy(sample("space-1.rdb"), scratch.path("dump.rdb")).unwrap();
    let server = server_on(&scratch);
    let space = server.space();
    let plain = space.inp_many(("plain", INT, 2.5, STR, BOOL, BYTES), 9).unwrap();
    assert_eq!(plain, [1, 2].map(|n| (n, 2.5, "é".to_owned(), true, vec![0, 255])));

    // The first subtask had ended, with 100, and the second was running.
    assert_eq!(serve_tree(&space, |task| task), 102);

    assert!(server.status().starts_with("its supervisor has died: 2 tasks waiting, 0 running"));
    let script = format!("echo $1 $TINE_ATTEMPT >> '{}'", scratch.path("ran"));
    let _worker = server.worker(&[], &shell(&script));
    eventually(|| server.status().contains("2 uncollected"));
    assert_eq!(scratch.lines("ran"), ["running 2", "waiting 1"]);
}

#[test]
fn a_job_log_of_version_1_is_resumed() {
    let scratch = Scratch::new();
    let log = scratch.path("log");
    for (flag, rerun) in [("--resume", "new\n"), ("--resume-failed", "fails\nslow\nnew\n")] {
        fs::copy(sample("joblog-1.jsonl"), &log).unwrap();
        let ran = tine(&["farm", "-k", "--joblog", &log, flag, "echo"], "é ok\nfails\nslow\nnew\n");
        assert_eq!(ran.out, rerun, "{ran:?}");
        let old = fs::read_to_string(sample("joblog-1.jsonl")).unwrap();
        assert!(scratch.read("log").starts_with(&old));
    }
}

#[test]
fn a_trace_of_version_1_is_read_to_its_trailer() {
    let ran = tine(&["conform", &sample("trace-1.lts"), &sample("trace-1.jsonl")], "");
    assert!(ran.code == 0 && ran.out.contains("the whole run conforms"), "{ran:?}");
}

#[test]
fn a_graph_of_version_1_has_the_same_conflicts() {
    let text = fs::read_to_string(sample("graph-1.txt")).unwrap();
    let graph: tine_runtime::allocate::Graph = text.parse().unwrap();
    assert_eq!(graph.clients().collect::<Vec<_>>(), ["backup", "migrate", "report", "idle"]);
    let mut conflicts: Vec<_> = graph.conflicts().collect();
    conflicts.sort();
    assert_eq!(conflicts, [("backup", "migrate"), ("migrate", "report")]);
}

/// The keys of `check`, `conform`, `show` and `compare` are held to docs/report.schema.json.
#[test]
fn the_runtime_s_commands_keep_their_json_keys() {
    fn keys(value: &serde_json::Value) -> String {
        let object = value.as_object().unwrap().iter();
        let key = |(key, value): (&String, &serde_json::Value)| match &value[0] {
            first if first.is_object() => format!("{key}[{}]", keys(first)),
            _ => key.clone(),
        };
        let mut keys: Vec<_> = object.map(key).collect();
        keys.sort();
        keys.join(" ")
    }
    let server = Server::start();
    let status = ["farm", "--space", &server.url, "--job", "job", "--status"];
    let lines = [&status[..], &["demo", "area"], &["demo", "dine", "--meals", "1"]]
        .map(|words| keys(&tine(&[words, &["--format", "json"]].concat(), "").json()));
    insta::assert_snapshot!(lines.join("\n"));
}
