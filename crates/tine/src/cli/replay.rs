//! The run that `run` and `draw` are given: a counterexample, or a trace in a file.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Context;
use tine_compile::Target;
use tine_lts::{Budget, Network, Step};

use super::check::Mode;
use super::input::{Loaded, Rejected};
use super::subject::Subject;
use crate::animate::{Animator, Script, Status, follow};
use crate::{Check, Finding, Kind, Limits, Verdict, source};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct ReplayArgs {
    /// The counterexample to `deadlock`, `error`, or a property or assert of this name
    #[arg(long, value_name = "NAME", group = "given")]
    replay: Option<String>,
    /// A run that satisfies this assert
    #[arg(long, value_name = "NAME", group = "given")]
    witness: Option<String>,
    /// A file of labels, or a trace as LTSA or `tine check` prints it; `-` is standard input
    #[arg(long, value_name = "FILE", group = "given")]
    trace: Option<PathBuf>,
    /// The fairness that the assert is judged under, as for `check` [default: choice]
    #[arg(long, value_name = "MODE", requires = "given", conflicts_with = "trace")]
    fairness: Option<Mode>,
    /// Actions that fairness never forces, as for `check`
    #[arg(long, value_name = "LABEL", requires = "given", conflicts_with = "trace")]
    optional: Vec<String>,
}

/// A run of a network, as far as it is one.
pub(super) struct Replay {
    pub network: Network,
    pub title: String,
    pub steps: Vec<Step>,
    /// The first of the steps that repeat for ever.
    pub cycle: Option<usize>,
    /// Why there are no more steps, if there should have been.
    pub fault: Option<String>,
}

impl ReplayArgs {
    pub fn is_given(&self) -> bool {
        self.replay.is_some() || self.witness.is_some() || self.trace.is_some()
    }

    pub fn open(&self, subject: &Subject) -> anyhow::Result<Loaded> {
        if self.reads_standard_input() && subject.file == Path::new("-") {
            anyhow::bail!("the model and the trace cannot both come from standard input");
        }
        subject.open()
    }

    pub fn reads_standard_input(&self) -> bool {
        self.trace.as_deref() == Some(Path::new("-"))
    }

    /// With no flag it has no steps. `Err` in the `Ok` says that there is no counterexample.
    pub fn find(
        &self,
        loaded: &Loaded,
        target: &Target,
        limits: &Limits,
        budget: Budget,
    ) -> anyhow::Result<Result<Replay, String>> {
        if let Some(name) = self.replay.as_ref().or(self.witness.as_ref()) {
            let sought = if self.witness.is_some() { "witness" } else { "counterexample" };
            return match self.counterexample(loaded, target, name, limits)? {
                Some(finding) => Ok(Ok(of_finding(target, name, &finding, budget)?)),
                None => Ok(Err(format!("`{name}` has no {sought} in {}", target.name))),
            };
        }
        let network = target.network.clone();
        let script = match &self.trace {
            Some(path) => read_script(path, &network, &target.name)?,
            None => Script::default(),
        };
        Ok(Ok(of_script(network, target.name.clone(), &script, budget)?))
    }

    fn counterexample(
        &self,
        loaded: &Loaded,
        target: &Target,
        name: &str,
        limits: &Limits,
    ) -> anyhow::Result<Option<Finding>> {
        let check = Check::new().target(&target.name).limits(limits.clone());
        let modes = self.fairness.iter().flat_map(|mode| mode.fairness()).copied();
        let check = self.optional.iter().fold(modes.fold(check, Check::fairness), Check::optional);
        let check = match name {
            _ if self.witness.is_some() => check.witness(name),
            "deadlock" => check.only(Kind::Deadlock),
            "error" | "ERROR" => check.only(Kind::Error),
            "progress" => check.only(Kind::Progress),
            _ => check.property(name),
        };
        let report = check.run(&loaded.model);
        if report.has_errors() {
            return Err(Rejected(report.diagnostics).into());
        }
        let with_run = report.results.iter().filter(|finding| finding.trace.is_some());
        let unknown = report.results.iter().find(|finding| finding.verdict == Verdict::Unknown);
        match (with_run.min_by_key(|finding| finding.steps.len()), unknown) {
            (None, Some(Finding { reason: Some(reason), .. })) => {
                Err(tine_lts::Limit::Size(reason.clone()).into())
            }
            (finding, _) => Ok(finding.cloned()),
        }
    }
}

fn of_finding(
    target: &Target,
    name: &str,
    finding: &Finding,
    budget: Budget,
) -> anyhow::Result<Replay> {
    let network = match (finding.kind, &finding.property) {
        (Kind::Deadlock | Kind::Error, None) => target.finished(budget)?.into_owned(),
        _ => target.network.clone(),
    };
    let title = format!("{}: {name}", target.name);
    let (trace, cycle) = (finding.trace().unwrap_or_default(), finding.cycle().unwrap_or_default());
    let repeats = (!cycle.is_empty()).then_some(trace.len());
    // The checker may have added observers, whose parts come after the system's.
    let own = |step: &Step| {
        let parts = network.rules.get(step.rule.index())?.parts.len();
        Some(Step { rule: step.rule, targets: step.targets.get(..parts)?.to_vec() })
    };
    let steps: Option<Vec<_>> = finding.steps.iter().map(own).collect();
    if let Some(steps) = steps.filter(|steps| network.replay(steps).is_some()) {
        return Ok(Replay { network, title, steps, cycle: repeats, fault: None });
    }
    // It searched on past another property's failure, so only the labels carry over.
    let ending = (finding.kind == Kind::Error).then_some(Status::Failed);
    let script =
        Script { labels: [trace, cycle].concat(), cycle: repeats, ending, lines: Vec::new() };
    of_script(network, title, &script, budget)
}

fn read_script(path: &Path, network: &Network, target: &str) -> anyhow::Result<Script> {
    let text = match path == "-" {
        true => source::read_model(std::io::stdin().lock()),
        false => File::open(path).and_then(source::read_model),
    };
    let text = text.with_context(|| format!("cannot read {}", path.display()))?;
    let known: std::collections::HashSet<_> = network.rules.iter().map(|r| &*r.label).collect();
    let script = match text.trim_start().starts_with('{') {
        true => Script::from_report(&text, target).map_err(anyhow::Error::msg),
        false => Ok(Script::read(&text, |label| known.contains(label))),
    };
    script.with_context(|| format!("cannot read a trace from {}", path.display()))
}

fn of_script(
    network: Network,
    title: String,
    script: &Script,
    budget: Budget,
) -> anyhow::Result<Replay> {
    let followed = follow(&network, script, budget)?;
    let done = followed.places.len();
    let fault = script.labels.get(done).map(|label| {
        let mut animator = Animator::new(&network, Vec::new());
        followed.run.iter().for_each(|step| animator.take(step.clone()));
        let line =
            script.lines.get(done).map_or_else(String::new, |line| format!(", on line {line}"));
        format!(
            "The trace stops being a run at its step {}{line}: {}.",
            done + 1,
            animator.why_not(label)
        )
    });
    let cycle =
        script.cycle.filter(|_| fault.is_none()).and_then(|at| followed.places.get(at).copied());
    Ok(Replay { title, steps: followed.run, cycle, fault, network })
}
