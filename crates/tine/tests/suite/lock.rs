//! `tine lock`, with processes that are paused and killed.

use std::process::Command;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use crate::background::{Background, Scratch, Server, eventually};
use crate::program::command;

/// Holds the lock until its standard input gives it a line.
const HOLD: &str = "echo $TINE_TOKEN; read line";

struct Locks {
    server: Server,
    files: Scratch,
}

impl Locks {
    fn new() -> Locks {
        Self::on(Server::start())
    }

    fn on(server: Server) -> Locks {
        let files = Scratch::new();
        std::fs::write(files.path("graph"), "a: x\nb: x y\nc: y\n").unwrap();
        Locks { server, files }
    }

    fn run(&self, node: &str, options: &[&str], script: &str) -> Background {
        Background::spawn(self.command(command(&[]), node, options, &["sh", "-c", script]))
    }

    /// Has `tine` run `words` under the lock.
    fn command(&self, mut tine: Command, node: &str, options: &[&str], words: &[&str]) -> Command {
        let graph = self.files.path("graph");
        tine.args(["lock", "--space", &self.server.url, "--graph", &graph, "--as", node]);
        tine.args(options).arg("--").args(words);
        tine
    }

    fn hold(&self, node: &str, lease: &str) -> Background {
        self.run(node, &["--lease", lease], HOLD)
    }

    fn is_free(&self, node: &str) -> bool {
        self.run(node, &["--timeout", "0"], "true").finish().code == 0
    }

    fn ask<T: redis::FromRedisValue>(&self, command: &redis::Cmd) -> T {
        let client = redis::Client::open(&*self.server.url).unwrap();
        command.query(&mut client.get_connection().unwrap()).unwrap()
    }

    /// Until this many hold or wait.
    fn await_calls(&self, count: u64) {
        eventually(|| {
            self.ask::<u64>(redis::cmd("ZCARD").arg("tine:{default}:lock-calls")) == count
        });
    }
}

fn token(holder: &Background) -> u64 {
    eventually(|| holder.out().ends_with('\n'));
    holder.out().trim().parse().unwrap()
}

fn release(mut holder: Background) -> i32 {
    holder.write("\n");
    holder.finish().code
}

#[test]
fn neighbours_wait_and_others_do_not() {
    let locks = Locks::new();
    let a = locks.hold("a", "60s");
    let first = token(&a);
    assert_eq!(["a", "b", "c"].map(|node| locks.is_free(node)), [false, false, true]);
    let b = locks.hold("b", "60s");
    locks.await_calls(2);
    assert_eq!((b.out(), release(a)), (String::new(), 0));
    assert!(token(&b) > first);
}

#[test]
fn the_exit_code_is_the_commands_own_or_says_what_went_wrong() {
    let locks = Locks::new();
    assert_eq!(locks.run("a", &[], "exit 7").finish().code, 7);
    assert_eq!(locks.run("a", &[], "kill -9 $$").finish().code, 137);
    let unknown = locks.run("z", &[], "true").finish();
    assert!(unknown.code == 2 && unknown.err.contains("no node `z`"), "{unknown:?}");
    let missing = locks.command(command(&[]), "a", &[], &["./no such program"]);
    assert_eq!(Background::spawn(missing).finish().code, 2);
    assert!(locks.is_free("b"));
}

#[test]
fn a_paused_holder_is_fenced_off_and_learns_of_its_loss() {
    let locks = Locks::new();
    let paused = locks.hold("a", "1s");
    let stale = token(&paused);
    paused.signal(Signal::STOP);
    let neighbour = locks.hold("b", "60s");
    // A store that refuses any token below the greatest that it has seen.
    let mut greatest = 0;
    let mut accepts = |token| {
        greatest = greatest.max(token);
        token == greatest
    };
    assert!(accepts(stale) && accepts(token(&neighbour)) && !accepts(stale));
    paused.signal(Signal::CONT);
    let ran = paused.finish();
    assert!(ran.code == 3 && ran.err.contains("the lease ran out"), "{ran:?}");
    assert!(!locks.is_free("a") && !locks.is_free("c"));
    assert_eq!(release(neighbour), 0);
}

#[test]
fn a_paused_waiter_gets_a_new_grant_and_never_the_stale_one() {
    let locks = Locks::new();
    let first = locks.hold("a", "60s");
    token(&first);
    let paused = locks.hold("b", "1s");
    locks.await_calls(2);
    paused.signal(Signal::STOP);
    release(first);
    let second = locks.hold("a", "60s");
    let later = token(&second);
    paused.signal(Signal::CONT);
    locks.await_calls(2);
    assert_eq!((paused.out(), release(second)), (String::new(), 0));
    assert!(token(&paused) > later);
}

