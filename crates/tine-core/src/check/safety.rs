//! Deadlock and the ways into ERROR of one target.
//!
//! They are looked for in the target as it is written, which gives LTSA's counts and traces. What
//! is not found there is looked for again in the system alone, (the target without its `property`
//! processes and `minimal`), unless the two behave alike.

use std::cell::LazyCell;

use tine_check::{SafetyQuery, check_safety};
use tine_compile::Precision;
use tine_lts::{Kind, Limit, Network};
use tine_report::{Finding, JudgedOn, PropertyKind, Verdict};

use crate::questions::names_process;
use crate::subject::Subject;

const ONLY_ERRORS: SafetyQuery = SafetyQuery { deadlock: false, errors: true };

/// Where there is no deadlock, the errors are judged too, since they may have cut the search short.
pub(super) fn judge(subject: Subject, query: SafetyQuery) -> Result<Vec<Finding>, Limit> {
    let target = subject.target;
    // A search that runs out of time still needs the system, to say how far it got. With no part
    // that must be built, that is cheap.
    if target.network.components.iter().all(|it| matches!(it.kind, Kind::Process(_))) {
        let _ = subject.system(Precision::Minimised);
    }
    let mut findings = search(subject, JudgedOn::FinishedTarget, query)?;
    let needs_errors =
        !query.errors && findings.iter().all(claims_safety) && target.network.can_fail();
    if needs_errors {
        findings.extend(search(subject, JudgedOn::FinishedTarget, ONLY_ERRORS)?);
    }
    if target.is_reduced() && (query.errors || needs_errors) {
        // The finished LTS has a single ERROR, so the properties are judged on the target before it
        // is reduced.
        let within = search(subject, JudgedOn::Target, ONLY_ERRORS)?;
        findings.extend(within.into_iter().filter(|finding| finding.property.is_some()));
    }
    judge_system(subject, Precision::Minimised, &mut findings);
    judge_system(subject, Precision::Observable, &mut findings);
    judge_properties_apart(subject, &mut findings);
    Ok(findings)
}

/// Replaces the verdict of each `property` that holds only because of another, or of `minimal`.
fn judge_properties_apart(subject: Subject, findings: &mut [Finding]) {
    let is_open = |finding: &Finding, definition| {
        claims_safety(finding)
            && finding.property().is_some_and(|name| names_process(definition, name))
    };
    let only_observes = LazyCell::new(|| {
        subject
            .system(Precision::Observable)
            .is_ok_and(|it| subject.target.network.only_observes(it))
    });
    for (number, definition) in subject.target.properties().enumerate() {
        if !findings.iter().any(|each| is_open(each, definition)) || *only_observes {
            continue;
        }
        let network = subject.compiled.system_with(subject.target, number, subject.settings.budget);
        let search =
            |network| search_in(subject, network, JudgedOn::SystemWith(number), ONLY_ERRORS);
        let again =
            network.as_ref().map(|network| network.iter().flat_map(search).collect::<Vec<_>>());
        for finding in findings.iter_mut().filter(|each| is_open(each, definition)) {
            overrule(finding, again.as_deref().map_err(|limit| *limit));
        }
    }
}

/// Takes the verdict of a second search, unless that holds too. The counts stay the target's.
fn overrule(finding: &mut Finding, again: Result<&[Finding], &Limit>) {
    let is_same_property =
        |other: &&Finding| other.kind == finding.kind && other.property == finding.property;
    match again.map(|again| again.iter().find(is_same_property)) {
        Ok(Some(other)) if other.verdict == Verdict::Unknown && !holds(finding) => {
            finding.safe_depth = finding.safe_depth.min(other.safe_depth);
        }
        Ok(Some(other)) if !holds(other) => {
            let (states, transitions) = (finding.states.clone(), finding.transitions.clone());
            *finding = Finding { states, transitions, ..other.clone() };
        }
        Ok(_) => {}
        Err(limit) => finding.give_up(limit),
    }
}

