//! Ctrl-C and SIGTERM, for the commands that have something to put in order first.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::Exit;

/// Runs `command`, calling `stop` from another thread if a signal comes. If one did, the process
/// exits afterwards with the code that a shell gives that signal. A second signal ends it at once.
pub(super) fn gently(
    stop: impl FnOnce() + Send + 'static,
    command: impl FnOnce() -> anyhow::Result<Exit>,
) -> anyhow::Result<Exit> {
    let (exit_code, is_second) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, 128 + signal, Arc::clone(&is_second))?;
        flag::register(signal, Arc::clone(&is_second))?;
        flag::register_usize(signal, Arc::clone(&exit_code), 128 + signal as usize)?;
    }
    let (is_running, has_ended) = std::sync::mpsc::channel::<()>();
    let watcher = std::thread::spawn(move || {
        let timeout = Err(std::sync::mpsc::RecvTimeoutError::Timeout);
        while has_ended.recv_timeout(Duration::from_millis(25)) == timeout {
            if is_second.load(Ordering::SeqCst) {
                return stop();
            }
        }
    });
    let outcome = command();
    // What `stop` holds, such as a session, is dropped in good order before the exit.
    drop(is_running);
    let _ = watcher.join();
    match exit_code.load(Ordering::SeqCst) {
        0 => outcome,
        code => std::process::exit(code as i32),
    }
}
