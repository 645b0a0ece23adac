//! The `--graph FILE` of `demo dine` and `lock`.

use std::path::Path;

use anyhow::Context;
use tine_runtime::allocate::Graph;

pub(super) fn read(path: &Path) -> anyhow::Result<Graph> {
    let text = std::fs::File::open(path).and_then(crate::source::read_model);
    text.with_context(|| format!("cannot read {}", path.display()))?
        .parse()
        .with_context(|| path.display().to_string())
}
