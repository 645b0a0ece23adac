//! The editor's commands.

use serde::Deserialize;
use serde_json::{Value, json};
use tine_ide::{Analysis, Hover};

use crate::environment::Environment;
use crate::problems::edits_to_json;
use crate::refusal::{Answer, Refusal};
use crate::subject::{Offsets, Subject};

#[derive(Deserialize)]
pub(crate) struct Caret {
    subject: Subject,
    offset: u32,
}

#[derive(Deserialize)]
pub(crate) struct Rename {
    #[serde(flatten)]
    caret: Caret,
    name: String,
}

impl Caret {
    /// `ask` is given the caret's offset in bytes.
    fn answer(
        self,
        environment: &dyn Environment,
        ask: impl FnOnce(Analysis, u32, &Offsets) -> Answer,
    ) -> Answer {
        let model = self.subject.into_model(environment)?;
        let (compiled, offsets) = (model.compile(), Offsets::new(&model.source.text));
        ask(Analysis { model: &model, compiled: &compiled }, offsets.byte(self.offset), &offsets)
    }
}

pub(crate) fn complete(caret: Caret, environment: &dyn Environment) -> Answer {
    caret.answer(environment, |analysis, at, _| {
        let words = analysis.completions(at).into_iter();
        Ok(words.map(|it| json!({ "label": it.word, "detail": it.detail })).collect())
    })
}

pub(crate) fn hover(caret: Caret, environment: &dyn Environment) -> Answer {
    caret.answer(environment, |analysis, at, offsets| {
        environment.limited(Some(Hover::TIME), &mut |budget| {
            let hover = analysis.hover(at, budget);
            Ok(hover
                .map_or(Value::Null, |it| json!({ "span": offsets.of(&it.span), "text": it.text })))
        })
    })
}

/// A definition in an included file is shown at its `include`.
pub(crate) fn definition(caret: Caret, environment: &dyn Environment) -> Answer {
    caret.answer(environment, |analysis, at, offsets| {
        let span = analysis.definition(at);
        let span = span.ok_or_else(|| Refusal::new("nothing at the caret has a definition"))?;
        Ok(json!(offsets.of(&analysis.model.source.anchor(&span))))
    })
}

pub(crate) fn rename(Rename { caret, name }: Rename, environment: &dyn Environment) -> Answer {
    caret.answer(environment, |analysis, at, offsets| {
        Ok(edits_to_json(&analysis.rename(at, &name).map_err(Refusal::new)?, offsets))
    })
}

pub(crate) fn format(caret: Caret, environment: &dyn Environment) -> Answer {
    let text = caret.subject.into_model(environment)?.formatted();
    Ok(text.map_err(|_| Refusal::new("a text with a syntax error cannot be formatted"))?.into())
}
