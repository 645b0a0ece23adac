//! What a model may import when its text comes from a web page: the `.aut` files within its
//! folder, the models within a folder that is served, and whatever a file served alone named.

use std::path::{Component, Path, PathBuf};

#[derive(Clone)]
pub(crate) struct AllowedImports {
    pub folder: PathBuf,
    /// The real path of the folder that is served, unless only the file is.
    pub served: Option<PathBuf>,
    /// Empty if a folder is served.
    pub named: Vec<String>,
}

impl AllowedImports {
    pub fn read(&self, file: &str) -> Result<String, String> {
        if !self.admits(file) {
            let allowed = match self.served {
                Some(_) => "models and `.aut` files within the folder that it was started on",
                None => {
                    "`.aut` files within the model's folder, and files that the model named \
                    when it was opened"
                }
            };
            return Err(format!("the workbench reads only {allowed}"));
        }
        tine_files::read_import(&self.folder.join(file)).map_err(|error| error.to_string())
    }

    fn admits(&self, file: &str) -> bool {
        let path = self.folder.join(file);
        let has_kind =
            |path: &Path| has_extension(path, "aut") || self.served.is_some() && is_model(path);
        let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        // A symbolic link may lead out. A file that is not there fails when it is read.
        let root = || self.served.clone().map_or_else(|| self.folder.canonicalize(), Ok);
        let stays_within = || match (path.canonicalize(), root()) {
            (Ok(real), Ok(root)) => real.starts_with(root) && has_kind(&real),
            _ => Path::new(file).components().all(descends),
        };
        self.named.iter().any(|named| self.folder.join(named) == path)
            || has_kind(&path) && stays_within()
    }
}

pub(crate) fn is_model(path: &Path) -> bool {
    has_extension(path, "lts") || has_extension(path, "fsp")
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}
