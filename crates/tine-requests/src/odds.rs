//! Odds, in the words of `tine odds`, and their plot.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};
use tine_core::Model;
use tine_lts::Budget;
use tine_odds::Scheduler;
use tine_report::{Figure, OddsEvent, OddsRequest, Severity, guaranteed_digits};

use crate::environment::{Environment, time_limit};
use crate::refusal::{Answer, Refusal};
use crate::subject::Subject;
use crate::wording::for_page;

#[derive(Deserialize)]
pub(crate) struct Call {
    subject: Subject,
    target: String,
    goal: Goal,
    within: Option<u64>,
    count: Option<String>,
    fair: bool,
    /// The user pressed a button for it, and did not just stop typing.
    asked: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Goal {
    Reach(String),
    Assert(String),
}

pub(crate) fn compute(call: Call, environment: &dyn Environment) -> Answer {
    let model = call.subject.into_model(environment)?;
    let request = match call.goal {
        Goal::Assert(name) => OddsRequest::new(OddsEvent::Assert(name)),
        Goal::Reach(label) => OddsRequest {
            within: call.within,
            count: call.count,
            ..OddsRequest::new(OddsEvent::Reach(label))
        },
    };
    let request = OddsRequest { targets: vec![call.target], is_weakly_fair: call.fair, ..request };
    environment.limited(time_limit(call.asked), &mut |budget| figures(&model, &request, budget))
}

fn figures(model: &Model, request: &OddsRequest, budget: Budget) -> Answer {
    let (report, curves) = tine_core::odds_with_curves(model, request, budget);
    if let Some(error) = report.diagnostics.iter().find(|it| it.severity() == Severity::Error) {
        let words = [&error.facts.message].into_iter().chain(&error.facts.help);
        return Err(Refusal::new(for_page(&words.format("; ").to_string())));
    }
    let figures = report.odds.iter().flat_map(|odds| &odds.figures).collect_vec();
    let row = |figures: &[&Figure]| {
        let digits = figures.iter().map(|it| guaranteed_digits(&it.estimate, request.precision));
        [request.title(figures[0].quantity)].into_iter().chain(digits).collect::<Value>()
    };
    let reasons =
        report.odds.iter().filter_map(|odds| Some(format!("unknown: {}", odds.reason()?)));
    Ok(json!({
        "schedulers": Scheduler::ALL,
        "rows": figures.chunk_by(|a, b| a.quantity == b.quantity).map(row).collect::<Value>(),
        "notes": reasons.chain(report.notes.iter().map(|it| it.message.clone())).collect::<Value>(),
        "svg": tine_draw::odds::curves(request, &curves),
    }))
}
