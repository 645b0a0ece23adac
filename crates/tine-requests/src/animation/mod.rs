//! The animator. The network is kept here, under a key that the page chose. The page keeps the run,
//! and sends it with each request.

mod branches;
mod opening;
mod pictures;
mod resume;
mod situation;
mod steps;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;
use tine_lts::{ProcessId, Step};

use self::opening::{Animation, MAX_STEPS, Start};
use crate::counterexample::Move;
use crate::environment::Environment;
use crate::refusal::{Answer, Refusal, RefusalKind, within};
use crate::subject::Subject;

/// Pages close without notice, so only the most recently used animations are kept.
const MAX_KEPT: usize = 8;
/// The rules of all their networks. One that is larger by itself is kept only until the next.
const MAX_KEPT_RULES: usize = 200_000;

/// The most recently used comes first.
#[derive(Default)]
pub(crate) struct Animations(Mutex<VecDeque<(String, Arc<Animation>)>>);

#[derive(Deserialize)]
pub(crate) struct Open {
    animation: String,
    subject: Subject,
    #[serde(flatten)]
    start: Start,
}

#[derive(Deserialize)]
pub(crate) struct Situation {
    animation: String,
    steps: Vec<Move>,
    menu: Option<String>,
    seed: u64,
}

#[derive(Deserialize)]
pub(crate) struct Sequence {
    animation: String,
    title: String,
    steps: Vec<Move>,
    cycle: Option<usize>,
    shown: Range<usize>,
}

#[derive(Deserialize)]
pub(crate) struct Process {
    animation: String,
    process: u32,
    around: Option<u32>,
}

impl Animations {
    pub fn open(&self, request: Open, environment: &dyn Environment) -> Answer {
        let model = request.subject.into_model(environment)?;
        environment.limited(None, &mut |budget| {
            let (animation, answer) = Animation::open(&model, &request.start, budget)?;
            self.keep(&request.animation, Arc::new(animation));
            Ok(answer)
        })
    }

    pub fn situation(&self, request: Situation) -> Answer {
        let animation = self.find(&request.animation)?;
        let steps = run_of(&animation, &request.steps)?;
        situation::after(&animation, steps, request.menu.as_deref(), request.seed)
    }

    pub fn sequence(&self, request: Sequence) -> Answer {
        let animation = self.find(&request.animation)?;
        let steps = run_of(&animation, &request.steps)?;
        pictures::sequence(&request.title, &animation, &steps, request.cycle, request.shown)
    }

    pub fn process(&self, request: Process) -> Answer {
        let animation = self.find(&request.animation)?;
        pictures::process(&animation.network, ProcessId(request.process), request.around)
    }

    fn keep(&self, key: &str, animation: Arc<Animation>) {
        let mut kept = self.0.lock();
        kept.retain(|(own, _)| own != key);
        kept.truncate(MAX_KEPT - 1);
        let mut rules = animation.network.rules.len();
        kept.retain(|(_, other)| {
            rules += other.network.rules.len();
            rules <= MAX_KEPT_RULES
        });
        kept.push_front((key.to_owned(), animation));
    }

    fn find(&self, key: &str) -> Result<Arc<Animation>, Refusal> {
        let found = self.0.lock().iter().find(|(own, _)| own == key).map(|(_, it)| it.clone());
        let forgotten =
            || Refusal::with(RefusalKind::Forgotten, "the animation must be opened again");
        let animation = found.ok_or_else(forgotten)?;
        self.keep(key, animation.clone());
        Ok(animation)
    }
}

fn run_of(Animation { network, .. }: &Animation, moves: &[Move]) -> Result<Vec<Step>, Refusal> {
    within("the steps of a run in the animator", moves.len(), 0..=MAX_STEPS)?;
    let steps: Vec<_> = moves.iter().map(Move::step).collect();
    let has_rules = steps.iter().all(|step| step.rule.index() < network.rules.len());
    match has_rules && network.replay(&steps).is_some() {
        true => Ok(steps),
        false => Err(Refusal::new("that is not a run of the model")),
    }
}
