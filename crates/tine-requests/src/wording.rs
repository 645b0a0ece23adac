//! Advice that names a flag of the command line, put in terms of the page's controls.

const REPLACEMENTS: [(&str, &str); 8] = [
    ("; --format json has them all", ""),
    ("--target checks one alone", "choose one as the target to check it alone"),
    ("--only progress asks", "\"progress of every action\" asks"),
    ("some with --target, --only or --property", "one target"),
    ("ask with `--reach`", "ask for the odds of reaching an action"),
    ("with --fairness ", "under the fairness "),
    ("`--property ", "on the command line, `--property "),
    ("; -D ", "; on the command line, -D "),
];

pub(crate) fn for_page(text: &str) -> String {
    REPLACEMENTS.iter().fold(text.to_owned(), |text, (flag, control)| text.replace(flag, control))
}
