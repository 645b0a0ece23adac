//! A target's picture and alphabet.

use serde::Deserialize;
use serde_json::json;
use tine_core::Model;
use tine_draw::fold::fold;
use tine_draw::{Excerpt, MAX_STATES};
use tine_lts::Budget;
use tine_report::counted;

use crate::environment::Environment;
use crate::refusal::{Answer, within};
use crate::subject::Subject;

/// Of a larger alphabet only the folded form is sent.
const MAX_LISTED: usize = 2000;

#[derive(Deserialize)]
pub(crate) struct Request {
    subject: Subject,
    target: String,
    view: View,
    /// How many states to draw, if not the usual number.
    most: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum View {
    States,
    Minimised,
    Structure,
}

pub(crate) fn draw(request: Request, environment: &dyn Environment) -> Answer {
    let Request { subject, target, view, most } = request;
    let most = most.map(|most| within("the states to draw", most, 1..=MAX_STATES)).transpose()?;
    let model = subject.into_model(environment)?;
    environment.limited(None, &mut |budget| picture(&model, &target, &view, most, budget))
}

fn picture(
    model: &Model,
    target: &str,
    view: &View,
    most: Option<usize>,
    budget: Budget,
) -> Answer {
    let target = model.compile_within(budget).target(target, budget)?;
    let (svg, caption) = match view {
        View::Structure => {
            let caption = "The processes, and the actions that they share".to_owned();
            (tine_draw::structure(&target.name, &target.network)?, caption)
        }
        View::States => {
            let network = target.finished(budget)?;
            states(&target.name, &Excerpt::of_network(&network, &[], most))
        }
        View::Minimised => {
            let lts = tine_minimise::minimise(
                &tine_explore::to_lts(&*target.finished(budget)?, budget)?,
                budget,
            )?
            .lts;
            let size = counted(lts.graph.state_count(), "state");
            let title = format!("{}, minimised to {size}", target.name);
            states(&title, &Excerpt::of_lts(&lts, None, most))
        }
    };
    let alphabet = target.network.alphabet();
    let labels = || alphabet.iter().map(|label| &**label);
    Ok(json!({
        "svg": svg,
        "caption": caption,
        "actions": counted(alphabet.len(), "action"),
        "folded": fold(labels()),
        "alphabet": (alphabet.len() <= MAX_LISTED).then(|| labels().collect::<Vec<_>>()),
    }))
}

/// The title of a partial picture says so, because the picture may be downloaded without its
/// caption.
fn states(title: &str, excerpt: &Excerpt) -> (String, String) {
    let size = counted(excerpt.state_count(), "state");
    if excerpt.is_closed() {
        return (tine_draw::states(title, excerpt), size);
    }
    let part = format!("{size} near the start; dashed ones have more transitions");
    (tine_draw::states(&format!("{title} ({part})"), excerpt), part)
}
