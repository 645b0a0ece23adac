//! From the arguments to the models to check: folders, and ranges of sizes.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use tine_core::Model;
use tine_report::Diagnostic;
use walkdir::WalkDir;

use crate::input::{Defines, Rejected};

/// The most combinations of values that one command sweeps.
const MAX_SIZES: usize = 10_000;

/// The values that one model takes from the ranges and lists of `-D`. Empty if there is none.
pub(super) type Size = Vec<(String, String)>;

pub(super) fn is_sweep(value: &str) -> bool {
    !value.starts_with('{') && (value.contains("..") || value.contains(','))
}

/// Every combination of the values of each `-D NAME=LOW..HIGH` and `-D NAME=ONE,OTHER`.
pub(super) fn sizes(defines: &Defines) -> Result<Vec<Size>, String> {
    let mut sweeps = Vec::new();
    let latest = defines.defines.iter().rev().unique_by(|(name, _)| name);
    for (name, list) in latest.filter(|(_, value)| is_sweep(value)) {
        let mut values = Vec::new();
        for item in list.split(',').map(str::trim) {
            let Some((low, high)) = item.split_once("..") else {
                values.push(item.to_owned());
                continue;
            };
            match (low.trim().parse::<i32>(), high.trim().parse::<i32>()) {
                (Ok(low), Ok(high)) if low <= high => {
                    values.extend((low..=high).take(MAX_SIZES + 1).map(|it| it.to_string()));
                }
                _ => {
                    return Err(format!(
                        "`{name}={item}` is no range: write the least and the greatest integer, as in {name}=2..8"
                    ));
                }
            }
        }
        sweeps.insert(0, values.into_iter().unique().map(|it| (name.clone(), it)).collect_vec());
    }
    let sizes: Vec<_> = sweeps.into_iter().multi_cartesian_product().take(MAX_SIZES + 1).collect();
    if sizes.len() > MAX_SIZES {
        return Err(format!("a sweep has at most {MAX_SIZES} sizes"));
    }
    Ok(sizes)
}

/// The files named, and the `.lts` and `.fsp` files anywhere in the folders named.
pub(crate) fn files(arguments: &[PathBuf]) -> Vec<Result<PathBuf, Box<Diagnostic>>> {
    let mut files = Vec::new();
    for argument in arguments {
        if !argument.is_dir() {
            files.push(Ok(argument.clone()));
            continue;
        }
        let fault = |path: &Path, message| {
            Box::new(Diagnostic::usage(Some(&tine_files::name_of(path)), message))
        };
        // Archives made on a Mac have a hidden companion, `._name`, for every file.
        let is_shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let before = files.len();
        for entry in WalkDir::new(argument).sort_by_file_name().into_iter().filter_entry(is_shown) {
            match entry {
                Ok(entry) if is_model(entry.path()) => files.push(Ok(entry.into_path())),
                Ok(_) => {}
                Err(error) => files.push(Err(fault(
                    error.path().unwrap_or(argument),
                    format!("cannot read it: {error}"),
                ))),
            }
        }
        if files.len() == before {
            files.push(Err(fault(argument, "this folder has no .lts or .fsp file".to_owned())));
        }
    }
    files
}

pub(super) fn is_model(path: &Path) -> bool {
    let has =
        |wanted| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted));
    (has("lts") || has("fsp")) && path.is_file()
}

/// Reads a file, with the values of `-D` that are not swept.
pub(super) fn open(
    file: Result<PathBuf, Box<Diagnostic>>,
    defines: &Defines,
) -> Result<Model, Rejected> {
    let mut model = defines.open(&file.map_err(|fault| Rejected(vec![*fault]))?)?;
    model.overrides.retain(|(_, value)| !is_sweep(value));
    Ok(model)
}

pub(super) fn at_size(model: &Model, size: &Size) -> Model {
    model.clone().with_overrides([&model.overrides[..], size].concat())
}
