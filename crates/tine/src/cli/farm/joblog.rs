//! The job log: a line of JSON for each task that has ended, from which a job can be resumed.

use std::collections::HashMap;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

const HEADER: &str = r#"{"joblog":1}"#;

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    /// The number of its line of input.
    pub task: u64,
    pub input: String,
    /// Its command's exit code, if it had one.
    pub exit: Option<i32>,
    /// Why it failed, if it did.
    pub error: Option<String>,
    pub attempts: u32,
    pub seconds: Option<f64>,
    pub worker: String,
}

/// What an earlier run finished: for each task, a hash of its input and whether it succeeded.
#[derive(Default)]
pub(super) struct Finished(HashMap<u64, (u64, bool)>);

fn hash(input: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    hasher.finish()
}

impl Finished {
    /// `None` if this line has not been run: it is not in the log, or was another line then.
    pub fn succeeded(&self, task: u64, input: &[u8]) -> Option<bool> {
        let &(logged, succeeded) = self.0.get(&task)?;
        (logged == hash(&String::from_utf8_lossy(input))).then_some(succeeded)
    }
}

pub(super) struct JobLog(File);

impl JobLog {
    /// Starts the log afresh, or goes on with it. Never writes over a file that is not a job log.
    pub fn open(path: &Path, resume: bool) -> Result<(Self, Finished)> {
        Self::open_file(path, resume)
            .with_context(|| format!("cannot use {} as the job log", path.display()))
    }

    fn open_file(path: &Path, resume: bool) -> Result<(Self, Finished)> {
        let mut finished = Finished::default();
        let is_stream = path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
        let mut options = File::options();
        let mut file = options.read(!is_stream).write(true).create(true).open(path)?;
        let mut kept = 0;
        if !is_stream {
            if let Err(std::fs::TryLockError::WouldBlock) = file.try_lock() {
                bail!("another farm is writing it");
            }
            kept = read(&file, resume.then_some(&mut finished))?;
            file.set_len(kept)?;
            file.seek(SeekFrom::Start(kept))?;
        }
        if kept == 0 {
            writeln!(file, "{HEADER}")?;
        } else if !ends_line(&mut file)? {
            writeln!(file)?;
        }
        Ok((Self(file), finished))
    }

    pub fn append(&mut self, entry: &Entry) -> Result<()> {
        let mut line = serde_json::to_vec(entry)?;
        line.push(b'\n');
        self.0.write_all(&line).context("cannot write the job log")
    }
}

fn ends_line(file: &mut File) -> Result<bool> {
    let mut last = [0];
    file.seek(SeekFrom::Current(-1))?;
    file.read_exact(&mut last)?;
    Ok(last == *b"\n")
}

/// Checks the header, reads the entries if they are wanted, and returns how many bytes to keep.
fn read(file: &File, finished: Option<&mut Finished>) -> Result<u64> {
    let (mut reader, mut line) = (BufReader::new(file), Vec::new());
    let mut kept = reader.by_ref().take(64).read_until(b'\n', &mut line)? as u64;
    let header = String::from_utf8_lossy(&line);
    let is_log = header.trim_start_matches('\u{FEFF}').trim_end() == HEADER;
    ensure!(is_log || kept == 0, "it does not start with {HEADER}; choose another file");
    let Some(finished) = finished else { return Ok(0) };
    for number in 2u64.. {
        line.clear();
        let length = reader.read_until(b'\n', &mut line)?;
        match serde_json::from_slice::<Entry>(&line) {
            Ok(entry) => {
                finished.0.insert(entry.task, (hash(&entry.input), entry.error.is_none()));
            }
            // The end, or a last line that was cut short when its farm was killed.
            Err(_) if !line.ends_with(b"\n") => break,
            Err(_) if line.trim_ascii().is_empty() => {}
            Err(error) => bail!("line {number} is not an entry: {error}"),
        }
        kept += length as u64;
    }
    Ok(kept)
}
