//! A task, and the hunts that spare workers make for the same violations.

use tine_report::{Finding, Report, Verdict};

use crate::tasks::Task;

/// What has come back for one task.
#[derive(Default)]
pub struct Attempts {
    /// The task's own report, or why it has none.
    own: Option<Result<Report, String>>,
    /// The report of a hunt that left nothing unknown.
    hunted: Option<Report>,
    violations: Vec<Finding>,
    /// How many hunts have been started. Each has the next seed.
    pub hunts: u64,
    /// A hunt has shown that it cannot help.
    is_futile: bool,
}

fn is_unknown(finding: &Finding) -> bool {
    finding.verdict == Verdict::Unknown
}

impl Attempts {
    pub fn is_settled(&self) -> bool {
        self.own.is_some() || self.hunted.is_some()
    }

    pub fn wants_hunt(&self, task: &Task) -> bool {
        !self.is_settled() && !self.is_futile && task.can_be_hunted()
    }

    pub fn next_hunt(&mut self, task: &Task) -> Task {
        self.hunts += 1;
        task.as_hunt(self.hunts)
    }

    pub fn receive(&mut self, report: Result<Report, String>) {
        self.own = Some(report);
    }

    pub fn receive_hunt(&mut self, report: Result<Report, String>) {
        let Ok(report) = report else { return self.is_futile = true };
        if !report.results.iter().any(is_unknown) {
            return self.hunted = Some(report);
        }
        self.is_futile |= !report.results.iter().any(|it| is_unknown(it) && it.engine == "hunt");
        self.violations.extend(report.results.into_iter().filter(|it| it.trace.is_some()));
    }

    /// The task's own report, with the hunts' violations in place of what it left unknown.
    /// `unfinished` says why the task has not come back, if it has not.
    pub fn report(self, task: &Task, unfinished: &str) -> Report {
        let mut report = match (self.own, self.hunted) {
            (Some(Ok(own)), _) if !own.results.iter().any(is_unknown) => own,
            (_, Some(hunted)) => hunted,
            (Some(own), None) => own.unwrap_or_else(|reason| task.abandon(reason)),
            (None, None) => task.abandon(unfinished.to_owned()),
        };
        let question =
            |it: &Finding| (it.target.clone(), it.kind, it.property.clone(), it.fairness);
        for open in report.results.iter_mut().filter(|it| is_unknown(it)) {
            if let Some(found) = self.violations.iter().find(|it| question(it) == question(open)) {
                *open = found.clone();
            }
        }
        report
    }
}

#[cfg(test)]
mod tests {
    use tine_lts::Budget;

    use super::*;
    use crate::{Model, Plan, Request};

    fn verdicts(report: &Report) -> Vec<Verdict> {
        report.results.iter().map(|it| it.verdict).collect()
    }

    #[test]
    fn a_hunt_gives_its_violations_to_a_task_that_did_not_finish() {
        let model = Model::new("m.lts", "P = (a -> b -> STOP). assert A = []!b assert B = []<>a");
        let request = Request { properties: vec!["A".into(), "B".into()], ..Request::default() };
        let whole = Request { witnesses: vec!["B".into()], ..request.clone() };
        let hunted = |task: &Task| {
            let mut attempts = Attempts::default();
            assert!(attempts.wants_hunt(task));
            let report = attempts.next_hunt(task).run(Budget::UNLIMITED);
            attempts.receive_hunt(report);
            assert!(!attempts.wants_hunt(task));
            (attempts.is_settled(), verdicts(&attempts.report(task, "interrupted")))
        };
        let (violated, unknown) = (Verdict::Violated, Verdict::Unknown);
        let tasks = Plan::new(&model, &request, None).tasks;
        assert_eq!(hunted(&tasks[0]), (true, vec![violated]));
        assert_eq!(hunted(&tasks[1]), (false, vec![unknown]));
        let task = &Plan::new(&model, &whole, None).tasks[0];
        assert_eq!(hunted(task), (false, vec![violated, unknown, unknown]));
    }
}
