//! From a model to the network that is animated, and the run that it starts with.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use tine_animate::{Animator, Replay};
use tine_check::Settings;
use tine_compile::{Failure, Menu, Target};
use tine_core::{Model, Monitored, SafetyPart, Subject};
use tine_logic::Fluent;
use tine_lts::{Budget, Member, Network, RuleId};
use tine_report::{PropertyKind, Source};

use super::branches::Branches;
use super::resume::resume;
use super::steps::{self, Identity};
use crate::counterexample::Counterexample;
use crate::refusal::{Refusal, within};
use crate::subject::Offsets;

pub(super) const MAX_STEPS: usize = 10_000;
/// Of a larger process, only the states near the current one are drawn.
const WHOLE_PROCESS: usize = 30;

pub(super) struct Animation {
    pub network: Network,
    pub fluents: Vec<Arc<Fluent>>,
    pub menus: Vec<Menu>,
    pub safety_parts: Vec<SafetyPart>,
    /// The rules that asserts do not see.
    pub unseen: Vec<RuleId>,
    pub branches: Branches,
    pub source: Arc<Source>,
    pub offsets: Offsets,
}

#[derive(Deserialize)]
pub(super) struct Start {
    target: String,
    counterexample: Option<Counterexample>,
    /// Otherwise the run from before an edit, which is followed as far as it is still possible.
    #[serde(default)]
    run: Vec<Identity>,
    cycle: Option<usize>,
}

impl Animation {
    /// Also returns what the page is told about it.
    pub fn open(
        model: &Model,
        start: &Start,
        budget: Budget,
    ) -> Result<(Animation, Value), Refusal> {
        let compiled = model.compile_within(budget);
        let target = compiled.target(&start.target, budget)?;
        let branches = Branches::new(&compiled.whole_syntax());
        let mut monitored = monitored(&compiled, &target, budget)?;
        let replay = match start.counterexample.as_ref().map(Counterexample::finding) {
            Some(finding) => {
                let unnamed =
                    if finding.kind == PropertyKind::Deadlock { "deadlock" } else { "ERROR" };
                let settings = Settings::new(budget);
                let subject = Subject { model, compiled: &compiled, target: &target, settings };
                Replay::of_finding(subject, finding.property().unwrap_or(unnamed), &finding)?
            }
            None => {
                let network = monitored.network(&compiled, &target, budget)?.into_owned();
                let empty = Replay::empty(network, target.name.clone());
                resume(empty, &start.run, start.cycle, &branches, budget)?
            }
        };
        within("the steps of a run in the animator", replay.steps.len(), 0..=MAX_STEPS)?;
        monitored.resolve(&compiled, &replay.network, budget)?;
        let (fluents, unseen) =
            (replay.fluents(&compiled), monitored.outside_the_system(&replay.network));
        let mut safety_parts = monitored.parts;
        safety_parts.retain(|part| !replay.is_minimised || part.formula.ignores_hidden_steps());

        let mut animator = Animator::new(&replay.network, Vec::new());
        let mut steps = Vec::new();
        for step in &replay.steps {
            budget.poll()?;
            steps.push(steps::take(&mut animator, step, &branches));
        }
        let process = |it: &Member| json!({ "name": it.name, "whole": it.graph.state_count() <= WHOLE_PROCESS });
        let alphabet = replay.network.observed_alphabet();
        let is_relevant =
            |menu: &&Menu| menu.actions.iter().any(|it| alphabet.binary_search(it).is_ok());
        let menus: Vec<_> = compiled.menus().iter().filter(is_relevant).cloned().collect();
        let answer = json!({
            "title": replay.title,
            "processes": animator.process_table().members.iter().map(process).collect::<Value>(),
            "fluents": fluents.iter().map(|fluent| &*fluent.name).collect::<Value>(),
            "menus": menus.iter().map(|menu| &*menu.name).collect::<Value>(),
            "steps": steps,
            "cycle": replay.cycle,
            "fault": replay.fault,
            "longest": MAX_STEPS,
        });
        let (source, offsets) = (model.source.clone(), Offsets::new(&model.source.text));
        let network = replay.network;
        Ok((
            Animation { network, fluents, menus, safety_parts, unseen, branches, source, offsets },
            answer,
        ))
    }
}

/// An error in an assert is shown with the verdicts, and must not stop the animation.
fn monitored(
    compiled: &tine_compile::Model,
    target: &Target,
    budget: Budget,
) -> Result<Monitored, Refusal> {
    match Monitored::new(compiled, target, None, budget) {
        Err(Failure::Limit(limit)) => Err(limit.into()),
        monitored => Ok(monitored.unwrap_or_default()),
    }
}
