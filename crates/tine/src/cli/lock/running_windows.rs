//! The command that holds a lock, where there are no signals or process groups.

use std::io;
use std::process::{Child, Command, ExitStatus};

pub struct Running {
    pub child: Child,
}

impl Running {
    pub fn start(mut command: Command) -> io::Result<Running> {
        Ok(Running { child: command.spawn()? })
    }

    /// Ctrl-C reaches it through the console, and there is no gentler signal to send.
    pub fn ask_to_end(&mut self) {}

    pub fn kill(&mut self) {
        let _ = self.child.kill();
    }
}

pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or(1)
}
