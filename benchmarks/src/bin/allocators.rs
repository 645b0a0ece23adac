//! The hygienic allocator against ordered mutexes, the cost of recording, and `conform`.
//!
//! `cargo run --release -p tine-bench --bin allocators [allocate|conform]`

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Barrier, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use tine_runtime::allocate::{Allocator, Graph};
use tine_runtime::record::Recorder;

const PHILOSOPHERS: usize = 5;
const RUN_TIME: Duration = Duration::from_millis(500);
const REPEATS: usize = 7;

fn main() -> anyhow::Result<()> {
    let chosen = std::env::args().nth(1);
    let out = &mut io::stdout();
    if chosen.as_deref().is_none_or(|part| part == "allocate") {
        compare_allocators(out)?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
enum Meal {
    Empty,
    Sleeping(Duration),
    Computing(Duration),
}

impl Meal {
    fn eat(self) {
        match self {
            Meal::Empty => {}
            Meal::Sleeping(time) => thread::sleep(time),
            Meal::Computing(time) => {
                let began = Instant::now();
                while began.elapsed() < time {}
            }
        }
    }
}

struct Service {
    meals_per_second: f64,
    worst_wait: Option<Duration>,
}

/// Philosophers who never think. `dine` takes a seat's forks, calls its argument and puts them down.
fn feast(meal: Meal, dine: impl Fn(usize, &mut dyn FnMut()) + Sync) -> Service {
    let (start, is_over) = (Barrier::new(PHILOSOPHERS + 1), AtomicBool::new(false));
    let philosopher = |seat| {
        let (mut meals, mut worst_wait) = (0_u64, None);
        start.wait();
        while !is_over.load(Ordering::Relaxed) {
            // Beside an empty meal a reading of the clock is slow, and would hold back the faster.
            let sat_down = (!matches!(meal, Meal::Empty)).then(Instant::now);
            dine(seat, &mut || {
                worst_wait = worst_wait.max(sat_down.map(|time| time.elapsed()));
                meal.eat();
            });
            meals += 1;
        }
        (meals, worst_wait)
    };
    thread::scope(|scope| {
        let seats: Vec<_> =
            (0..PHILOSOPHERS).map(|seat| scope.spawn(move || philosopher(seat))).collect();
        start.wait();
        let began = Instant::now();
        thread::sleep(RUN_TIME);
        is_over.store(true, Ordering::Relaxed);
        let tallies: Vec<_> =
            seats.into_iter().map(|seat| seat.join().expect("no panic")).collect();
        let meals: u64 = tallies.iter().map(|tally| tally.0).sum();
        Service {
            meals_per_second: meals as f64 / began.elapsed().as_secs_f64(),
            worst_wait: tallies.iter().filter_map(|tally| tally.1).max(),
        }
    })
}

fn ordered_mutexes(meal: Meal) -> Service {
    let forks = [(); PHILOSOPHERS].map(Mutex::new);
    feast(meal, |seat, eat| {
        let next = (seat + 1) % PHILOSOPHERS;
        let _first = forks[seat.min(next)].lock();
        let _second = forks[seat.max(next)].lock();
        eat();
    })
}

fn hygienic(meal: Meal, recorder: Option<Recorder>) -> anyhow::Result<Service> {
    let builder = Allocator::builder(Graph::ring(PHILOSOPHERS)?);
    let allocator = recorder.into_iter().fold(builder, |builder, it| builder.recorder(it)).build();
    let clients: Vec<_> = allocator.clients().collect();
    Ok(feast(meal, |seat, eat| {
        let _guard = clients[seat].acquire();
        eat();
    }))
}

fn median(mut services: Vec<Service>) -> Service {
    let middle = services.len() / 2;
    services.sort_by_key(|service| service.worst_wait);
    let worst_wait = services[middle].worst_wait;
    services.sort_by(|a, b| a.meals_per_second.total_cmp(&b.meals_per_second));
    Service { worst_wait, ..services[middle] }
}

fn compare_allocators(out: &mut impl Write) -> anyhow::Result<()> {
    let directory = tempfile::tempdir()?;
    let short = Duration::from_micros(100);
    writeln!(out, "| Meal | Allocator | Meals a second | Ratio | Worst wait | Ratio |")?;
    writeln!(out, "|---|---|--:|--:|--:|--:|")?;
    for (name, meal) in [
        ("100 µs asleep", Meal::Sleeping(short)),
        ("100 µs computing", Meal::Computing(short)),
        ("empty", Meal::Empty),
    ] {
        let mut runs = [(); 3].map(|()| Vec::new());
        for _ in 0..REPEATS {
            runs[0].push(ordered_mutexes(meal));
            runs[1].push(hygienic(meal, None)?);
            let recorder = Recorder::create(directory.path().join("run.jsonl"))?;
            runs[2].push(hygienic(meal, Some(recorder.clone()))?);
            recorder.finish()?;
        }
        let medians = runs.map(median);
        let allocators = ["ordered mutexes", "hygienic", "hygienic, recorded to a file"];
        for (allocator, Service { meals_per_second, worst_wait }) in allocators.iter().zip(&medians)
        {
            let ratio = meals_per_second / medians[0].meals_per_second;
            let waits = match worst_wait.zip(medians[0].worst_wait) {
                Some((wait, peers)) => format!("{wait:.1?} | {:.3}", wait.div_duration_f64(peers)),
                None => "|".into(),
            };
            writeln!(
                out,
                "| {name} | {allocator} | {meals_per_second:.0} | {ratio:.3} | {waits} |"
            )?;
        }
    }
    Ok(())
}