/// Replaces each verdict that holds only because of a `property` or of `minimal`.
fn judge_system(subject: Subject, precision: Precision, findings: &mut [Finding]) {
    let is_open = |finding: &Finding| finding.property.is_none() && claims_safety(finding);
    let is_kind_open = |kind| findings.iter().any(|each| each.kind == kind && is_open(each));
    let mut query = SafetyQuery {
        deadlock: is_kind_open(PropertyKind::Deadlock),
        errors: is_kind_open(PropertyKind::Error),
    };
    let mut search_again = || {
        let (written, system) = (&subject.target.network, subject.system(precision)?);
        let searched = match precision {
            Precision::Minimised => written,
            _ => subject.system(Precision::Minimised)?,
        };
        if std::ptr::eq(searched, system) {
            return Ok(Vec::new());
        }
        if written.only_observes(system) {
            // The search for errors has already gone on past each property that fails.
            query.errors = false;
            // One that is unknown has not failed as far as an unfinished search for deadlock got.
            let is_finished =
                findings.iter().any(|it| it.kind == PropertyKind::Deadlock && holds(it));
            let may_fail = |it: &Finding| !claims_safety(it) || is_finished && !holds(it);
            query.deadlock &= findings.iter().any(|each| each.property.is_some() && may_fail(each));
        }
        query.errors &= system.can_fail();
        match query.deadlock || query.errors {
            true => search(subject, JudgedOn::FinishedSystem(precision), query),
            false => Ok(Vec::new()),
        }
    };
    let again = if findings.iter().any(is_open) { search_again() } else { Ok(Vec::new()) };
    for finding in findings.iter_mut().filter(|finding| is_open(finding)) {
        overrule(finding, again.as_deref());
    }
}

fn search(
    subject: Subject,
    judged_on: JudgedOn,
    query: SafetyQuery,
) -> Result<Vec<Finding>, Limit> {
    Ok(search_in(subject, &*subject.network(judged_on)?, judged_on, query))
}

fn search_in(
    subject: Subject,
    network: &Network,
    judged_on: JudgedOn,
    query: SafetyQuery,
) -> Vec<Finding> {
    let explainer = subject.explainer(network, judged_on);
    let safety = check_safety(network, query, subject.settings);
    let properties = explainer.property_names().into_iter();
    let sources =
        properties.map(|(process, name)| (Some(process), Some(name))).chain([(None, None)]);
    let failures = sources
        .filter_map(|(process, name)| Some(explainer.failure(name, safety.errors.get(&process)?)));
    safety.deadlock.iter().map(|answer| explainer.deadlock(answer)).chain(failures).collect()
}

fn holds(finding: &Finding) -> bool {
    finding.verdict == Verdict::Holds
}

/// Whether it says that there is no violation, at all or within some depth.
fn claims_safety(finding: &Finding) -> bool {
    holds(finding) || finding.safe_depth.is_some()
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    use tine_lts::{Budget, Monitor};

    use super::*;
    use crate::{Model, Request};

    /// The time is up once a search has a hundred states.
    #[derive(Default)]
    struct Clock(AtomicBool);

    impl Monitor for Clock {
        fn permit(&self, _bytes: usize) -> Result<(), Limit> {
            if self.0.load(Relaxed) { Err(Limit::Time) } else { Ok(()) }
        }

        fn progress(&self, states: u64) {
            self.0.fetch_or(states > 100, Relaxed);
        }
    }

    #[test]
    fn a_search_that_runs_out_of_time_beside_a_property_says_how_deep_it_got() {
        let text = "P = (a -> b -> P). property Q = (a -> b -> Q). ||S = (p[1..12]:P || p[1]:Q).";
        let budget = Budget { monitor: &Clock::default(), ..Budget::UNLIMITED };
        let report = crate::check(&Model::new("m.lts", text), &Request::default(), budget);
        let deadlock = report.results.iter().find(|it| it.kind == PropertyKind::Deadlock).unwrap();
        assert_eq!((deadlock.verdict, deadlock.safe_depth), (Verdict::Unknown, Some(1)));
    }
}
