//! The `--graph FILE` of `demo dine` and `lock`.

use std::path::Path;

use anyhow::Context;
use tine_runtime::allocate::Graph;

pub(super) fn read(path: &Path) -> anyhow::Result<Graph> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    encoding_rs::UTF_8.decode(&bytes).0.parse().with_context(|| path.display().to_string())
}
