//! Starting the installed server on this machine, set up so that it loses nothing.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use crate::{Error, Result};

const SAFE_SETTINGS: [(&str, &str); 6] = [
    ("bind", "127.0.0.1"),
    ("protected-mode", "yes"),
    ("appendonly", "yes"),
    ("appendfsync", "always"),
    ("maxmemory-policy", "noeviction"),
    ("save", ""),
];

/// A `valkey-server` or `redis-server` that listens on loopback only, syncs every change before it
/// confirms it, and evicts nothing. It is ended when this is dropped.
#[derive(Debug)]
pub struct LocalServer {
    setup: LocalServerBuilder,
    /// Locked for as long as this or the server lives: two servers would ruin one log.
    #[cfg_attr(not(feature = "internal"), expect(dead_code))]
    lock: File,
    process: Child,
}

/// Where a [`LocalServer`] keeps its data, and how else it is set up.
#[derive(Clone, Debug)]
#[must_use]
pub struct LocalServerBuilder {
    directory: PathBuf,
    port: u16,
    settings: Vec<(String, String)>,
}

impl LocalServer {
    /// A server that keeps its data and its log in `directory`, which is made if need be.
    ///
    /// The program is the one that the environment variable `TINE_SERVER` names, or else
    /// `valkey-server`, or else `redis-server`.
    pub fn builder(directory: impl AsRef<Path>) -> LocalServerBuilder {
        LocalServerBuilder { directory: directory.as_ref().into(), port: 0, settings: Vec::new() }
    }

    /// The URL of its spaces.
    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.setup.port)
    }

    /// The id of its process.
    #[cfg(feature = "internal")]
    #[doc(hidden)]
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// How it ended, if it has.
    pub fn try_wait(&mut self) -> Result<Option<ExitStatus>> {
        Ok(self.process.try_wait()?)
    }

    /// Ends it as a crash would.
    #[doc(hidden)]
    pub fn kill(&mut self) -> Result<()> {
        self.process.kill()?;
        self.process.wait()?;
        Ok(())
    }

    /// Kills it if it is running, and starts it again on the same port and data.
    #[cfg(feature = "internal")]
    #[doc(hidden)]
    pub fn restart(&mut self) -> Result<()> {
        self.kill()?;
        self.process = self.setup.launch(&self.lock)?;
        Ok(())
    }
}

impl Drop for LocalServer {
    fn drop(&mut self) {
        // Whatever it has confirmed is on disk, so there is nothing for a shutdown to save.
        let _ = self.kill();
    }
}

impl LocalServerBuilder {
    /// The port to listen on; any free one unless set.
    pub fn port(mut self, port: u16) -> Self {
        self.port = port;
        self
    }

    /// Adds or overrides one of the server's settings, such as `maxmemory`.
    pub fn setting(mut self, name: &str, value: &str) -> Self {
        self.settings.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Starts the server, and waits until it has loaded its data.
    pub fn start(mut self) -> Result<LocalServer> {
        let place = self.directory.display().to_string();
        let unusable = |error| Error::Invalid(format!("cannot keep a space in {place}: {error}"));
        fs::create_dir_all(&self.directory).map_err(unusable)?;
        let lock = File::create(self.directory.join("lock")).map_err(unusable)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::Invalid(format!("a server is running in {place}")),
            TryLockError::Error(error) => unusable(error),
        })?;

        // Another program can take a free port before the server has bound it.
        let (wanted, mut tries_left) = (self.port, if self.port == 0 { 3 } else { 0 });
        loop {
            if wanted == 0 {
                self.port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
            }
            match self.launch(&lock) {
                Ok(process) => return Ok(LocalServer { setup: self, lock, process }),
                Err(Error::Server(_)) if tries_left > 0 => tries_left -= 1,
                Err(error) => return Err(error),
            }
        }
    }

    fn launch(&self, lock: &File) -> Result<Child> {
        let log_path = self.directory.join("server.log");
        let log = File::create(&log_path)?;
        let (mut reader, mut said) = (File::open(&log_path)?, Vec::new());
        let mut process = self.spawn(lock, &log)?;
        loop {
            let ended = process.try_wait()?;
            reader.read_to_end(&mut said)?;
            let said = String::from_utf8_lossy(&said);
            if ended.is_some() {
                let lines: Vec<&str> = said.lines().collect();
                let last = lines[lines.len().saturating_sub(4)..].join("\n");
                return Err(Error::Server(format!("the server did not start. It said:\n{last}")));
            }
            if said.contains("Ready to accept connections") {
                return Ok(process);
            }
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    fn spawn(&self, lock: &File, log: &File) -> Result<Child> {
        let programs: Vec<OsString> = match std::env::var_os("TINE_SERVER") {
            Some(program) => vec![program],
            None => vec!["valkey-server".into(), "redis-server".into()],
        };
        for program in &programs {
            let mut command = Command::new(program);
            command.arg("--dir").arg(std::path::absolute(&self.directory)?);
            let port = self.port.to_string();
            let own = self.settings.iter().map(|(name, value)| (name.as_str(), value.as_str()));
            // Its log is how it says that it is ready.
            let last = [("logfile", ""), ("loglevel", "notice"), ("daemonize", "no")];
            let settings = SAFE_SETTINGS.into_iter().chain([("port", &*port)]).chain(own);
            for (name, value) in settings.chain(last) {
                command.arg(format!("--{name}")).arg(value);
            }
            command.stdin(lock.try_clone()?).stdout(log.try_clone()?).stderr(log.try_clone()?);
            match command.spawn() {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                spawned => return Ok(spawned?),
            }
        }
        let names = programs.join(" or ".as_ref()).display().to_string();
        Err(Error::Invalid(format!("cannot find {names}; install Valkey, or Redis 7 or later")))
    }
}
