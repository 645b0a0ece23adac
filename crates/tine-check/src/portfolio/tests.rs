//! Tests of the choice among engines, and of the race between them.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;
use tine_explore::Search;
use tine_lts::generate::families;
use tine_lts::generate::families::{ERROR, parallel, philosophers, process};
use tine_lts::{Budget, ComponentId, Goal, Limit, Monitor, StateCap, generate, plain};

use super::{Engines, Settings, count, reach, scheduler};
use crate::engines::{Race, Task};
use crate::{Checker, Unknown, Verdict};

fn with_threads(threads: usize) -> Settings<'static> {
    Settings::new(tine_host::unlimited(threads))
}

#[test]
fn every_choice_of_engines_agrees_with_the_plain_search() {
    let mut answered = Vec::new();
    for seed in 0..800 {
        let rng = &mut Rng::with_seed(seed);
        let network = families::random(rng, true);
        let goals = generate::goals(rng, &network);
        let expected = plain::search(&network, &goals);
        for engines in [Engines::Auto, Engines::Explicit, Engines::Symbolic] {
            // No head start, so that even these small networks are raced.
            let settings = Settings { head_start: 0, ..with_threads(rng.usize(1..=3)) };
            let settings = settings.with_engines(engines).with_reduction(rng.u32(..4) > 0);
            let size = count(&network, settings).unwrap();
            assert_eq!(size.states, expected.states.into(), "seed {seed}");
            assert_eq!(size.transitions, expected.transitions.unwrap().into(), "seed {seed}");
            let is_symbolic = engines == Engines::Symbolic;
            for (answer, expected) in
                reach(&network, &goals, settings).into_iter().zip(&expected.runs)
            {
                match (answer.verdict, expected) {
                    (Verdict::Holds, None) => {}
                    (Verdict::Violated(run), Some(expected)) => {
                        assert_eq!(run.shortest, !is_symbolic, "seed {seed}");
                        assert!(is_symbolic || run.steps.len() == expected.len(), "seed {seed}");
                    }
                    differing => panic!("seed {seed}: {differing:?}"),
                }
                assert!(!is_symbolic || answer.engine == "symbolic", "seed {seed}");
                assert!(settings.reduce || answer.engine != "reduced", "seed {seed}");
                answered.push(answer.engine);
            }
        }
    }
    assert!(answered.contains(&"reduced"));
}

#[test]
fn a_symmetric_network_gets_one_shortest_run_and_exact_counts_on_any_number_of_threads() {
    let mut judged = 0;
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let planted = generate::symmetric::network(rng, seed % 4 == 0);
        let (network, goals) = (&planted.network, planted.goals(rng));
        let small = StateCap::new(2000, Budget::UNLIMITED);
        if planted.families[0].len() < 4 || Search::new(network).run(small.budget()).limit.is_some()
        {
            continue;
        }
        let expected = plain::search(network, &goals);
        let settings = |threads| Settings { head_start: 0, ..with_threads(threads) };
        let size = count(network, settings(2).with_engines(Engines::Explicit)).unwrap();
        assert_eq!(
            (size.states, size.transitions),
            (expected.states.into(), expected.transitions.unwrap().into())
        );
        let runs = |threads| {
            let answers = reach(network, &goals, settings(threads)).into_iter();
            Vec::from_iter(answers.map(|it| it.verdict.evidence().map(|run| run.steps.clone())))
        };
        let lengths = |runs: &[Option<Vec<_>>]| {
            Vec::from_iter(runs.iter().map(|it| it.as_ref().map(Vec::len)))
        };
        assert_eq!(lengths(&runs(1)), lengths(&expected.runs), "seed {seed}");
        assert_eq!(runs(1), runs(2), "seed {seed}");
        judged += 1;
    }
    assert!(judged > 30, "{judged}");
}

#[test]
fn a_hunt_alone_finds_violations_and_proves_nothing() {
    let monitor = &Countdown(300.into(), Limit::Time);
    let settings = Settings {
        head_start: 0,
        shortest_within: 0,
        ..Settings::new(Budget { monitor, ..Budget::UNLIMITED })
    };
    let judge = |asymmetric| {
        reach(&philosophers(8, asymmetric), &[Goal::Deadlock], settings.with_hunt_seed(Some(7)))
            .remove(0)
    };
    let (found, none) = (judge(false), judge(true));
    assert!(found.engine == "hunt" && found.verdict.evidence().is_some());
    assert!(none.engine == "hunt" && matches!(none.verdict, Verdict::Unknown(_)));
}

