//! The model in the editor, which the page sends with each question about it.

use std::collections::BTreeMap;

use serde::Deserialize;
use tine_core::Model;

use crate::environment::Environment;
use crate::refusal::Refusal;

/// The whole text is sent and analysed after each key.
pub const MAX_MODEL_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
pub(crate) struct Subject {
    name: String,
    text: String,
    #[serde(default)]
    constants: BTreeMap<String, String>,
    /// For a model that is not served, the other files in the page, which it may import.
    files: Option<BTreeMap<String, String>>,
}

impl Subject {
    pub fn into_model(self, environment: &dyn Environment) -> Result<Model, Refusal> {
        if self.text.len() > MAX_MODEL_BYTES {
            return Err(Refusal::too_large("the model", MAX_MODEL_BYTES));
        }
        let model = Model::new(&self.name, self.text);
        let model = model.with_overrides(self.constants.into_iter().collect());
        Ok(match (self.files, environment.importer(&self.name)) {
            (None, Some(read)) => model.importing(read),
            (files, _) => model.importing(move |path| {
                // A browser does not say which folder a file came from.
                let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
                let text = files.as_ref().and_then(|files| files.get(name)).cloned();
                text.ok_or_else(|| "open that file in this page too".to_owned())
            }),
        })
    }
}

/// For each byte of a text and for its end, the offset as JavaScript counts it.
pub(crate) struct Offsets(Vec<u32>);

impl Offsets {
    pub fn new(text: &str) -> Offsets {
        let (mut offsets, mut units) = (Vec::with_capacity(text.len() + 1), 0);
        for character in text.chars() {
            offsets.extend(std::iter::repeat_n(units, character.len_utf8()));
            units += character.len_utf16() as u32;
        }
        offsets.push(units);
        Offsets(offsets)
    }

    pub fn of(&self, span: &tine_syntax::Span) -> [u32; 2] {
        [span.start, span.end].map(|byte| self.0[(byte as usize).min(self.0.len() - 1)])
    }

    pub fn byte(&self, offset: u32) -> u32 {
        self.0.partition_point(|&units| units < offset).min(self.0.len() - 1) as u32
    }
}
