//! Splitting standard input into tasks, as it arrives.

use std::io::{self, BufRead};

use anyhow::{Result, ensure};
use tine_runtime::record::Lines;

use crate::cli::input::{LONGEST_LINE, lines};

/// The bytes of each task, and its number from 1.
pub(super) fn tasks(
    input: impl BufRead + 'static,
    null_separated: bool,
) -> impl Iterator<Item = Result<(u64, Vec<u8>)>> {
    let tasks: Box<dyn Iterator<Item = io::Result<Vec<u8>>>> = match null_separated {
        true => Box::new(Lines::null_separated(input, LONGEST_LINE)),
        false => Box::new(lines(input)),
    };
    (1..).zip(tasks).map(|(number, task)| {
        let task = task?;
        ensure!(
            !task.contains(&0),
            "line {number} has a NUL byte: give -0 if NULs end the tasks, or convert UTF-16"
        );
        Ok((number, task))
    })
}