#[test]
fn whether_a_run_is_shortest_does_not_depend_on_who_wins() {
    let network = philosophers(6, false);
    for (shortest_within, shortest) in [(50, false), (1_000_000, true)] {
        for threads in [1, 2, 4] {
            let settings = Settings { head_start: 0, shortest_within, ..with_threads(threads) };
            let answer = reach(&network, &[Goal::Deadlock], settings).remove(0);
            assert_eq!(answer.verdict.evidence().unwrap().shortest, shortest);
        }
    }
}

#[test]
fn a_thousand_philosophers_are_judged_on_any_number_of_threads() {
    for threads in [1, 2] {
        let settings = Settings { shortest_within: 100_000, ..with_threads(threads) };
        let network = philosophers(1000, true);
        assert!(reach(&network, &[Goal::Deadlock], settings)[0].verdict.holds());
        assert!(Checker::new(&network, settings).progress(&[None])[0].verdict.holds());
        assert_eq!(count(&network, settings).unwrap().states.to_string().len(), 767);
        let answer = reach(&philosophers(1000, false), &[Goal::Deadlock], settings).remove(0);
        assert_eq!(answer.verdict.evidence().unwrap().steps.len(), 2000);
    }
}

#[test]
fn the_explicit_engine_reduces_unless_told_not_to() {
    let settings = with_threads(1).with_engines(Engines::Explicit);
    let answer = reach(&families::scheduler(40), &[Goal::Deadlock], settings).remove(0);
    assert!(answer.verdict.holds() && answer.engine == "reduced");
    let whole = reach(&families::scheduler(14), &[Goal::Deadlock], settings.with_reduction(false));
    assert_eq!(whole[0].states, (42u32 << 13).into());
}

#[test]
fn a_deep_fault_under_priority_is_found_in_a_space_that_cannot_be_enumerated() {
    let rung = |at| (at, "climb", if at == 200 { ERROR } else { at + 1 });
    let ladder = process(&(0..=200).map(rung).collect::<Vec<_>>());
    let mut network = parallel([ladder, philosophers(50, true)]);
    network.prioritise(|label| label.is_none_or(|label| &**label != "phil.0.arise"));
    let settings = Settings { shortest_within: 100_000, ..with_threads(1) };
    let answer = reach(&network, &[Goal::Error(vec![ComponentId(0)])], settings).remove(0);
    assert!(answer.verdict.evidence().unwrap().steps.last().unwrap().fails());
}

/// Meets a limit once it has been asked the given number of times.
struct Countdown(AtomicUsize, Limit);

impl Monitor for Countdown {
    fn permit(&self, _bytes: usize) -> Result<(), Limit> {
        let left = self.0.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
        left.map(drop).map_err(|_| self.1.clone())
    }
}

#[test]
fn a_search_that_is_cut_short_anywhere_never_says_holds() {
    let network = philosophers(30, false);
    let mut unknown = 0;
    for length in (0..300).step_by(3) {
        for engines in [Engines::Auto, Engines::Symbolic] {
            let limit = [Limit::Time, Limit::Memory][length % 2].clone();
            let monitor = &Countdown(length.into(), limit.clone());
            let settings =
                Settings::new(Budget { monitor, ..tine_host::unlimited(1 + length % 4 / 2) });
            let settings = Settings { head_start: 0, ..settings.with_engines(engines) };
            match reach(&network, &[Goal::Deadlock], settings).remove(0).verdict {
                Verdict::Holds => panic!("a deadlock was missed"),
                Verdict::Violated(_) => {}
                Verdict::Unknown(why) => {
                    assert_eq!(why, Unknown::Limit(limit));
                    unknown += 1;
                }
            }
        }
    }
    assert!(unknown > 10);
}

/// Has no large block of memory to give.
struct NoLargeBlocks;

impl Monitor for NoLargeBlocks {
    fn permit(&self, bytes: usize) -> Result<(), Limit> {
        if bytes > 1 << 20 { Err(Limit::Memory) } else { Ok(()) }
    }
}

#[test]
fn the_race_goes_on_when_the_breadth_first_search_runs_out_of_memory() {
    let settings = Settings::new(Budget { monitor: &NoLargeBlocks, ..tine_host::unlimited(1) });
    assert!(reach(&philosophers(100, true), &[Goal::Deadlock], settings)[0].verdict.holds());
}

#[test]
fn a_search_that_ran_out_of_memory_in_a_race_starts_again_alone() {
    let network = philosophers(2, true);
    let race = Race::new(&network, Budget::UNLIMITED);
    let attempts = AtomicUsize::new(0);
    let search = |_: Budget| match attempts.fetch_add(1, Relaxed) {
        0 => Err(Limit::Memory),
        _ => {
            race.finish();
            Ok(())
        }
    };
    scheduler::run(
        &race,
        vec![Task::proving(|_| Err(Limit::Memory))],
        Some(&search),
        Default::default(),
    );
    assert!(race.is_over());
}
