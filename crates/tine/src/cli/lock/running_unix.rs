//! The command that holds a lock. Unlike a task, it keeps this process's input and output.

use std::io::{self, IsTerminal};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::cli::farm::guardian::Guardian;

pub struct Running {
    pub child: Child,
    /// Present if the command has a process group of its own, which then dies with this process.
    guardian: Option<Guardian>,
}

impl Running {
    pub fn start(mut command: Command) -> io::Result<Running> {
        // In a group of its own, a command that read the terminal would be stopped.
        if io::stdin().is_terminal() {
            return Ok(Running { child: command.spawn()?, guardian: None });
        }
        let guardian = Guardian::start()?;
        let child = command.process_group(0).spawn()?;
        guardian.watch(Pid::from_child(&child));
        Ok(Running { child, guardian: Some(guardian) })
    }

    pub fn ask_to_end(&mut self) {
        self.signal(Signal::TERM);
    }

    pub fn kill(&mut self) {
        self.signal(Signal::KILL);
    }

    fn signal(&mut self, signal: Signal) {
        // The command, or what is left of its group, may have ended already.
        if self.guardian.is_some() {
            let _ = kill_process_group(Pid::from_child(&self.child), signal);
        } else if let Ok(None) = self.child.try_wait() {
            let _ = kill_process(Pid::from_child(&self.child), signal);
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let (Some(guardian), Ok(Some(_))) = (&self.guardian, self.child.try_wait()) {
            guardian.forget(Pid::from_child(&self.child));
        }
    }
}

/// As a shell gives it.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0))
}