#[test]
fn five_dead_waiters_cost_one_lease_and_not_five() {
    const LEASE: Duration = Duration::from_secs(3);
    let locks = Locks::new();
    let holder = locks.hold("a", "60s");
    token(&holder);
    let doomed: Vec<_> = (0..5).map(|_| locks.hold("b", "3s")).collect();
    locks.await_calls(6);
    let sixth = locks.hold("b", "60s");
    locks.await_calls(7);
    drop(doomed);
    let died = Instant::now();
    release(holder);
    token(&sixth);
    assert!(died.elapsed() < 3 * LEASE, "{:?}", died.elapsed());
}

#[test]
fn waiters_outlast_a_hold_of_twenty_leases() {
    let locks = Locks::new();
    let holder = locks.hold("b", "60s");
    token(&holder);
    let waiters = ["a", "a", "c"].map(|node| locks.run(node, &["--lease", "250ms"], "echo in"));
    locks.await_calls(4);
    std::thread::sleep(20 * Duration::from_millis(250));
    assert!(waiters.iter().all(|waiter| waiter.out().is_empty()));
    release(holder);
    assert_eq!(waiters.map(|waiter| waiter.finish().out), ["in\n"; 3]);
}

#[test]
fn a_dead_holder_takes_its_command_along_and_its_waiter_is_woken() {
    let locks = Locks::new();
    let script =
        format!("sleep 600 & echo $$ $! > {}; echo $TINE_TOKEN; wait", locks.files.path("ids"));
    let holder = locks.run("a", &["--lease", "2s"], &script);
    token(&holder);
    // Its own lease is too long for its own renewals to be what wakes it.
    let waiter = locks.hold("b", "1h");
    locks.await_calls(2);
    drop(holder);
    token(&waiter);
    locks.files.await_deaths("ids");
}

#[test]
fn an_interruption_ends_a_wait_or_a_command_and_frees_the_lock_at_once() {
    let locks = Locks::new();
    let holder = locks.hold("a", "1h");
    token(&holder);
    let waiter = locks.hold("b", "1h");
    locks.await_calls(2);
    waiter.signal(Signal::INT);
    assert_eq!(waiter.finish().code, 130);
    holder.signal(Signal::TERM);
    assert_eq!(holder.finish().code, 143);
    assert!(locks.is_free("b"));
}

#[test]
fn the_lock_is_held_until_the_whole_process_group_has_ended() {
    for (signal, code) in [(None, 0), (Some(Signal::TERM), 143), (Some(Signal::HUP), 129)] {
        let locks = Locks::new();
        let [asked, go] = ["asked", "go"].map(|name| locks.files.path(name));
        let child = format!(
            "(trap 'echo > {asked}' TERM; echo $TINE_TOKEN; until [ -e {go} ]; do sleep 0.02; done)"
        );
        let rest = if signal.is_some() { "; true" } else { " &" };
        let script = format!("echo $$ > {}; {child}{rest}", locks.files.path("leader"));
        let holder = locks.run("a", &["--lease", "1h"], &script);
        token(&holder);
        if let Some(signal) = signal {
            holder.signal(signal);
            eventually(|| locks.files.read("asked") == "\n");
        }
        locks.files.await_deaths("leader");
        assert_eq!(locks.run("b", &["--timeout", "300ms"], "true").finish().code, 1);
        std::fs::write(go, "").unwrap();
        assert_eq!(holder.finish().code, code);
        assert!(locks.is_free("b"));
    }
}

#[test]
fn the_command_of_a_stopped_holder_is_gone_before_its_neighbour_starts() {
    let locks = Locks::new();
    let log = locks.files.path("log");
    let script = format!(
        "trap '' TERM; echo $$ > {}; echo $TINE_TOKEN; while :; do echo a >> {log}; sleep 0.01; done",
        locks.files.path("ids")
    );
    let stopped = locks.run("a", &["--lease", "5s"], &script);
    token(&stopped);
    stopped.signal(Signal::STOP);
    let neighbour = locks.run("b", &[], &format!("echo b >> {log}; sleep 0.2"));
    assert_eq!(neighbour.finish().code, 0);
    assert!(locks.files.read("log").ends_with("a\nb\n"));
    locks.files.await_deaths("ids");
    stopped.signal(Signal::CONT);
    assert_eq!(stopped.finish().code, 3);
}

