//! A rubric's `property` processes, which watch a system that was compiled without them.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use tine_check::{SafetyQuery, check_safety};
use tine_compile::{DefinitionKind, Failure, Target, definition};
use tine_lts::{ActionId, Budget, Component, ComponentId, Kind, Label, Network, Part, Role};
use tine_report::{Evidence, Report};

use super::actions::RubricActions;
use crate::check::omissions::properties_outside;
use crate::explain::Explainer;
use crate::model::Model;
use crate::questions::{Questions, names_process};
use crate::subject::Subject;

pub(super) struct Properties(Vec<Property>);

/// One instance, with the labels that the rubric's composites gave it.
struct Property {
    /// What results call it.
    name: String,
    component: Component,
    actions: HashMap<Label, ActionId>,
}

impl Properties {
    /// Those in each composite that no other uses, and each that is in no composite.
    pub fn new(rubric: &tine_compile::Model, budget: Budget) -> Result<Properties, Failure> {
        if rubric.properties().len() == 0 {
            return Ok(Properties(Vec::new()));
        }
        let has_composite = rubric.targets().any(|it| it.kind == DefinitionKind::Composite);
        let mut names = if has_composite { rubric.select(&[])?.targets } else { Vec::new() };
        let alone = properties_outside(rubric, &names).into_iter().map(|it| it.name.clone());
        names.extend(alone.collect_vec());
        let mut all = Vec::new();
        for name in &names {
            let target = rubric.target(name, budget)?;
            if rubric.target_definition(name).is_some_and(|it| it.is_property) {
                all.extend(instances(&*target.finished(budget)?, name)?);
            } else {
                refuse_if_merged(rubric, &target)?;
                all.extend(instances(&target.network, name)?);
            }
        }
        // The names that a check would give them, were they one composite.
        let components = all.iter().map(|it| it.component.clone()).collect();
        let together = Network { components, ..Network::default() };
        let source = tine_report::Source::new(String::new(), String::new());
        let named = Explainer::new(&source, "", &together).property_names();
        all.iter_mut().zip(named).for_each(|(property, (_, name))| property.name = name);
        Ok(Properties(all))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, asked: &str) -> bool {
        self.0.iter().any(|it| names_process(asked, &it.name))
    }

    fn asked<'a>(&'a self, questions: &'a Questions) -> impl Iterator<Item = &'a Property> {
        self.0.iter().filter(|it| questions.wants_error(Some(&it.name)))
    }

    pub fn add_actions(&self, questions: &Questions, into: &mut RubricActions) {
        for Property { name, component, actions } in self.asked(questions) {
            let edges = component.graph.all_edges().iter();
            let accepted: HashSet<_> =
                edges.filter(|edge| !edge.target.is_error()).map(|edge| edge.action).collect();
            let forbidden = actions.iter().filter(|(_, action)| !accepted.contains(action));
            into.add(name, actions.keys().cloned(), forbidden.map(|(label, _)| label.clone()));
        }
    }

    /// The properties only observe: they take no step of their own, and block none.
    pub fn judge(&self, subject: Subject, rubric: &Model, asked: &Questions, report: &mut Report) {
        let properties = self.asked(asked).collect_vec();
        if properties.is_empty() {
            return;
        }
        let mut network = subject.target.network.clone();
        let mut watchers = HashMap::<_, Vec<_>>::new();
        for property in &properties {
            let component = ComponentId(network.components.len() as u32);
            network.components.push(property.component.clone());
            for (label, &action) in &property.actions {
                watchers.entry(label).or_default().push(Part { component, action });
            }
        }
        for rule in &mut network.rules {
            let parts = rule.observed_label().and_then(|label| watchers.get(label));
            rule.parts.extend(parts.into_iter().flatten());
        }
        let query = SafetyQuery { deadlock: false, errors: true };
        let safety = check_safety(&network, query, subject.settings);
        // The only line in this evidence is the property's, which lies in the rubric.
        let explainer = Explainer::new(&rubric.source, &subject.target.name, &network);
        let processes = &explainer.process_table;
        let added = processes.ids().skip(processes.members.len() - properties.len());
        for (property, process) in properties.iter().zip(added) {
            let answer = &safety.errors[&Some(process)];
            let mut finding = explainer.failure(Some(property.name.clone()), answer);
            if let Some(Evidence::Error { culprit, .. }) = &mut finding.evidence {
                culprit.included_file.get_or_insert_with(|| rubric.name().to_owned());
            }
            report.results.push(finding);
        }
    }
}

fn property_name(component: &Component) -> Option<&str> {
    match &component.kind {
        Kind::Process(process) if process.role == Role::Property => Some(&process.name),
        _ => None,
    }
}

/// A property that has been merged with other processes could not be taken out, and would be lost.
fn refuse_if_merged(rubric: &tine_compile::Model, target: &Target) -> Result<(), Failure> {
    let holds_property = |component: &Component| match &component.kind {
        Kind::Process(process) => {
            let name = [definition(&process.name).to_owned()];
            process.is_reduced_composite
                && process.role != Role::Property
                && properties_outside(rubric, &name).len() < rubric.properties().len()
        }
        Kind::Built(built) => {
            built.network.process_table().members.iter().any(|it| it.process.role == Role::Property)
        }
    };
    match target.network.components.iter().any(holds_property) {
        true => Err(unusable(&target.name, "merges a `property` with other processes")),
        false => Ok(()),
    }
}

fn instances(network: &Network, target: &str) -> Result<Vec<Property>, Failure> {
    let unnamed = |component: &Component| {
        let name = property_name(component)?.to_owned();
        Some(Property { name, component: component.clone(), actions: HashMap::new() })
    };
    let mut properties = network.components.iter().map(unnamed).collect_vec();
    for rule in &network.rules {
        for part in &rule.parts {
            let Some(property) = &mut properties[part.component.index()] else { continue };
            let Some(label) = rule.observed_label() else {
                return Err(unusable(target, "hides an action of a `property`"));
            };
            if *property.actions.entry(label.clone()).or_insert(part.action) != part.action {
                return Err(unusable(target, "gives one label to two actions of a `property`"));
            }
        }
    }
    Ok(properties.into_iter().flatten().collect())
}

fn unusable(target: &str, what: &str) -> Failure {
    Failure::Usage(format!(
        "`{target}` {what}, which then cannot watch a submission; in a rubric, compose properties \
        only with labels and sharing"
    ))
}
