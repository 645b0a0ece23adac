//! The embedded space against a channel, and against one lock with `notify_all`.

use std::collections::{HashMap, VecDeque};
use std::hint::black_box;
use std::sync::{Condvar, Mutex};
use std::thread;

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, Sender};
use tine_runtime::space::{FLOAT, INT, Space, Value};

use crate::{Table, Target, medians, time_each};

const TAGS: [&str; 2] = ["task", "result"];

/// Two queues, named by [`TAGS`], of an integer and a float.
trait Bag: Sync {
    fn new() -> Self;
    fn put(&self, tag: usize, number: i64);
    fn take(&self, tag: usize) -> (i64, f64);
}

impl Bag for Space {
    fn new() -> Self {
        Self::new()
    }

    fn put(&self, tag: usize, number: i64) {
        self.out((TAGS[tag], number, 0.5)).expect("an embedded out cannot fail");
    }

    fn take(&self, tag: usize) -> (i64, f64) {
        self.in_((TAGS[tag], INT, FLOAT)).expect("the space is not closed")
    }
}

type Fields = (i64, f64);

struct Channels([(Sender<Fields>, Receiver<Fields>); 2]);

impl Bag for Channels {
    fn new() -> Self {
        Self([(); 2].map(|()| crossbeam_channel::unbounded()))
    }

    fn put(&self, tag: usize, number: i64) {
        self.0[tag].0.send((number, 0.5)).expect("both ends are held");
    }

    fn take(&self, tag: usize) -> (i64, f64) {
        self.0[tag].1.recv().expect("both ends are held")
    }
}

/// The textbook's monitor: a queue of tuples for each tag, one lock, and everyone woken each time.
#[derive(Default)]
struct Monitor {
    queues: Mutex<HashMap<&'static str, VecDeque<Vec<Value>>>>,
    changed: Condvar,
}

impl Bag for Monitor {
    fn new() -> Self {
        Self::default()
    }

    fn put(&self, tag: usize, number: i64) {
        let tuple = vec![number.into(), 0.5.into()];
        self.queues.lock().unwrap().entry(TAGS[tag]).or_default().push_back(tuple);
        self.changed.notify_all();
    }

    fn take(&self, tag: usize) -> (i64, f64) {
        let mut queues = self.queues.lock().unwrap();
        loop {
            match queues.get_mut(TAGS[tag]).and_then(VecDeque::pop_front).as_deref() {
                Some(&[Value::Int(number), Value::Float(half)]) => return (number, half),
                _ => queues = self.changed.wait(queues).unwrap(),
            }
        }
    }
}

fn one_thread<B: Bag>() -> Result<f64> {
    const COUNT: usize = 500_000;
    let bag = B::new();
    time_each(COUNT, || {
        for number in 0..COUNT as i64 {
            bag.put(black_box(0), number);
            black_box(bag.take(black_box(0)));
        }
        Ok(())
    })
}

fn four_by_four<B: Bag>() -> Result<f64> {
    const EACH: usize = 100_000;
    let bag = B::new();
    time_each(4 * EACH, || {
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..EACH).for_each(|_| _ = black_box(bag.take(0))));
                scope.spawn(|| (0..EACH as i64).for_each(|number| bag.put(0, number)));
            }
        });
        Ok(())
    })
}

fn round_trip<B: Bag>() -> Result<f64> {
    const COUNT: usize = 10_000;
    let bag = B::new();
    time_each(COUNT, || {
        thread::scope(|scope| {
            scope.spawn(|| (0..COUNT).for_each(|_| bag.put(1, bag.take(0).0)));
            for number in 0..COUNT as i64 {
                bag.put(0, number);
                assert_eq!(bag.take(1).0, number);
            }
        });
        Ok(())
    })
}

/// Takes tuples by keys drawn at random, among 200,000 and among 1,000, and puts each back.
pub fn take_by_field(spaces: [Space; 2], takes: usize) -> Result<[f64; 2]> {
    let sizes = [200_000, 1_000];
    for (space, size) in spaces.iter().zip(sizes) {
        for first in (0..size).step_by(1_000) {
            space.out_all((first..first + 1_000).map(|key| ("item", key, 0.5)))?;
        }
    }
    let [mut many, mut few] = [0, 1].map(|which| {
        let (space, mut random) = (&spaces[which], fastrand::Rng::with_seed(1));
        move || {
            time_each(takes, || {
                (0..takes).try_for_each(|_| {
                    let key = random.i64(0..sizes[which]);
                    let (key, half) =
                        space.inp(("item", key, FLOAT))?.context("a tuple is missing")?;
                    Ok(space.out(("item", key, half))?)
                })
            })
        }
    });
    medians(7, [&mut many, &mut few])
}

pub fn run(table: &mut Table) -> Result<()> {
    let alone = [one_thread::<Space>, one_thread::<Monitor>, one_thread::<Channels>];
    let crowded = [four_by_four::<Space>, four_by_four::<Monitor>, four_by_four::<Channels>];
    for (name, [mut space, mut monitor, mut channels]) in
        [("one thread", alone), ("4 by 4", crowded)]
    {
        let [space, monitor, channels] = medians(7, [&mut space, &mut monitor, &mut channels])?;
        let what = format!("`out` then `in`, {name}: one Mutex / tine");
        table.row(&what, [monitor, space], "ns", Target::AtLeast(5.0))?;
        let what = format!("`out` then `in`, {name}: tine / crossbeam");
        table.row(&what, [space, channels], "ns", Target::AtMost(6.0))?;
    }
    let times = medians(7, [&mut round_trip::<Space>, &mut round_trip::<Channels>])?;
    table.row("blocking round trip: tine / crossbeam", times, "ns", Target::AtMost(1.25))?;
    let times = take_by_field([Space::new(), Space::new()], 400_000)?;
    table.row("take by field, embedded: among 200,000 / 1,000", times, "ns", Target::AtMost(2.0))
}
