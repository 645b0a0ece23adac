//! The hygienic allocator against ordered mutexes, the cost of recording, and `conform`.
//!
//! `benchmarks/run allocators [allocate|conform|expiry]`

use std::io::{self, Read, Write};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Barrier, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use tine_bench::{median_of, tine};
use tine_runtime::allocate::{Allocator, Graph, RemoteAllocator};
use tine_runtime::record::Recorder;
use tine_runtime::server::{ConnectOptions, LocalServer};

const PHILOSOPHERS: usize = 5;
const RUN_TIME: Duration = Duration::from_millis(500);
const REPEATS: usize = 7;

fn main() -> anyhow::Result<()> {
    let chosen = std::env::args().nth(1);
    let out = &mut io::stdout();
    if chosen.as_deref().is_none_or(|part| part == "allocate") {
        compare_allocators(out)?;
    }
    if chosen.as_deref().is_none_or(|part| part == "conform") {
        time_conform(out)?;
    }
    if chosen.as_deref().is_none_or(|part| part == "expiry") {
        time_expiry(out)?;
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

/// Whole runs of `tine conform`, with the model's safety assert as a monitor.
fn time_conform(out: &mut impl Write) -> anyhow::Result<()> {
    let directory = tempfile::tempdir()?;
    let [model, trace] = ["model.lts", "run.jsonl"].map(|name| directory.path().join(name));
    writeln!(out, "\n| Model | N | Events | Events a second | Peak memory |")?;
    writeln!(out, "|---|--:|--:|--:|--:|")?;
    for (name, size, meals) in [
        ("hygienic", 5, 5_000),
        ("hygienic", 5, 100_000),
        ("hygienic", 50, 4_000),
        ("asymmetric", 5, 50_000),
        ("lehmann-rabin", 50, 3_000),
    ] {
        std::fs::write(&model, tine()?.args(["example", name]).output()?.stdout)?;
        let dinner = format!(
            "demo dine --algorithm {name} -n {size} --meals {meals} --schedule random --seed 1"
        );
        tine()?.args(dinner.split(' ')).arg("--record").arg(&trace).output()?;
        let mut conform = tine()?;
        conform.arg("conform").args([&model, &trace]).args([
            "--format",
            "json",
            "-D",
            &format!("N={size}"),
        ]);
        let run = median_of(3, &mut conform)?;
        let result = &serde_json::from_str::<serde_json::Value>(&run.stdout)?["results"][0];
        anyhow::ensure!(result["outcome"] == "whole-run", "{}", run.stdout);
        let events: f64 = result["events"].as_str().unwrap_or_default().parse()?;
        let mebibytes = run.peak_bytes as f64 / f64::from(1 << 20);
        writeln!(
            out,
            "| `{name}` | {size} | {events} | {:.0} | {mebibytes:.1} MiB |",
            events / run.wall
        )?;
    }
    Ok(())
}

/// How long a sleeping waiter takes to get in after the holder's process is killed.
fn time_expiry(out: &mut impl Write) -> anyhow::Result<()> {
    const GRAPH: &str = "holder waiter";
    let directory = tempfile::tempdir()?;
    let server = LocalServer::builder(directory.path().join("server")).start()?;
    let (url, graph) = (server.url(), directory.path().join("graph"));
    std::fs::write(&graph, GRAPH)?;
    let waiter =
        RemoteAllocator::connect(&ConnectOptions::new(&url), GRAPH.parse()?)?.client("waiter")?;
    let mut worst = Duration::ZERO;
    for round in 0..REPEATS as u32 {
        let mut lock = tine()?;
        lock.args(["lock", "--space", &url, "--lease", "1s", "--as", "holder", "--graph"])
            .arg(&graph);
        let mut holder =
            lock.args(["--", "cat"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        // The echo shows that the command runs, and so that the lock is held.
        holder.stdin.as_mut().expect("it is piped").write_all(b"\n")?;
        holder.stdout.as_mut().expect("it is piped").read_exact(&mut [0])?;
        let delay = thread::scope(|scope| {
            let admitted = scope.spawn(|| waiter.acquire().map(|_guard| Instant::now()));
            // Each round kills it at another point between two renewals.
            thread::sleep(Duration::from_millis(50) * (round + 1));
            holder.kill()?;
            let killed = Instant::now();
            holder.wait()?;
            anyhow::Ok(admitted.join().expect("no panic")? - killed)
        })?;
        worst = worst.max(delay);
    }
    Ok(writeln!(
        out,
        "\nWith a lease of 1 s, a killed holder's neighbour got in within {worst:.2?}."
    )?)
}
