//! Which files are submissions, and what each of them may include.

use std::io;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use tine_core::Model;
use tine_report::Diagnostic;

use crate::checking::subjects;

pub(super) struct Submission {
    pub path: PathBuf,
    /// No other student's work lies in its folder, so it may include what does.
    pub has_own_folder: bool,
}

/// The files named, and those in the folders named that are not `private`.
pub(super) fn find(
    arguments: &[PathBuf],
    private: &[PathBuf],
) -> Vec<Result<Submission, Box<Diagnostic>>> {
    let mut files = Vec::new();
    for argument in arguments {
        let is_submission = |path: &PathBuf| {
            path == argument
                || path.is_symlink()
                || !path.canonicalize().is_ok_and(|real| private.contains(&real))
        };
        let found = subjects::files(std::slice::from_ref(argument)).into_iter();
        let found = found.filter(|file| file.as_ref().map_or(true, is_submission));
        files.extend(found.map(|file| file.map(|path| (argument, path))));
    }
    let folders: Vec<_> = files.iter().flatten().map(|(_, path)| real_folder(path).ok()).collect();
    let submission = |(argument, path): (&PathBuf, PathBuf)| {
        if path.is_symlink() {
            let message = "it is a link, which could lead to somebody else's work";
            return Err(Box::new(Diagnostic::usage(Some(&tine_files::name_of(&path)), message)));
        }
        let is_in_subfolder = path.strip_prefix(argument).is_ok_and(|it| it.iter().count() > 1);
        let is_alone = |own: PathBuf| {
            folders.iter().flatten().filter(|other| other.starts_with(&own)).nth(1).is_none()
        };
        let has_own_folder = is_in_subfolder || real_folder(&path).is_ok_and(is_alone);
        Ok(Submission { path, has_own_folder })
    };
    files.into_iter().map(|file| file.and_then(submission)).collect()
}

/// What lies in the folders named and holds no submission, such as a student's `table.txt`.
pub(super) fn passed_over(arguments: &[PathBuf]) -> Vec<PathBuf> {
    let entries = arguments.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    let shown = entries.filter(|it| !it.file_name().as_encoded_bytes().starts_with(b"."));
    let has_model = |path: &PathBuf| match path.is_dir() {
        true => subjects::files(std::slice::from_ref(path)).iter().any(Result::is_ok),
        false => subjects::is_model(path),
    };
    shown.map(|entry| entry.path()).filter(|path| !has_model(path)).sorted().collect()
}

fn real_folder(file: &Path) -> io::Result<PathBuf> {
    let folder = file.parent().filter(|it| !it.as_os_str().is_empty());
    folder.unwrap_or(Path::new(".")).canonicalize()
}

impl Submission {
    /// Reads it, so that it can import only from its own folder, and nothing that is `private`.
    pub fn open(&self, private: Vec<PathBuf>) -> io::Result<Model> {
        let model = tine_files::open_model(&self.path)?;
        let (folder, has_own_folder) = (real_folder(&self.path)?, self.has_own_folder);
        Ok(model.importing(move |file| {
            const OUTSIDE: &str = "a submission may read only files in its own folder";
            if !has_own_folder {
                return Err(format!("{OUTSIDE}, and this one shares its folder with others"));
            }
            // Refused unseen, so that the message does not tell which files exist.
            let stays_below = |it| matches!(it, Component::Normal(_) | Component::CurDir);
            if !Path::new(file).components().all(stays_below) {
                return Err(OUTSIDE.to_owned());
            }
            let real = folder.join(file).canonicalize().map_err(|error| error.to_string())?;
            if !real.starts_with(&folder) {
                return Err(OUTSIDE.to_owned());
            }
            if private.contains(&real) {
                return Err("it belongs to the rubric or the reference".to_owned());
            }
            tine_files::read_import(&real).map_err(|error| error.to_string())
        }))
    }
}