#[test]
fn a_command_that_is_stopped_still_acts_on_an_interruption() {
    let locks = Locks::new();
    let holder = locks.run("a", &[], "(sleep 0.1; echo $TINE_TOKEN) & kill -STOP $$");
    token(&holder);
    holder.signal(Signal::TERM);
    assert_eq!(holder.finish().code, 143);
}

#[test]
fn a_slip_in_the_graph_file_is_pointed_out_and_loses_no_exclusion() {
    let locks = Locks::new();
    std::fs::write(locks.files.path("graph"), "a db\nb db\n").unwrap();
    let holder = locks.hold("a", "60s");
    token(&holder);
    assert!(holder.err().contains("line 1: `db` is taken to be a resource"));
    assert!(!locks.is_free("b"));
}

#[test]
fn a_server_that_can_forget_a_lock_needs_the_flag_and_its_holder_is_told() {
    let mut locks = Locks::on(Server::with(&[("appendonly", "no")]));
    let refused = locks.run("a", &[], "echo ran").finish();
    assert!(
        refused.code == 2 && refused.out.is_empty() && refused.err.contains("--allow-data-loss")
    );

    assert_eq!(locks.run("a", &["--allow-data-loss"], "true").finish().code, 0);
    locks.server.send("SAVE");
    let holder = locks.run("a", &["--allow-data-loss"], HOLD);
    let first = token(&holder);
    locks.server.local.restart().unwrap();
    assert!(token(&locks.run("b", &["--allow-data-loss"], HOLD)) > first);
    let ran = holder.finish();
    assert!(ran.code == 3 && ran.err.contains("the server has lost changes"), "{ran:?}");
}

/// A script in which GNU `timeout` moves the work into another process group.
#[cfg(target_os = "linux")]
fn under_timeout(locks: &Locks) -> String {
    let [ids, asked, go] = ["ids", "asked", "go"].map(|name| locks.files.path(name));
    let work = format!(
        "#!/bin/sh\ntrap 'echo > {asked}' TERM; echo $$ > {ids}; echo $TINE_TOKEN\n\
         until [ -e {go} ]; do sleep 0.02; done"
    );
    format!("timeout 200 {}", locks.files.program("work", &work))
}

#[cfg(target_os = "linux")]
#[test]
fn the_lock_covers_the_groups_that_its_command_starts_but_not_a_daemon() {
    for (rest, code) in [(" &", 0), ("; true", 143)] {
        let locks = Locks::new();
        let holder = locks.run("a", &["--lease", "1h"], &(under_timeout(&locks) + rest));
        token(&holder);
        if code != 0 {
            holder.signal(Signal::TERM);
            eventually(|| locks.files.read("asked") == "\n");
        }
        assert_eq!(locks.run("b", &["--timeout", "300ms"], "true").finish().code, 1);
        std::fs::write(locks.files.path("go"), "").unwrap();
        assert_eq!(holder.finish().code, code);
    }
    let locks = Locks::new();
    assert_eq!(
        locks.run("a", &[], &format!("setsid {} &", under_timeout(&locks))).finish().code,
        0
    );
    std::fs::write(locks.files.path("go"), "").unwrap();
    eventually(|| !locks.files.read("ids").is_empty());
    locks.files.await_deaths("ids");
}

#[cfg(target_os = "linux")]
#[test]
fn the_groups_that_a_command_starts_end_with_the_lease() {
    for signal in [Signal::STOP, Signal::KILL] {
        let locks = Locks::new();
        let holder = locks.run("a", &["--lease", "3s"], &(under_timeout(&locks) + "; true"));
        token(&holder);
        holder.signal(signal);
        locks.files.await_deaths("ids");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_waiter_outlives_an_upgrade_of_tine() {
    let locks = Locks::new();
    let holder = locks.hold("a", "60s");
    token(&holder);
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let installed = folder.path().join("tine");
    std::fs::hard_link(env!("CARGO_BIN_EXE_tine"), &installed).unwrap();
    let waiter = locks.command(Command::new(&installed), "b", &[], &["true"]);
    let waiter = Background::spawn(waiter);
    locks.await_calls(2);
    std::fs::remove_file(installed).unwrap();
    release(holder);
    assert_eq!(waiter.finish().code, 0);
}
