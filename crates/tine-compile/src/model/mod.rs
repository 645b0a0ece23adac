//! A file that has been read, and what can be asked of it.

mod alone;
mod assert;
mod select;
mod system;
mod target;

use std::sync::Arc;

use itertools::Itertools;
use tine_logic::{FairActions, Fairness, Fluent, Progress};
use tine_lts::{Budget, Label};
use tine_syntax::{Diagnostic, Fragment, Node, Parse};

use self::select::DEFAULT;
use crate::compiler::Compiler;
use crate::declare;
use crate::declare::Program;
use crate::definition::{Definition, DefinitionKind, Link, Menu};
use crate::failure::{Failure, Fault, arrange};
use crate::files::{Files, Import, IncludedFile};
use crate::program::Frame;
use crate::spelling::RareWords;

pub use self::assert::{Assert, Resolution};
pub use self::select::Selection;
pub use self::system::Precision;
pub use self::target::Target;

#[derive(Debug)]
pub struct Model {
    pub(crate) files: Arc<Files>,
    pub(crate) program: Program,
    pub(crate) rare_words: Arc<RareWords>,
    diagnostics: Vec<Diagnostic>,
}

impl Model {
    /// Reads a file. Each override is a name and a value, as in `-D N=5`; a later one wins.
    /// `import` gives the text of a file that an `import` or an `include` names, by its path from
    /// the model's folder, or says why it cannot.
    pub fn new(text: &str, overrides: &[(String, String)], import: Import) -> Model {
        Model::within(text, overrides, import, Budget::UNLIMITED)
    }

    /// Likewise, under a budget. If that runs out, [`Self::validate`] fails with the limit.
    pub fn within(
        text: &str,
        overrides: &[(String, String)],
        import: Import,
        budget: Budget,
    ) -> Model {
        Model::of_files(
            Arc::new(Files::read(text, import, budget)),
            None,
            overrides,
            import,
            budget,
        )
    }

    /// The same text with other overrides. It is not parsed again.
    pub fn with_overrides(
        &self,
        overrides: &[(String, String)],
        import: Import,
        budget: Budget,
    ) -> Model {
        let rare_words = self.validate().is_ok().then(|| self.rare_words.clone());
        Model::of_files(self.files.clone(), rare_words, overrides, import, budget)
    }

    fn of_files(
        files: Arc<Files>,
        known_rare_words: Option<Arc<RareWords>>,
        overrides: &[(String, String)],
        import: Import,
        budget: Budget,
    ) -> Model {
        let program = declare::read(&files, overrides, import, budget);
        let mut diagnostics = files.failures.clone();
        // Without a file, each use of what it declares would be an error too.
        if diagnostics.is_empty() && program.limit.is_none() {
            diagnostics = files.diagnostics();
            diagnostics.extend(program.errors.iter().chain(&program.notes.warnings).cloned());
        }
        let mut rare_words = Arc::default();
        if !diagnostics.iter().any(Diagnostic::is_error) && program.limit.is_none() {
            rare_words = known_rare_words.unwrap_or_else(|| Arc::new(RareWords::of(&files.root())));
            diagnostics.extend(rare_words.unmatched());
        }
        Model { files, program, diagnostics: arrange(diagnostics), rare_words }
    }

    /// A file with no overrides, that can import nothing.
    pub fn of(text: &str) -> Model {
        Model::new(text, &[], &|_| Err("this model is not in a folder".to_owned()))
    }

    /// That of the model's own text.
    pub fn syntax(&self) -> &Parse {
        &self.files.model
    }

    /// A tree over the model's own text and the files that it includes.
    pub fn whole_syntax(&self) -> Node {
        self.files.root()
    }

    /// The model's own text in the standard layout, or its syntax errors.
    pub fn format(text: &str, import: Import) -> Result<String, Vec<Diagnostic>> {
        // Most files include none, and need not be parsed twice.
        let files = text.contains("include").then(|| Files::read(text, import, Budget::UNLIMITED));
        let included = files.as_ref().map(Files::included_names).unwrap_or_default();
        tine_syntax::format_including(text, &included).map_err(|errors| {
            let is_own = |it: &Diagnostic| (it.primary.span.start as usize) < text.len();
            let unread = files.into_iter().flat_map(|it| it.failures).filter(is_own).collect_vec();
            if unread.is_empty() { errors } else { unread }
        })
    }

    /// A span that starts past the end of the model's own text lies in one of these.
    pub fn included_files(&self) -> &[IncludedFile] {
        &self.files.included
    }

    /// The errors and warnings of the file as a whole, in the order of the text. A target or an
    /// assert may have more.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The errors that a target will have if it evaluates them, such as an unknown name.
    pub fn latent_errors(&self) -> &[Diagnostic] {
        &self.program.notes.latent
    }

    /// Fails, with all of [`Self::diagnostics`], if the file has an error; or if an override is
    /// bad. Nothing can be built from such a model.
    pub fn validate(&self) -> Result<(), Failure> {
        if self.diagnostics.iter().any(Diagnostic::is_error) {
            return Err(Failure::Model(self.diagnostics.clone()));
        }
        if let Some(limit) = &self.program.limit {
            return Err(Failure::Limit(limit.clone()));
        }
        match &self.program.overrides.misuse {
            Some(message) => Err(Failure::Usage(message.clone())),
            None => self.check_overrides(None),
        }
    }

