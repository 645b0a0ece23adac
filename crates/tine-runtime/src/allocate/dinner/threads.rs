//! The driver of the lecture: each philosopher and each fork is a thread with a mailbox.
//!
//! A thread decides from its own machine alone. It reports each step to the [`Progress`] before
//! it sends the step's message, so the table there is always one that the run has passed through,
//! and an action shared with a fork gets its number at the fork.

use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::{Outcome, Plan, Progress};
use crate::allocate::Algorithm;
use crate::allocate::machine::{Fork, Message, Node, Philosopher, Rule, Side, Step, Table};

const MAX_THREADS: usize = 2000;
const DEADLOCK_CHECK_INTERVAL: Duration = Duration::from_millis(20);

enum Letter {
    /// A message, with the philosopher and the side that it comes from or goes to.
    About(Node, Side, Message),
    Stop,
}

struct Post<'a> {
    plan: &'a Plan,
    progress: &'a Progress,
    philosophers: Vec<Sender<Letter>>,
    forks: Vec<Sender<Letter>>,
}

pub(super) fn check_size(table: &Table) -> io::Result<()> {
    match table.philosophers.len() + table.forks.len() {
        threads if threads > MAX_THREADS => Err(io::Error::other(format!(
            "this table needs {threads} threads, and the limit is {MAX_THREADS}; a scheduler needs one"
        ))),
        _ => Ok(()),
    }
}

pub(super) fn run(table: Table, plan: &Plan, progress: &Progress) {
    let mailboxes = |count| (0..count).map(|_| mpsc::channel()).unzip::<_, _, Vec<_>, Vec<_>>();
    let (philosophers, philosophers_mail) = mailboxes(table.philosophers.len());
    let (forks, forks_mail) = mailboxes(table.forks.len());
    let post = &Post { plan, progress, philosophers, forks };
    let mut seeds = fastrand::Rng::with_seed(plan.seed);
    thread::scope(|scope| {
        let start = || -> io::Result<()> {
            for (fork, mail) in table.forks.into_iter().zip(forks_mail) {
                thread::Builder::new().spawn_scoped(scope, move || post.be_fork(fork, &mail))?;
            }
            let seats = table.philosophers.into_iter().zip(philosophers_mail).enumerate();
            for (node, (philosopher, mail)) in seats {
                let random = seeds.fork();
                let life = move || post.be_philosopher(node, philosopher, &mail, random);
                thread::Builder::new().spawn_scoped(scope, life)?;
            }
            Ok(())
        };
        if let Err(error) = start() {
            progress.end(Outcome::Failed(format!("cannot start a thread: {error}")));
        }
        while !progress.wait(DEADLOCK_CHECK_INTERVAL) && !progress.end_if_deadlocked() {}
        post.philosophers.iter().chain(&post.forks).for_each(|mailbox| send(mailbox, Letter::Stop));
    });
}

fn send(mailbox: &Sender<Letter>, letter: Letter) {
    // A mailbox closes only once the dinner has ended.
    let _ = mailbox.send(letter);
}

impl Post<'_> {
    fn be_fork(&self, mut fork: Fork, mail: &Receiver<Letter>) {
        while let Ok(Letter::About(node, side, message)) = mail.recv() {
            let link = self.plan.graph.links(node)[side];
            fork.deliver(link.end, message);
            for (end, node, side) in
                [(link.end, node, side), (1 - link.end, link.neighbour, link.far_side)]
            {
                if fork.answerable(end).is_some() {
                    let reply = Message::Reply { granted: fork.answer(end) };
                    self.progress.take(Step::Answer(node, side));
                    send(&self.philosophers[node], Letter::About(node, side, reply));
                }
            }
        }
    }

    fn be_philosopher(
        &self,
        node: Node,
        mut philosopher: Philosopher,
        mail: &Receiver<Letter>,
        mut random: fastrand::Rng,
    ) {
        let links = self.plan.graph.links(node);
        // The naive algorithm is there to show its deadlock, which a slow reach brings on soon.
        let reach = if self.plan.algorithm == Algorithm::Naive { 6.0 } else { 1.0 };
        let mut meals = 0;
        let mut busy_until = Instant::now();
        loop {
            let sated = meals == self.plan.meals;
            let own_rule = philosopher
                .own_rule(random.usize(..))
                .filter(|&rule| !(sated && rule == Rule::Think));
            let mut pause =
                |mean: f64| Instant::now() + self.plan.pause.mul_f64(2.0 * mean * random.f64());
            // Neighbours are answered first, and in the middle of a thought too.
            let side_rule =
                (0..links.len()).flat_map(|side| philosopher.side_rules(side)).flatten().next();
            let patience = match (side_rule, own_rule) {
                (Some(_), _) => Duration::ZERO,
                (None, Some(_)) => busy_until.saturating_duration_since(Instant::now()),
                (None, None) => Duration::MAX,
            };
            match (mail.recv_timeout(patience), side_rule.or(own_rule)) {
                (Ok(Letter::About(_, side, message)), _) => {
                    philosopher.deliver(side, message);
                    if philosopher.is_reaching() {
                        busy_until = pause(reach);
                    }
                }
                (Err(RecvTimeoutError::Timeout), Some(rule)) => {
                    self.progress.take(Step::Fire(node, rule));
                    if let Some((side, message)) = philosopher.fire(rule) {
                        self.dispatch(node, side, message);
                    }
                    if matches!(rule, Rule::Think | Rule::Eat) {
                        busy_until = pause(1.0);
                    }
                    meals += u64::from(rule == Rule::Eat);
                }
                _ => return,
            }
        }
    }

    fn dispatch(&self, node: Node, side: Side, message: Message) {
        let link = self.plan.graph.links(node)[side];
        match self.forks.get(link.fork) {
            Some(fork) => send(fork, Letter::About(node, side, message)),
            None => {
                let letter = Letter::About(link.neighbour, link.far_side, message);
                send(&self.philosophers[link.neighbour], letter);
            }
        }
    }
}
