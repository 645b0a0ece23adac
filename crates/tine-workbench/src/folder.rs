//! The models on disk that the page may read and save: one file, or those within one folder.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::Mutex;
use tine_requests::Refusal;
use walkdir::{DirEntry, WalkDir};

use crate::file::ModelFile;
use crate::imports::is_model;

/// These keep the start quick in a folder as large as a user's home.
const MAX_DEPTH: usize = 4;
const MAX_ENTRIES: usize = 20_000;

#[derive(Default)]
pub(crate) struct Served {
    /// Its real path. `None` if only one file is served, or none.
    folder: Option<PathBuf>,
    /// By the names that the page has for them. A file stays here even if it is deleted.
    opened: Mutex<HashMap<String, Arc<ModelFile>>>,
    /// It differs between paths, so that the page never takes one folder's drafts for another's.
    pub identity: String,
}

impl Served {
    /// A file need not exist yet.
    pub fn new(path: &Path) -> io::Result<Served> {
        let (path, mut hasher) = (std::path::absolute(path)?, DefaultHasher::new());
        path.hash(&mut hasher);
        let mut served = Served { identity: format!("{:x}", hasher.finish()), ..Served::default() };
        if path.is_dir() {
            std::fs::read_dir(&path)?;
            served.folder = Some(path.canonicalize()?);
        } else {
            let file = ModelFile::open(&path, None)?;
            served.opened.get_mut().insert(file.name(), Arc::new(file));
        }
        Ok(served)
    }

    /// Each is a path from the folder, with `/` between its parts.
    pub fn names(&self) -> Vec<String> {
        let Some(folder) = &self.folder else {
            return self.opened.lock().keys().cloned().collect();
        };
        let is_shown =
            |it: &DirEntry| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".");
        let entries = WalkDir::new(folder).max_depth(MAX_DEPTH).into_iter().filter_entry(is_shown);
        // A symbolic link may lead out of the folder, so it is left out.
        let files = entries.flatten().take(MAX_ENTRIES).filter(|it| it.file_type().is_file());
        let name = |it: DirEntry| {
            let parts = it.path().strip_prefix(folder).ok()?.iter().map(|part| part.to_str());
            Some(parts.collect::<Option<Vec<_>>>()?.join("/"))
        };
        files.filter(|it| is_model(it.path())).filter_map(name).sorted().collect()
    }

    pub fn file(&self, name: &str) -> Result<Arc<ModelFile>, Refusal> {
        if let Some(file) = self.opened(name) {
            return Ok(file);
        }
        let folder = self.folder.as_deref().filter(|_| self.names().iter().any(|it| it == name));
        let folder =
            folder.ok_or_else(|| Refusal::new(format!("tine ui does not serve {name}")))?;
        let file = ModelFile::open(&folder.join(name), Some(folder))
            .map_err(|error| Refusal::new(format!("cannot open {name}: {error}")))?;
        Ok(self.opened.lock().entry(name.to_owned()).or_insert(Arc::new(file)).clone())
    }

    pub fn opened(&self, name: &str) -> Option<Arc<ModelFile>> {
        self.opened.lock().get(name).cloned()
    }
}
