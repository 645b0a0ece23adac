//! Reading a model and what it imports.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tine_core::Model;
use tine_core::text::{read_model, read_text, too_large};

/// The largest `.aut` file that is imported.
const MAX_IMPORT_BYTES: u64 = 2 << 30;

/// A path as reports give it. Bytes that are not UTF-8 are escaped, so that two names stay apart.
pub fn name_of(path: &Path) -> String {
    let chunks = path.as_os_str().as_encoded_bytes().utf8_chunks();
    chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}

/// Reads a model, whose imports are relative to its folder.
pub fn open_model(path: &Path) -> io::Result<Model> {
    let model = Model::new(name_of(path), read_model(File::open(path)?)?);
    Ok(importing_from(path.parent().unwrap_or(path).to_owned(), model))
}

pub fn importing_from(folder: PathBuf, model: Model) -> Model {
    model.importing(move |file| read_import(&folder.join(file)).map_err(|error| error.to_string()))
}

pub fn read_import(path: &Path) -> io::Result<String> {
    // A device or a pipe could keep the reader waiting for ever.
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not an ordinary file"));
    }
    if metadata.len() > MAX_IMPORT_BYTES {
        return Err(too_large(MAX_IMPORT_BYTES));
    }
    read_text(File::open(path)?, MAX_IMPORT_BYTES)
}
