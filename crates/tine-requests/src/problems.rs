//! Errors and warnings, as the editor shows them.

use serde_json::{Value, json};
use tine_compile::Failure;
use tine_core::Model;
use tine_lts::Budget;
use tine_report::Diagnostic;
use tine_syntax::Edit;

use crate::subject::Offsets;
use crate::wording::for_page;

/// The diagnostics as JSON, each with its position in the editor if it has one.
pub(crate) fn problems(model: &Model, diagnostics: &[Diagnostic]) -> Value {
    let offsets = Offsets::new(&model.source.text);
    let problem = |diagnostic: &Diagnostic| {
        let (source, fault) = diagnostic.excerpt.as_ref().map(|(it, fault)| (it, fault)).unzip();
        // The editor has only the model's own text.
        let included = model.source.included();
        if let Some(file) =
            included.iter().find(|it| source.is_some_and(|of| of.name == it.source.name))
        {
            let facts = &diagnostic.facts;
            return json!({
                "severity": facts.severity,
                "message": format!("{}:{}: {}", file.path, facts.line.unwrap_or(1), facts.message),
                "help": facts.help.as_deref().map(for_page),
                "line": model.source.lines.line(file.anchor.start),
                "span": offsets.of(&file.anchor),
                "repair": null,
            });
        }
        let repair = fault.and_then(|fault| fault.repair.as_ref());
        let repair = repair
            .map(|it| json!({ "title": it.title, "edits": edits_to_json(&it.edits, &offsets) }));
        json!({
            "severity": diagnostic.facts.severity,
            "message": diagnostic.facts.message,
            "help": diagnostic.facts.help.as_deref().map(for_page),
            "line": diagnostic.facts.line,
            "span": fault.map(|fault| offsets.of(&fault.primary.span)),
            "repair": repair,
        })
    };
    diagnostics.iter().map(problem).collect()
}

pub(crate) fn edits_to_json(edits: &[Edit], offsets: &Offsets) -> Value {
    edits.iter().map(|it| json!({ "span": offsets.of(&it.span), "text": it.text })).collect()
}

/// Whether a model that has errors would have none with its own constants.
pub(crate) fn is_fault_of_overrides(model: &Model, target: Option<&str>, budget: Budget) -> bool {
    let is_sound = || {
        let compiled = model.clone().with_overrides(Vec::new()).compile_within(budget);
        let built = compiled.validate().and_then(|()| match target {
            Some(name) => compiled.target(name, budget).map(drop),
            None => Ok(()),
        });
        !matches!(built, Err(Failure::Model(_)))
    };
    !model.overrides.is_empty() && is_sound()
}
