//! A supervisor and two workers that stop on a stop task: the built-in model `supervisor-worker`.
//!
//! Stop is a kind of task, so a worker's one blocking `in` sees either. Each puts it back for the
//! next. With a file name as its argument, this records the run there:
//!
//! ```sh
//! cargo run -p tine-runtime --example stop_task run.jsonl
//! tine example supervisor-worker | tine conform - run.jsonl -D N=10
//! ```

use std::io::Write;
use std::thread;

use tine_runtime::Result;
use tine_runtime::record::Recorder;
use tine_runtime::space::{ANY, INT, Recording, Space, Value};

fn supervise(space: &Space, tasks: i64) -> Result<i64> {
    for n in 1..=tasks {
        space.out(("task", n))?;
    }
    let sum = (1..=tasks).map(|_| space.in_(("result", INT))).sum();
    space.out(("task", "stop"))?;
    sum
}

fn work(space: &Space) -> Result<()> {
    while let Value::Int(n) = space.in_(("task", ANY))? {
        space.out(("result", n * n))?;
    }
    space.out(("task", "stop"))
}

/// The sum of the first `tasks` squares.
pub fn run(space: &Space, tasks: i64) -> Result<i64> {
    thread::scope(|scope| {
        for name in ["redWork", "blueWork"] {
            scope.spawn(move || work(&space.client(name)).expect("the space works"));
        }
        supervise(&space.client("supervisor"), tasks)
    })
}

/// The model's joint `end` is no operation on the space.
pub const UNOBSERVED: &str = "{end, ended}";

/// Records with the model's names, in which the stop task is `task.stop`.
pub fn record(space: &Space, recorder: &Recorder) -> Result<Recording> {
    space.record_as(recorder, |tuple| match tuple.fields() {
        [Value::Str(word)] => format!("{}.{word}", tuple.tag()),
        _ => tuple.tag().to_owned(),
    })
}

fn main() -> Result<()> {
    let space = Space::new();
    let recording = match std::env::args_os().nth(1) {
        Some(path) => {
            Some(record(&space, &Recorder::builder().unobserved(UNOBSERVED).create(path)?)?)
        }
        None => None,
    };
    writeln!(std::io::stdout(), "the first 10 squares add up to {}", run(&space, 10)?)?;
    recording.map(Recording::finish).transpose()?;
    Ok(())
}
