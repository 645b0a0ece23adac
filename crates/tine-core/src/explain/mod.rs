//! Puts the checker's evidence into the user's words: labels, source names and lines.

mod asserts;
mod changes;
mod focus;

use itertools::Itertools;
use tine_check::{Answer, Deadlock, Failure, Run, Starvation};
use tine_compile::definition;
use tine_lts::{Label, Network, ProcessId, ProcessTable, Role, Rule, StateId, Step};
use tine_report::{
    Evidence, Finding, JudgedOn, LocalState, Offer, PropertyKind, Source, StepNote, Waiting,
};

pub use self::changes::changes;

/// Names the processes, states and steps of one network of one target.
pub struct Explainer<'a> {
    pub source: &'a Source,
    pub target: &'a str,
    pub network: &'a Network,
    pub process_table: ProcessTable,
    pub judged_on: JudgedOn,
}

/// Which labels a trace shows: [`Rule::final_label`] or [`Rule::observed_label`].
pub type View = fn(&Rule) -> Option<&Label>;

impl<'a> Explainer<'a> {
    pub fn new(source: &'a Source, target: &'a str, network: &'a Network) -> Self {
        Explainer {
            source,
            target,
            network,
            process_table: network.process_table(),
            judged_on: JudgedOn::Target,
        }
    }

    pub fn finding<E>(
        &self,
        kind: PropertyKind,
        property: Option<String>,
        answer: &Answer<E>,
    ) -> Finding {
        let finding = Finding::new(&self.source.name, self.target, kind, property, answer);
        Finding { judged_on: self.judged_on, ..finding }
    }

    pub fn deadlock(&self, answer: &Answer<Deadlock>) -> Finding {
        let mut finding = self.finding(PropertyKind::Deadlock, None, answer);
        let Some(deadlock) = answer.verdict.evidence() else { return finding };
        let processes = deadlock.processes.iter().map(|each| self.waiting(each)).collect();
        finding.evidence =
            Some(Evidence::Deadlock { processes, waiting_cycle: self.names(&deadlock.cycle) });
        self.add_run(&mut finding, &deadlock.run, None, Rule::final_label);
        finding
    }

    fn waiting(&self, waiting: &tine_check::Waiting) -> Waiting {
        let offer = |offer: &tine_check::Offer| Offer {
            action: self.network.rule(offer.rule).label.to_string(),
            refused_by: self.names(&offer.refusers),
            always_refused: offer.is_never_possible,
        };
        Waiting {
            at: self.local_state(waiting.process, waiting.state),
            ended: self.process_table.member(waiting.process).graph.end() == Some(waiting.state),
            offers: waiting.offers.iter().map(offer).collect(),
        }
    }

    pub fn failure(&self, property: Option<String>, answer: &Answer<Failure>) -> Finding {
        let mut finding = self.finding(PropertyKind::Error, property, answer);
        let Some(failure) = answer.verdict.evidence() else { return finding };
        let last = failure.run.steps.last().expect("a step leads into ERROR");
        finding.evidence = Some(Evidence::Error {
            culprit: self.local_state(failure.culprit, failure.from),
            action: self.network.rule(last.rule).label.to_string(),
            allowed: self.allowed(failure.culprit, failure.from),
            past: self.names(&failure.relaxed),
        });
        self.add_run(&mut finding, &failure.run, None, Rule::final_label);
        finding
    }

    pub fn progress(&self, name: &str, answer: &Answer<Starvation>) -> Finding {
        let mut finding = self.finding(PropertyKind::Progress, Some(name.to_owned()), answer);
        let Some(found) = answer.verdict.evidence() else { return finding };
        let text = |labels: &[Label]| labels.iter().map(ToString::to_string).collect();
        let (recurring, missing) = (text(&found.recurring), text(&found.missing));
        finding.evidence = Some(Evidence::Progress { recurring, missing, ended: found.ended });
        self.add_run(&mut finding, &found.run, Some(&found.cycle), Rule::observed_label);
        finding
    }

    pub(crate) fn add_run(
        &self,
        finding: &mut Finding,
        run: &Run,
        cycle: Option<&[Step]>,
        view: View,
    ) {
        let label = |step: &Step| {
            view(self.network.rule(step.rule)).map_or("tau", |label| label).to_owned()
        };
        finding.trace = Some(run.steps.iter().map(label).collect());
        finding.cycle = cycle.map(|steps| steps.iter().map(label).collect());
        finding.shortest = run.shortest;
        finding.steps = [&run.steps, cycle.unwrap_or_default()].concat();
        finding.step_notes = finding.steps.iter().map(|step| self.note(step, view)).collect();
        finding.step_changes = changes::along(self.network, &self.process_table, &finding.steps);
    }

    fn note(&self, step: &Step, view: View) -> StepNote {
        let rule = self.network.rule(step.rule);
        view(rule).is_none().then(|| match &*rule.label {
            "tau" => format!(
                "of {}",
                self.process_table.member(self.process_table.participants(step.rule)[0].0).name
            ),
            hidden => format!("hides {hidden}"),
        })
    }

    pub(crate) fn local_state(&self, process: ProcessId, state: StateId) -> LocalState {
        let member = self.process_table.member(process);
        let place = member.process.source.as_ref().map(|source| source.place(state));
        let (line, file) = place.as_ref().map(|place| self.source.line(place.span.start)).unzip();
        LocalState {
            process: member.name.clone(),
            line,
            included_file: file.flatten(),
            state: place.map_or_else(|| format!("state {}", state.0), |place| place.name),
        }
    }

    pub fn names(&self, processes: &[ProcessId]) -> Vec<String> {
        processes.iter().map(|&process| self.process_table.member(process).name.clone()).collect()
    }

    /// The actions that a property accepts in a state.
    fn allowed(&self, process: ProcessId, state: StateId) -> Vec<String> {
        let member = self.process_table.member(process);
        if member.process.role != Role::Property {
            return Vec::new();
        }
        let accepts = |&(participant, action): &(ProcessId, _)| {
            participant == process
                && member.graph.edges_on(state, action).iter().any(|edge| !edge.target.is_error())
        };
        let rules = self
            .network
            .rule_ids()
            .filter(|&rule| self.process_table.participants(rule).iter().any(accepts));
        rules.map(|rule| self.network.rule(rule).label.to_string()).unique().collect()
    }

    /// What each `property` process is called in results: as it was defined, or if the target has
    /// several of it, as that instance.
    pub fn property_names(&self) -> Vec<(ProcessId, String)> {
        let members = self.process_table.ids().zip(&self.process_table.members);
        let properties: Vec<_> =
            members.filter(|(_, member)| member.process.role == Role::Property).collect();
        let instances =
            properties.iter().map(|(_, member)| definition(&member.process.name)).counts();
        let name = |member: &tine_lts::Member| match definition(&member.process.name) {
            only if instances[only] == 1 => only.to_owned(),
            _ if member.prefix.as_deref() == Some(&member.name) => {
                format!("{}:{}", member.name, member.process.name)
            }
            _ => member.name.clone(),
        };
        properties.iter().map(|&(process, member)| (process, name(member))).collect()
    }
}
