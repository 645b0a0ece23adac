//! Splitting standard input into tasks, as it arrives.

use std::io::BufRead;

use anyhow::{Result, bail, ensure};

/// The longest argument that Linux passes to a program.
const LONGEST: usize = 128 * 1024 - 1;

pub(super) struct Lines<R> {
    input: R,
    null_separated: bool,
    count: u64,
    /// A line is given out at its CR, since the next byte may be long in coming.
    after_cr: bool,
}

impl<R: BufRead> Lines<R> {
    pub fn new(input: R, null_separated: bool) -> Self {
        Self { input, null_separated, count: 0, after_cr: false }
    }

    /// The next line and its number, from 1.
    pub fn next_line(&mut self) -> Result<Option<(u64, Vec<u8>)>> {
        self.count += 1;
        let number = self.count;
        let Some(mut line) = self.read_to_separator()? else { return Ok(None) };
        if !self.null_separated {
            if number == 1 && (line.starts_with(b"\xFF\xFE") || line.starts_with(b"\xFE\xFF")) {
                bail!("the input is UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`");
            }
            if number == 1 && line.starts_with("\u{FEFF}".as_bytes()) {
                line.drain(..3);
            }
            ensure!(
                !line.contains(&0),
                "line {number} has a NUL byte: give -0 if NULs end the tasks, or convert UTF-16"
            );
        }
        Ok(Some((number, line)))
    }

    fn read_to_separator(&mut self) -> Result<Option<Vec<u8>>> {
        let separators: &[u8] = if self.null_separated { b"\0" } else { b"\n\r" };
        let mut line = Vec::new();
        loop {
            let buffer = self.input.fill_buf()?;
            if buffer.is_empty() {
                return Ok((!line.is_empty()).then_some(line));
            }
            if std::mem::take(&mut self.after_cr) && buffer[0] == b'\n' {
                self.input.consume(1);
                continue;
            }
            let end = buffer.iter().position(|byte| separators.contains(byte));
            line.extend(&buffer[..end.unwrap_or(buffer.len())]);
            let number = self.count;
            ensure!(line.len() <= LONGEST, "line {number} is over the limit of {LONGEST} bytes");
            self.after_cr = end.is_some_and(|end| buffer[end] == b'\r');
            let used = end.map_or(buffer.len(), |end| end + 1);
            self.input.consume(used);
            if end.is_some() {
                return Ok(Some(line));
            }
        }
    }
}
