//! The command that a worker was started with, and how a task's input goes into its arguments.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::builder::NonEmptyStringValueParser;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct CommandArgs {
    /// Put the line where this mark stands, and leave {} and the other marks as they are
    #[arg(short = 'I', long, value_name = "MARK", value_parser = NonEmptyStringValueParser::new())]
    #[arg(requires = "command")]
    replace: Option<String>,
    /// The command and its arguments
    #[arg(id = "command", value_name = "COMMAND", trailing_var_arg = true)]
    pub words: Vec<OsString>,
}

#[derive(Clone, Copy)]
enum Hole {
    Input,
    WithoutExtension,
    Name,
    Directory,
    Stem,
    Number,
}

const HOLES: [(&str, Hole); 6] = [
    ("{}", Hole::Input),
    ("{.}", Hole::WithoutExtension),
    ("{/}", Hole::Name),
    ("{//}", Hole::Directory),
    ("{/.}", Hole::Stem),
    ("{#}", Hole::Number),
];

enum Piece {
    Text(OsString),
    Hole(Hole),
}

pub(super) struct CommandTemplate {
    program: PathBuf,
    #[cfg_attr(not(unix), expect(dead_code))]
    name: OsString,
    arguments: Vec<Vec<Piece>>,
}

fn split(word: &OsStr, holes: &[(&str, Hole)]) -> Vec<Piece> {
    let Some(mut rest) = word.to_str() else { return vec![Piece::Text(word.into())] };
    let mut pieces = Vec::new();
    let first_hole = |text: &str| {
        let found = holes.iter().filter_map(|&(mark, hole)| Some((text.find(mark)?, mark, hole)));
        found.min_by_key(|&(at, ..)| at)
    };
    while let Some((at, mark, hole)) = first_hole(rest) {
        pieces.extend([Piece::Text(rest[..at].into()), Piece::Hole(hole)]);
        rest = &rest[at + mark.len()..];
    }
    pieces.push(Piece::Text(rest.into()));
    pieces
}

fn has_hole(pieces: &[Piece]) -> bool {
    pieces.iter().any(|piece| matches!(piece, Piece::Hole(_)))
}

/// The script of a shell that `words` start, directly or through such as `env` and `timeout`.
fn shell_script(words: &[OsString]) -> Option<&OsString> {
    const SHELLS: [&str; 6] = ["sh", "bash", "dash", "ksh", "zsh", "fish"];
    let is_shell = |word: &OsString| SHELLS.iter().any(|shell| Path::new(word).ends_with(shell));
    let is_flag = |word: &OsString| word.as_encoded_bytes().starts_with(b"-");
    let asks_for_script = |word: &OsString| match word.as_encoded_bytes() {
        [b'-', b'-', ..] => false,
        [b'-', letters @ ..] => letters.contains(&b'c'),
        _ => false,
    };
    let from_the_shell = words.iter().skip_while(|word| !is_shell(word));
    from_the_shell.skip_while(|word| !asks_for_script(word)).find(|word| !is_flag(word))
}

impl CommandTemplate {
    pub fn parse(command: &CommandArgs) -> Result<Self> {
        let (name, words) = command.words.split_first().context("give the command to run")?;
        let own_mark = command.replace.as_deref().map(|mark| [(mark, Hole::Input)]);
        let split = |word: &OsStr| split(word, own_mark.as_ref().map_or(&HOLES, |it| &it[..]));
        ensure!(
            !words.iter().any(|word| word == ":::"),
            "tasks come from standard input, one to a line, and not after `:::`"
        );
        ensure!(
            !has_hole(&split(name)),
            "a task cannot choose the program: `{{}}` belongs in the arguments, each a word of its \
             own"
        );
        let program = which::which(name)
            .ok()
            .with_context(|| format!("cannot find a program `{}` to run", name.display()))?;
        let mut arguments: Vec<_> = words.iter().map(|word| split(word)).collect();
        if !arguments.iter().any(|pieces| has_hole(pieces)) {
            arguments.push(vec![Piece::Hole(Hole::Input)]);
        }

        let script = shell_script(&command.words);
        let takes_input =
            |piece: &Piece| matches!(piece, Piece::Hole(it) if !matches!(it, Hole::Number));
        if script.is_some_and(|script| split(script).iter().any(takes_input)) {
            writeln!(
                io::stderr(),
                "warning: the shell will run each input as part of its script; to keep it text, \
                 write sh -c '... \"$1\"' sh {{}}"
            )?;
        }
        Ok(Self { program, name: name.clone(), arguments })
    }

    pub fn fill(&self, number: u64, input: &[u8]) -> Command {
        let input = os_string(input);
        let path = Path::new(&input);
        let mut command = Command::new(&self.program);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::arg0(&mut command, &self.name);
        for pieces in &self.arguments {
            let mut argument = OsString::new();
            for piece in pieces {
                match piece {
                    Piece::Text(text) => argument.push(text),
                    Piece::Hole(Hole::Input) => argument.push(&input),
                    Piece::Hole(Hole::WithoutExtension) => argument.push(path.with_extension("")),
                    Piece::Hole(Hole::Name) => argument.push(path.file_name().unwrap_or(&input)),
                    Piece::Hole(Hole::Stem) => argument.push(path.file_stem().unwrap_or(&input)),
                    Piece::Hole(Hole::Number) => argument.push(number.to_string()),
                    Piece::Hole(Hole::Directory) => argument.push(match path.parent() {
                        Some(parent) if parent.as_os_str().is_empty() => Path::new("."),
                        parent => parent.unwrap_or(path),
                    }),
                }
            }
            command.arg(argument);
        }
        command
    }
}

#[cfg(unix)]
fn os_string(bytes: &[u8]) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(bytes.to_vec())
}

#[cfg(not(unix))]
fn os_string(bytes: &[u8]) -> OsString {
    String::from_utf8_lossy(bytes).into_owned().into()
}
