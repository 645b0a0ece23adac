//! The diagnostics of a document, and their repairs.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use gen_lsp_types as lsp;
use itertools::Itertools;
use parking_lot::MutexGuard;
use tine_compile::Failure;
use tine_host::Limits;
use tine_syntax::{Diagnostic, Severity};

use crate::document::{Revision, ShownDiagnostics};

/// The diagnostics of targets that compile within this time are in the first report after an edit,
/// so they do not flicker.
const FOREGROUND_TIME: Duration = Duration::from_millis(10);
const BACKGROUND_TIME: Duration = Duration::from_secs(5);
const MAX_MEMORY: u64 = 2 << 30;
const MAX_SHOWN: usize = 500;

impl Revision {
    pub fn shown_diagnostics(&self) -> MutexGuard<'_, ShownDiagnostics> {
        self.shown_diagnostics.lock()
    }

    /// Limits for background work, which the next edit cancels.
    pub fn background_limits(&self, time: Duration) -> Limits {
        Limits::new()
            .threads(1)
            .timeout(time)
            .max_memory(MAX_MEMORY)
            .cancel_on(self.is_outdated.clone())
    }

    pub fn diagnose(self: &Arc<Self>) {
        let (faults, is_complete) = self.find_faults(FOREGROUND_TIME);
        self.update_diagnostics(|shown_diagnostics| shown_diagnostics.faults = faults);
        if !is_complete {
            let revision = self.clone();
            std::thread::spawn(move || {
                let (faults, _) = revision.find_faults(BACKGROUND_TIME);
                if faults != revision.shown_diagnostics().faults {
                    revision
                        .update_diagnostics(|shown_diagnostics| shown_diagnostics.faults = faults);
                }
            });
        }
    }

    /// The diagnostics of the file, its asserts and its default targets; and whether there was time
    /// for all.
    fn find_faults(&self, time: Duration) -> (Vec<Diagnostic>, bool) {
        let watchdog = self.background_limits(time).start();
        let (model, budget) = (&self.compiled, watchdog.budget());
        let mut faults = model.diagnostics().to_vec();
        let mut is_complete = true;
        if model.validate().is_ok() {
            let targets = model.select(&[]).map(|selection| selection.targets).unwrap_or_default();
            let targets = targets
                .iter()
                .map(|name| Ok(budget.poll().map(|()| model.target(name, budget))??.warnings));
            let asserts =
                model.asserts().map(|it| model.assert(&it.name, budget).map(|_| Vec::new()));
            let assumptions =
                std::iter::once_with(|| model.assumptions(budget).map(|_| Vec::new()));
            for outcome in targets.chain(asserts).chain(assumptions) {
                match outcome {
                    Ok(more) | Err(Failure::Model(more)) => faults.extend(more),
                    Err(Failure::Usage(_)) => {}
                    Err(Failure::Limit(_)) => is_complete = false,
                }
                if !is_complete || budget.poll().is_err() {
                    is_complete = false;
                    break;
                }
            }
        }
        // An error in code that no target evaluates is only a warning.
        let latent = model.latent_errors().iter().take(MAX_SHOWN).cloned();
        faults.extend(latent.map(|fault| Diagnostic { severity: Severity::Warning, ..fault }));
        let distinct =
            faults.into_iter().unique_by(|fault| (fault.code, fault.primary.span.clone()));
        (distinct.take(MAX_SHOWN).collect(), is_complete)
    }

    /// Changes the diagnostics and publishes them, unless there is a newer revision.
    pub fn update_diagnostics(&self, change: impl FnOnce(&mut ShownDiagnostics)) {
        let mut shown_diagnostics = self.shown_diagnostics();
        change(&mut shown_diagnostics);
        if !self.is_outdated.load(Ordering::Relaxed) {
            let faults = shown_diagnostics.faults.iter().map(|fault| self.underline(fault));
            let all =
                faults.chain(shown_diagnostics.violations.values().flatten().cloned()).collect();
            self.outbox.publish(self.uri.clone(), self.version, all);
        }
    }

    fn underline(&self, fault: &Diagnostic) -> lsp::Diagnostic {
        let advice = fault.help.iter().chain(fault.repair.as_ref().map(|repair| &repair.title));
        let lines =
            [&fault.message, &fault.primary.text].into_iter().filter(|line| !line.is_empty());
        let mut message =
            lines.cloned().chain(advice.map(|advice| format!("help: {advice}"))).join("\n");
        if let (line, Some(file)) = self.model.source.line(fault.primary.span.start) {
            message = format!("{file}:{line}: {message}");
        }
        let related = fault.secondary.iter().map(|remark| lsp::DiagnosticRelatedInformation {
            location: self.location(&remark.span),
            message: remark.text.clone(),
        });
        lsp::Diagnostic {
            range: self.range(&fault.primary.span),
            severity: Some(match fault.severity {
                Severity::Error => lsp::DiagnosticSeverity::Error,
                Severity::Warning => lsp::DiagnosticSeverity::Warning,
            }),
            code: Some(lsp::Code::String(fault.code.0.to_owned())),
            source: Some("tine".to_owned()),
            message: message.into(),
            related_information: self.outbox.client.related_information.then(|| related.collect()),
            ..lsp::Diagnostic::default()
        }
    }

    pub fn repairs(&self, range: lsp::Range) -> Vec<lsp::CodeAction> {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        let action = |fault: &Diagnostic| {
            let span = &fault.primary.span;
            let repair =
                fault.repair.as_ref().filter(|_| span.start <= end && start <= span.end)?;
            let edits = repair.edits.iter().filter(|edit| self.analysis().is_own(&edit.span));
            let edits = edits.map(|edit| self.edit(&edit.span, edit.text.clone()));
            let changes = Some(HashMap::from([(self.uri.clone(), edits.collect())]));
            Some(lsp::CodeAction {
                title: format!("{}: {}", fault.message, repair.title),
                kind: Some(lsp::CodeActionKind::QuickFix),
                diagnostics: Some(vec![self.underline(fault)]),
                edit: Some(lsp::WorkspaceEdit { changes, ..lsp::WorkspaceEdit::default() }),
                ..lsp::CodeAction::default()
            })
        };
        self.shown_diagnostics().faults.iter().filter_map(action).collect()
    }
}
