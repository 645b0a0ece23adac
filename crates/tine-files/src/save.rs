//! Replaces a user's file atomically.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// As on Linux.
const MAX_LINKS: usize = 40;

/// A reader sees the old bytes or the new. A symbolic link stays one, and permissions are kept.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace(path, |file| file.write_all(bytes))
}

/// The same for text that may be too large to hold.
pub fn write_result(path: &Path, text: impl Display) -> io::Result<()> {
    replace(path, |file| stream(file, text))
}

pub fn stream(to: impl Write, text: impl Display) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, to);
    write!(out, "{text}")?;
    out.flush()
}

fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    // A pipe or a device is written to, and must never be replaced.
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return write(&mut File::create(path)?);
    }
    let path = final_target(path)?;
    let permissions = fs::metadata(&path).ok().map(|old| old.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::other("it is read-only"));
    }
    let folder = path.parent().unwrap_or(&path);
    // Created with the usual permissions, since only its owner could read a default temporary file.
    let mut new = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    if let Some(permissions) = permissions {
        new.as_file().set_permissions(permissions)?;
    }
    write(new.as_file_mut())?;
    new.as_file().sync_all()?;
    new.persist(&path)?;
    Ok(())
}

/// Where symbolic links lead, even if no file is there yet.
fn final_target(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(target) => path = path.with_file_name("").join(target),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("its symbolic links go round in a circle"))
}
