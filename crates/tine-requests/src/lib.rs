//! Internal to tine: the requests of the workbench's page, apart from what carries them. `tine ui`
//! answers them over HTTP, and the static page in a web worker.
//!
//! A request and its answer are JSON. They are private to the page, so they carry no version. Only
//! animations are remembered between requests, and the page can make each of those again.

mod analysis;
mod animation;
mod counterexample;
mod diagrams;
mod editing;
pub mod encoding;
mod environment;
mod odds;
mod problems;
mod refusal;
mod subject;
mod verdicts;
mod wording;

use serde_json::{Value, json};
use tine_logic::Fairness;

use animation::Animations;
pub use environment::{Environment, Importer};
pub use refusal::{Answer, Refusal, RefusalKind, parse, within};
pub use subject::MAX_MODEL_BYTES;

#[derive(Default)]
pub struct Requests {
    animations: Animations,
}

impl Requests {
    pub fn answer(&self, name: &str, body: &[u8], environment: &dyn Environment) -> Answer {
        match name {
            "analyse" => analysis::analyse(parse(body)?, environment),
            "complete" => editing::complete(parse(body)?, environment),
            "hover" => editing::hover(parse(body)?, environment),
            "definition" => editing::definition(parse(body)?, environment),
            "rename" => editing::rename(parse(body)?, environment),
            "format" => editing::format(parse(body)?, environment),
            "decode" => encoding::answer_decode(parse(body)?),
            "encode" => encoding::answer_encode(parse(body)?),
            "check" => verdicts::check(parse(body)?, environment),
            "odds" => odds::compute(parse(body)?, environment),
            "diagram" => diagrams::draw(parse(body)?, environment),
            "animator/open" => self.animations.open(parse(body)?, environment),
            "animator/situation" => self.animations.situation(parse(body)?),
            "animator/sequence" => self.animations.sequence(parse(body)?),
            "animator/process" => self.animations.process(parse(body)?),
            _ => Err(Refusal::not_found()),
        }
    }
}

/// What every page is told when it starts. Each example is a name, a summary and a text.
pub fn greeting<'a>(examples: impl Iterator<Item = [&'a str; 3]>) -> Value {
    let examples = examples
        .map(|[name, summary, text]| json!({ "name": name, "summary": summary, "text": text }));
    json!({
        "examples": examples.collect::<Value>(),
        "modes": Fairness::ALL.iter().map(Fairness::to_string).collect::<Value>(),
    })
}
