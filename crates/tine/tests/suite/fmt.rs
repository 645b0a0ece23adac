//! `tine fmt`.

use std::fs;

use crate::program::tine;

const UNTIDY: &str = "P=(a->P). // é\n";
const TIDY: &str = "P = (a -> P). // é\n";

/// Formats a file of these bytes, and gives the exit code, the errors and the bytes afterwards.
fn format(flags: &[&str], bytes: &[u8]) -> (i32, String, Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.lts");
    fs::write(&path, bytes).unwrap();
    let ran = tine(&[&["fmt", path.to_str().unwrap()], flags].concat(), "");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    (ran.code, ran.out + &ran.err, fs::read(path).unwrap())
}

#[test]
fn a_file_is_rewritten_in_its_own_encoding() {
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        assert_eq!(format(&[], &encode(UNTIDY)), (0, String::new(), encode(TIDY)));
    }
}

#[test]
fn check_only_reports() {
    let (code, said, bytes) = format(&["--check"], UNTIDY.as_bytes());
    assert_eq!((code, &bytes[..]), (1, UNTIDY.as_bytes()));
    assert!(said.ends_with("model.lts would change\n"));
    assert_eq!(format(&["--check"], TIDY.as_bytes()), (0, String::new(), TIDY.into()));
}

#[test]
fn standard_input_goes_to_standard_output() {
    for input in [UNTIDY, TIDY] {
        assert_eq!(tine(&["fmt", "-"], input).out, TIDY);
    }
}

#[test]
fn a_file_that_cannot_be_read_exactly_is_left_alone() {
    for (bytes, why) in [(&b"P=(a->P). // caf\xe9"[..], "not UTF-8"), (b"P=(a->P)", "missing-dot")]
    {
        let (code, said, after) = format(&[], bytes);
        assert_eq!((code, &after[..]), (2, bytes));
        assert!(said.contains(why), "{said}");
    }
}

#[test]
fn one_bad_file_does_not_stop_the_others() {
    let (code, said, bytes) = format(&["no-such-file.lts"], UNTIDY.as_bytes());
    assert_eq!((code, bytes), (2, TIDY.into()));
    assert!(said.contains("no-such-file.lts: cannot read it"));
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("model.lts"), folder.path().join("link.lts"));
    symlink(&file, &link).unwrap();
    for (mode, code, text) in [(0o640, 0, TIDY), (0o440, 2, UNTIDY)] {
        fs::write(&file, UNTIDY).unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(mode)).unwrap();
        assert_eq!(tine(&["fmt", link.to_str().unwrap()], "").code, code);
        assert_eq!(fs::read_to_string(&file).unwrap(), text);
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, mode);
        assert!(link.is_symlink());
    }
}

#[test]
fn a_folder_stands_for_its_models() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["untidy.lts", "notes.txt"] {
        std::fs::write(folder.path().join(name), "P=(a->P).").unwrap();
    }
    let ran = tine(&["fmt", "--check", folder.path().to_str().unwrap()], "");
    assert!(
        ran.code == 1 && ran.out.contains("untidy.lts") && !ran.out.contains("notes"),
        "{ran:?}"
    );
}
