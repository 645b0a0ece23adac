//! The analysis that the editor gets after each key: colours, folds, errors, targets and constants.

use serde::Deserialize;
use serde_json::{Value, json};
use tine_compile::{Definition, DefinitionKind};
use tine_ide::Analysis;
use tine_lts::Budget;
use tine_syntax::{Kind, Spanned};

use crate::environment::Environment;
use crate::problems::{is_fault_of_overrides, problems};
use crate::refusal::Answer;
use crate::subject::{Offsets, Subject};

#[derive(Deserialize)]
pub(crate) struct Analyse {
    subject: Subject,
}

pub(crate) fn analyse(Analyse { subject }: Analyse, environment: &dyn Environment) -> Answer {
    let model = subject.into_model(environment)?;
    let (compiled, offsets) = (model.compile(), Offsets::new(&model.source.text));
    let tokens = compiled.syntax().root().descendants_with_tokens().filter_map(|element| {
        let [from, to] = offsets.of(&element.span());
        Some(json!([from, to, colour(element.as_token()?.kind())?]))
    });
    let faults = compiled.diagnostics().iter().chain(compiled.latent_errors());

    let parameters = |it: &Definition| json!({ "name": it.name, "parameters": it.parameters });
    let (composites, processes): (Vec<_>, Vec<_>) =
        compiled.targets().partition(|it| it.kind == DefinitionKind::Composite);
    let constants = compiled.definitions().iter().filter(|it| it.kind == DefinitionKind::Constant);
    let constants = constants.map(|it| json!([it.name, compiled.value(it).unwrap_or_default()]));
    let default = match (&composites[..], &processes[..]) {
        ([], [only]) => Some(only.name.clone()),
        _ => compiled.select(&[]).ok().and_then(|mut chosen| chosen.targets.pop()),
    };
    let is_valid = !compiled.diagnostics().iter().any(|fault| fault.is_error());
    let folds = Analysis { model: &model, compiled: &compiled }.folds();
    Ok(json!({
        "tokens": tokens.collect::<Value>(),
        "problems": problems(&model, &model.locate(faults)),
        "folds": folds.iter().map(|span| json!(offsets.of(span))).collect::<Value>(),
        "valid": is_valid,
        "blames_constants": !is_valid && is_fault_of_overrides(&model, None, Budget::UNLIMITED),
        "composites": composites.into_iter().map(parameters).collect::<Value>(),
        "processes": processes.into_iter().map(parameters).collect::<Value>(),
        "target": default,
        "constants": constants.collect::<Value>(),
    }))
}

/// A class of `editor.css`.
fn colour(kind: Kind) -> Option<&'static str> {
    use Kind::*;
    Some(match kind {
        Space | Stray | Lower | Dot | Comma => return None,
        Upper => "name",
        Integer | Decimal => "number",
        String => "string",
        OpenRound | CloseRound | OpenSquare | CloseSquare | OpenCurly | CloseCurly => "bracket",
        _ if kind.is_comment() => "comment",
        _ if kind.is_keyword() || kind == ContextualWord => "keyword",
        _ => "operator",
    })
}
