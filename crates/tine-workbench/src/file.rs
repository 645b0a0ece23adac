//! A model on disk, which the page follows and saves.

use std::char::REPLACEMENT_CHARACTER;
use std::collections::VecDeque;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tine_core::{Model, text};
use tine_files::write_atomically;
use tine_requests::{Answer, MAX_MODEL_BYTES, Refusal, encoding};

use crate::imports::AllowedImports;

/// The file may change several times while the page is in conflict with it.
const MAX_VERSIONS: usize = 16;

pub(crate) struct ModelFile {
    path: PathBuf,
    pub imports: AllowedImports,
    /// Held from reading the file until it is replaced, since another tab may save at the same
    /// time.
    writing: Mutex<()>,
    /// The latest first. The page's text lacks their encoding, and any bytes that are not UTF-8.
    seen: Mutex<VecDeque<Snapshot>>,
}

/// The file at one moment. One that does not exist is empty, and has no version.
#[derive(Clone)]
struct Snapshot {
    bytes: Vec<u8>,
    version: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Follow {
    version: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Save {
    text: String,
    /// The version of the file from which the text was edited.
    version: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Resolve {
    text: String,
    /// The version of the file from which the text was edited.
    version: Option<String>,
    keep: Side,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Side {
    Page,
    Disk,
}

impl ModelFile {
    /// `served` is the real path of the folder that it was found in, if the user named a folder.
    pub fn open(path: &Path, served: Option<&Path>) -> io::Result<ModelFile> {
        let path = std::path::absolute(path)?;
        fs::read_dir(folder(&path))?;
        let first = Snapshot::of(&path, served)?;
        // Anyone may have put a model in a folder, so only a file that the user named is trusted.
        let named = match served {
            Some(_) => Vec::new(),
            None => {
                let model = Model::new("", first.text());
                tine_files::importing_from(folder(&path).to_owned(), model).imported_files()
            }
        };
        let imports = AllowedImports {
            folder: folder(&path).to_owned(),
            served: served.map(Path::to_owned),
            named,
        };
        let file = ModelFile { path, imports, writing: Mutex::new(()), seen: Mutex::default() };
        file.remember(first);
        Ok(file)
    }

    pub fn name(&self) -> String {
        file_name(&self.path)
    }

    /// The file, or null if it is still the version that the page has.
    pub fn follow(&self, Follow { version }: Follow) -> Answer {
        let now = self.read()?;
        Ok(if now.version == version { Value::Null } else { now.to_json() })
    }

    /// Saves the text, unless the file has a version that the page has not seen.
    pub fn save(&self, Save { text, version }: Save) -> Answer {
        let _writing = self.writing.lock();
        let now = self.read()?;
        if now.version.is_some() && now.version != version {
            return Ok(json!({ "saved": false, "file": now.to_json() }));
        }
        let file = self.replace(self.encode(&text, &now.version)?)?;
        Ok(json!({ "saved": true, "file": file.to_json() }))
    }

    /// Ends a conflict. The side that gives way is first written to a new file beside the model.
    pub fn resolve(&self, Resolve { text, version, keep }: Resolve) -> Answer {
        let _writing = self.writing.lock();
        let now = self.read()?;
        let (aside, file) = match keep {
            Side::Page => {
                // Only the version that the text came from has the bytes that U+FFFD stands for.
                let like =
                    if text.contains(REPLACEMENT_CHARACTER) { &version } else { &now.version };
                let bytes = self.encode(&text, like)?;
                (self.set_aside(&now.bytes)?, self.replace(bytes)?)
            }
            Side::Disk => {
                let bytes = self.encode(&text, &version).unwrap_or_else(|_| text.into_bytes());
                (self.set_aside(&bytes)?, now)
            }
        };
        Ok(json!({ "aside": aside, "file": file.to_json() }))
    }

    /// Every write begins with this, and so with its check for links.
    fn read(&self) -> Result<Snapshot, Refusal> {
        Snapshot::of(&self.path, self.imports.served.as_deref())
            .map(|now| self.remember(now))
            .map_err(|error| self.cannot("read", error))
    }

    fn remember(&self, now: Snapshot) -> Snapshot {
        if now.version.is_some() {
            let mut seen = self.seen.lock();
            seen.retain(|it| it.version != now.version);
            seen.push_front(now.clone());
            seen.truncate(MAX_VERSIONS);
        }
        now
    }

    /// In the encoding, and with the line ending, of that version, or else of the last one seen.
    fn encode(&self, text: &str, version: &Option<String>) -> Result<Vec<u8>, Refusal> {
        let seen = self.seen.lock();
        let original = match seen.iter().find(|it| it.version == *version).or(seen.front()) {
            Some(original) => &original.bytes[..],
            None if text.contains(REPLACEMENT_CHARACTER) => {
                return Err(self.cannot("save", "each \u{fffd} stands for a byte that is lost"));
            }
            None => &[],
        };
        let bytes = encoding::encode(text, original).map_err(|why| self.cannot("save", why))?;
        match bytes.len() > MAX_MODEL_BYTES {
            true => Err(Refusal::too_large("the model", MAX_MODEL_BYTES)),
            false => Ok(bytes),
        }
    }

    fn replace(&self, bytes: Vec<u8>) -> Result<Snapshot, Refusal> {
        write_atomically(&self.path, &bytes).map_err(|error| self.cannot("save", error))?;
        Ok(self.remember(Snapshot::new(bytes)))
    }

    /// Returns the new file's name, such as `table.conflict-x7Qa.lts`.
    fn set_aside(&self, bytes: &[u8]) -> Result<String, Refusal> {
        let write = || -> io::Result<String> {
            let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
            let mut copy = (tempfile::Builder::new().prefix(&format!("{stem}.conflict-")))
                .rand_bytes(4)
                .suffix(".lts")
                .tempfile_in(folder(&self.path))?;
            copy.write_all(bytes)?;
            copy.as_file().sync_all()?;
            Ok(file_name(&copy.keep()?.1))
        };
        write().map_err(|error| self.cannot("keep a copy of", error))
    }

    fn cannot(&self, verb: &str, why: impl std::fmt::Display) -> Refusal {
        Refusal::new(format!("cannot {verb} {}: {why}", self.name()))
    }
}

impl Snapshot {
    fn new(bytes: Vec<u8>) -> Snapshot {
        let mut hasher = DefaultHasher::new();
        hasher.write(&bytes);
        Snapshot { bytes, version: Some(format!("{:x}", hasher.finish())) }
    }

    fn of(path: &Path, served: Option<&Path>) -> io::Result<Snapshot> {
        // A served folder's path is real, so a link anywhere in this one came later.
        if served.is_some() && path.ancestors().any(Path::is_symlink) {
            return Err(io::Error::other("a symbolic link has taken its place, or its folder's"));
        }
        let mut bytes = Vec::new();
        match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Ok(Snapshot { bytes, version: None })
            }
            Err(error) => Err(error),
            Ok(found) if !found.is_file() => Err(io::Error::other("it is not an ordinary file")),
            Ok(_) => {
                let most = MAX_MODEL_BYTES as u64;
                match File::open(path)?.take(most + 1).read_to_end(&mut bytes)? as u64 > most {
                    true => Err(text::too_large(most)),
                    false => Ok(Snapshot::new(bytes)),
                }
            }
        }
    }

    fn text(&self) -> String {
        encoding::decode(&self.bytes)
    }

    fn to_json(&self) -> Value {
        let text = self.text();
        let original = (self.bytes != text.as_bytes()).then(|| encoding::to_base64(&self.bytes));
        json!({ "text": text, "version": self.version, "original": original })
    }
}

fn folder(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
