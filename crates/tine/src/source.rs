//! Reading text, and where a model's text came from.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use tine_syntax::{LineIndex, Position};

/// The largest model that is read.
pub(crate) const MOST_MODEL_BYTES: u64 = 64 << 20;
/// The largest `.aut` file that is imported.
const MOST_IMPORT_BYTES: u64 = 2 << 30;

#[derive(Debug)]
pub(crate) struct Source {
    /// As the user gave it.
    pub name: String,
    pub text: String,
    pub lines: LineIndex,
}

impl Source {
    pub fn new(name: String, text: String) -> Source {
        Source { name, lines: LineIndex::new(&text), text }
    }

    pub fn position(&self, offset: u32) -> Position {
        self.lines.position(&self.text, offset)
    }
}

/// What a model may import when its text comes from a web page: the `.aut` files within its folder,
/// and whatever the user's own file `named`.
#[derive(Debug)]
pub(crate) struct Fence {
    pub named: Vec<PathBuf>,
}

impl Fence {
    pub fn admits(&self, folder: &Path, file: &str) -> bool {
        let is_aut =
            |path: &Path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("aut"));
        let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        // A symbolic link may lead out. A file that is not there fails when it is read.
        let stays_within = || match (folder.join(file).canonicalize(), folder.canonicalize()) {
            (Ok(real), Ok(folder)) => real.starts_with(folder) && is_aut(&real),
            _ => true,
        };
        self.named.contains(&folder.join(file))
            || is_aut(Path::new(file))
                && Path::new(file).components().all(descends)
                && stays_within()
    }
}

pub(crate) fn read_model(from: impl Read) -> io::Result<String> {
    read_text(from, MOST_MODEL_BYTES)
}

pub(crate) fn read_import(path: &Path) -> io::Result<String> {
    // A device or a pipe could keep the reader waiting for ever.
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not an ordinary file"));
    }
    if metadata.len() > MOST_IMPORT_BYTES {
        return Err(too_large(MOST_IMPORT_BYTES));
    }
    read_text(std::fs::File::open(path)?, MOST_IMPORT_BYTES)
}

/// A byte-order mark is obeyed. Bytes that are not UTF-8 are replaced, which suits a comment.
fn read_text(from: impl Read, most: u64) -> io::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read_bytes(from, most)?).0.into_owned())
}

/// The same for a stream, except that bytes which are not UTF-8 are kept: they may name a file.
pub(crate) fn decoding<'a>(mut from: impl BufRead + 'a) -> io::Result<Box<dyn BufRead + 'a>> {
    // The decoder waits for three bytes, so it would hold back a first line such as "1\n".
    Ok(match from.fill_buf()?.first() {
        None => Box::new(io::empty()),
        Some(first) if first.is_ascii() => Box::new(from),
        Some(_) => {
            let mut decoder = DecodeReaderBytesBuilder::new();
            Box::new(BufReader::new(decoder.utf8_passthru(true).strip_bom(true).build(from)))
        }
    })
}

pub(crate) fn read_bytes(from: impl Read, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if from.take(most + 1).read_to_end(&mut bytes)? as u64 > most {
        return Err(too_large(most));
    }
    Ok(bytes)
}

pub(crate) fn too_large(most: u64) -> io::Error {
    let message = format!("it is larger than the limit of {} MiB", most >> 20);
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}
