//! `tine guardian`: a small process that kills a worker's commands if the worker is killed.
//!
//! The worker tells it of each process group through a pipe, which closes however the worker ends.

use std::collections::HashSet;
use std::io::{self, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

use crate::cli::Exit;

pub(crate) struct Guardian(Child);

impl Guardian {
    pub fn start() -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("guardian").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // In a group of its own, it outlives a signal to the worker's.
        command.process_group(0).spawn().map(Self)
    }

    pub fn watch(&self, group: Pid) {
        self.tell(group.as_raw_pid());
    }

    pub fn forget(&self, group: Pid) {
        self.tell(-group.as_raw_pid());
    }

    fn tell(&self, message: i32) {
        // Commands still run, and are still ended in good order, if the guardian has been killed.
        let _ = self.0.stdin.as_ref().map(|mut pipe| pipe.write_all(&message.to_ne_bytes()));
    }
}

impl Drop for Guardian {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

pub(crate) fn run() -> anyhow::Result<Exit> {
    let mut pipe = BufReader::with_capacity(1 << 16, io::stdin().lock());
    let (mut groups, mut message) = (HashSet::new(), [0; 4]);
    while pipe.read_exact(&mut message).is_ok() {
        match i32::from_ne_bytes(message) {
            group @ 1.. => groups.insert(group),
            ended => groups.remove(&ended.wrapping_neg()),
        };
        if pipe.buffer().is_empty() {
            // Lets messages gather, so that short commands do not each wake this process.
            std::thread::sleep(Duration::from_millis(10));
        }
    }
    for group in groups.into_iter().filter(|&group| group > 1).filter_map(Pid::from_raw) {
        let _ = kill_process_group(group, Signal::KILL);
    }
    Ok(Exit::Success)
}
