//! Between a file's bytes and the text in the page, which has LF alone and no byte-order mark.
//! Saving puts back what the file had.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use itertools::Itertools;
use serde::Deserialize;

use crate::refusal::{Answer, Refusal};

#[derive(Deserialize)]
pub(crate) struct Decode {
    bytes: String,
}

#[derive(Deserialize)]
pub(crate) struct Encode {
    text: String,
    original: String,
}

pub(crate) fn answer_decode(Decode { bytes }: Decode) -> Answer {
    Ok(decode(&from_base64(&bytes)?).into())
}

pub(crate) fn answer_encode(Encode { text, original }: Encode) -> Answer {
    Ok(to_base64(&encode(&text, &from_base64(&original)?).map_err(Refusal::new)?).into())
}

/// Bytes travel like this. As a list of numbers, a large model would not fit in a request.
pub fn to_base64(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(bytes)
}

fn from_base64(text: &str) -> Result<Vec<u8>, Refusal> {
    BASE64_STANDARD.decode(text).map_err(|error| Refusal::new(error.to_string()))
}

/// As on the command line, a byte that is not UTF-8 becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

/// In the encoding, and with the line ending, of the `original` file; or why that is impossible.
pub fn encode(text: &str, original: &[u8]) -> Result<Vec<u8>, String> {
    let (old, encoding, is_lossy) = UTF_8.decode(original);
    if text == decode(original) {
        return Ok(original.to_vec());
    }
    let ending = match old.find(['\r', '\n']).map(|at| &old.as_bytes()[at..]) {
        Some([b'\r', b'\n', ..]) => "\r\n",
        Some([b'\r', ..]) => "\r",
        _ => "\n",
    };
    let mark_length = Encoding::for_bom(original).map_or(0, |(_, length)| length);
    let (mark, content) = original.split_at(mark_length);
    let ended = text.replace('\n', ending);
    let bytes = match () {
        _ if is_lossy && encoding == UTF_8 => with_original_lines(text, content, ending)?,
        _ if is_lossy => return Err("it is damaged UTF-16, which saving would change".to_owned()),
        _ if encoding == UTF_16LE => ended.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ if encoding == UTF_16BE => ended.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => ended.into_bytes(),
    };
    Ok([mark, &bytes].concat())
}

/// For an encoding that is not known, such as Latin-1. Each line must be ASCII, or else one that
/// the file had, whose bytes are kept.
fn with_original_lines(text: &str, original: &[u8], ending: &str) -> Result<Vec<u8>, String> {
    let lines = original.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_ascii());
    let by_text: HashMap<_, Vec<_>> =
        lines.into_group_map_by(|line| UTF_8.decode_without_bom_handling(line).0);
    let (counts, mut used) = (text.split('\n').counts(), HashMap::new());
    let mut bytes = Vec::new();
    for (number, line) in (1..).zip(text.split('\n')) {
        let earlier = used.entry(line).and_modify(|count| *count += 1).or_insert(0);
        // Lines that differ only in such bytes look alike, and are told apart by their order.
        bytes.push(match by_text.get(line) {
            _ if line.is_ascii() => line.as_bytes(),
            Some(alike) if alike.iter().all_equal() => alike[0],
            Some(alike) if alike.len() == counts[line] => alike[*earlier],
            Some(_) => {
                return Err(format!(
                    "it is not UTF-8, and had different lines that look like line {number}, so \
                    keep them all, or make those that you keep ASCII"
                ));
            }
            None => {
                return Err(format!(
                    "it is not UTF-8, so line {number} must stay as it was or hold only ASCII"
                ));
            }
        });
    }
    Ok(bytes.join(ending.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_of_an_unknown_encoding_are_kept_or_the_save_is_refused() {
        let original = b"// \xe9\r\n// \xe8\r\nP = STOP.\r\n";
        let text = decode(original);
        let edited = encode(&text.replace("STOP", "END"), original);
        assert_eq!(edited.unwrap(), b"// \xe9\r\n// \xe8\r\nP = END.\r\n");
        let refusal = |from, to| encode(&text.replacen(from, to, 1), original).unwrap_err();
        assert!(refusal("//", "///").contains("line 1 must stay"));
        assert!(refusal("// \u{fffd}\n", "").contains("lines that look like line 1"));
        assert!(encode(&(text + "// é"), original).unwrap_err().contains("line 4"));
    }
}