    /// In the order of their spans, faulty ones included.
    pub fn definitions(&self) -> &[Definition] {
        &self.program.definitions
    }

    /// Each name that can be a target. A composite hides a process of its name.
    pub fn targets(&self) -> impl Iterator<Item = &Definition> {
        self.definitions().iter().filter(|definition| {
            let chosen =
                self.find_target(&definition.name).map(|id| &self.program.units[id.0].span);
            definition.kind.is_target() && chosen == Some(&definition.span)
        })
    }

    /// The one of [`Self::targets`] that has this name, found without a pass over them.
    pub fn target_definition(&self, name: &str) -> Option<&Definition> {
        let start = self.program.units[self.find_target(name)?.0].span.start;
        let all = self.definitions();
        all.get(all.binary_search_by_key(&start, |definition| definition.span.start).ok()?)
    }

    pub fn asserts(&self) -> impl Iterator<Item = &Definition> {
        self.definitions().iter().filter(|definition| definition.kind == DefinitionKind::Assert)
    }

    pub fn has_assert(&self, name: &str) -> bool {
        self.program.tables.asserts.contains_key(name)
    }

    /// The definitions that are marked `property`.
    pub fn properties(&self) -> impl ExactSizeIterator<Item = &Definition> {
        self.program.properties.iter().map(|&at| &self.program.definitions[at])
    }

    /// One for each index of each `progress`.
    pub fn progress(&self) -> &[Progress] {
        &self.program.progress
    }

    /// One for each index of each `fair`.
    pub fn fairness(&self) -> &[FairActions] {
        &self.program.fairness
    }

    /// Whether it has a `fair` or an `assume`, even one with no instance.
    pub fn declares_fairness(&self) -> bool {
        self.program.declares_fairness
    }

    /// The mode in which its liveness asserts are judged, unless another is asked for.
    pub fn default_fairness(&self) -> Fairness {
        if self.declares_fairness() { Fairness::None } else { Fairness::default() }
    }

    /// One for each index of each `fluent`.
    pub fn fluents(&self) -> impl ExactSizeIterator<Item = &Arc<Fluent>> {
        self.program.fluents.values()
    }

    pub fn menus(&self) -> &[Menu] {
        &self.program.menus
    }

    /// Every use of a name in the definitions that have no syntax error.
    pub fn links(&self) -> &[Link] {
        &self.program.notes.links
    }

    /// The value of a constant, range or set, as FSP's traces write it: `3`, `0..3`, `{a.1, b}`.
    pub fn value(&self, definition: &Definition) -> Option<String> {
        const SHOWN: usize = 50;
        let Program { tables, names, .. } = &self.program;
        let name = &definition.name;
        match definition.kind {
            DefinitionKind::Constant => Some(names.text(tables.constants.get(name)?.value?)),
            DefinitionKind::Range => {
                tables.ranges.get(name)?.value.map(|(low, high)| format!("{low}..{high}"))
            }
            DefinitionKind::Set => {
                let members = tables.sets.get(name)?.value.as_ref()?;
                let more = members.len().checked_sub(SHOWN).filter(|&more| more > 0);
                let shown = members.iter().take(SHOWN).map(|&member| names.text(member));
                Some(format!(
                    "{{{}}}",
                    shown.chain(more.map(|more| format!("and {more} more"))).join(", ")
                ))
            }
            _ => None,
        }
    }

    /// The distinct labels that `phil[1..3].sitdown`, `slot.1.put` or `{a, b}` stands for. The
    /// model's constants, ranges and sets may be used. An imported label need not be FSP, so look
    /// for the text in the alphabet first.
    pub fn labels(&self, text: &str) -> Result<Vec<Label>, Failure> {
        let mut compiler = Compiler::with_step_limit(&self.program);
        let pattern = self
            .typed(Fragment::Label, text, &mut compiler, |lowerer, node| lowerer.pattern(node))?;
        let labels = compiler.evaluator.labels(&pattern, &mut Frame::new());
        Ok(labels.map_err(|fault| misuse(text, fault))?.into_iter().unique().collect())
    }

    /// Whether `name` is `DEFAULT` in its special sense.
    pub(crate) fn is_default(&self, name: &str) -> bool {
        name == DEFAULT
            && self.program.tables.composites.is_empty()
            && self.find_target(name).is_none()
    }
}

/// A usage error for text that the user typed, which has no position in the model.
pub(crate) fn misuse(text: &str, fault: Fault) -> Failure {
    match fault {
        Fault::Error(error) | Fault::Fatal(error) => {
            Failure::Usage(format!("in `{text}`: {}", error.message))
        }
        Fault::Reported | Fault::Unassigned(_) => {
            Failure::Usage(format!("`{text}` uses a definition that has an error"))
        }
        Fault::Limit(limit) => Failure::Limit(*limit),
    }
}
