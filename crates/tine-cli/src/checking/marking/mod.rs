//! `tine check --with` and `--against`: every file is a submission, and is marked in a process of
//! its own.

mod isolation;
mod submissions;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use tine_core::Marking;
use tine_report::Severity;

use self::isolation::Task;
pub(crate) use self::isolation::serve;
use super::subjects::{self, Size};
use super::{Batch, Checked, Format, print_text, rejected};
use crate::input::{Defines, Rejected};
use crate::limits::{interruption, showing_progress};
use crate::{Exit, output};

/// What one submission may take, unless `--timeout` says otherwise.
const DEFAULT_TIME: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
#[command(next_help_heading = "Marking")]
#[group(id = "marking", multiple = true, conflicts_with_all = ["expect", "witnesses", "watch", "space"])]
pub(crate) struct MarkingArgs {
    /// Judge each file by this file's asserts and properties, and not by its own. The time-out is
    /// then 30s by default
    #[arg(long = "with", value_name = "RUBRIC")]
    rubric: Option<PathBuf>,
    /// Compare each target's traces with those of this model, on its alphabet
    #[arg(long = "against", value_name = "REFERENCE")]
    reference: Option<PathBuf>,
    /// Actions of the rubric that a submission may lack or never do; ranges and sets are allowed
    #[arg(long, value_name = "LABEL", requires = "rubric")]
    may_omit: Vec<String>,
    /// Let a pass rest on a submission's priority and `deterministic`
    #[arg(long)]
    as_written: bool,
}

impl MarkingArgs {
    pub fn is_asked(&self) -> bool {
        self.rubric.is_some() || self.reference.is_some() || self.as_written
    }
}

impl Batch<'_> {
    pub fn mark(&self, args: &MarkingArgs) -> anyhow::Result<Exit> {
        if args.rubric.is_none() && args.reference.is_none() {
            return self.refuse("--as-written needs --with or --against".to_owned());
        }
        if self.files.iter().any(|file| file == Path::new("-")) {
            return self.refuse("a submission must be a file, not standard input".to_owned());
        }
        let sizes = match subjects::sizes(self.defines) {
            Ok(sizes) if args.reference.is_some() && sizes.len() > 1 => {
                return self.refuse("--against takes one value for each -D".to_owned());
            }
            Ok(sizes) => sizes,
            Err(message) => return self.refuse(message),
        };
        let stop = interruption()?;
        let (marking, private) = match self.prepare(args, &sizes, &stop) {
            Ok(prepared) => prepared,
            Err(Rejected(errors)) => return self.reject(errors),
        };
        let limits = self.limits.clone().timeout(self.limits.time.unwrap_or(DEFAULT_TIME));
        let found = submissions::find(self.files, &private);
        if found.is_empty() {
            return self.refuse("there is no submission to mark".to_owned());
        }
        for path in submissions::passed_over(self.files) {
            output::status(&format!(
                "not marked, for lack of a .lts or .fsp file: {}",
                path.display()
            ));
        }
        let (has_many, mut all) = (found.len() > 1, Vec::<Checked>::new());
        for submission in found {
            let first = all.len();
            match submission {
                Err(fault) => all.push(rejected(vec![*fault])),
                Ok(submission) => all.extend(sizes.iter().map(|size| {
                    let (file, started) = (tine_files::name_of(&submission.path), Instant::now());
                    let task = Task::new(&marking, self.overrides(size), &limits);
                    let run = || task.run(&submission, &private, &stop);
                    let report = showing_progress(&limits, &file, run);
                    let time = Some(started.elapsed());
                    self.finish(Checked { file, size: size.clone(), report, time })
                })),
            }
            if self.format == Format::Text {
                let follows = all[..first].iter().any(|each| !each.report.results.is_empty());
                print_text(&all[first..], has_many, follows)?;
            }
        }
        self.conclude(all, has_many)
    }

    fn overrides(&self, size: &Size) -> Vec<(String, String)> {
        let fixed = self.defines.defines.iter().filter(|(_, value)| !subjects::is_sweep(value));
        fixed.chain(size).cloned().collect()
    }

    /// Reads the rubric and the reference, and tries them out. Also gives the files that no
    /// submission may read.
    fn prepare(
        &self,
        args: &MarkingArgs,
        sizes: &[Size],
        stop: &Arc<AtomicBool>,
    ) -> Result<(Marking, Vec<PathBuf>), Rejected> {
        let open = |path: &Option<PathBuf>| {
            path.as_deref().map(|path| Defines { defines: Vec::new() }.open(path)).transpose()
        };
        let (rubric, reference) = (open(&args.rubric)?, open(&args.reference)?);
        let mut marking = Marking::new(rubric.as_ref(), reference.as_ref(), self.request.clone());
        (marking.may_omit, marking.is_as_written) = (args.may_omit.clone(), args.as_written);
        // The time-out is a submission's. A rubric that needs more of it makes each one unknown.
        let mut limits = self.limits.clone().cancel_on(stop.clone());
        limits.time = None;
        let mut report = tine_report::Report::default();
        for size in sizes {
            report.diagnose(marking.faults(&self.overrides(size), limits.start().budget()));
        }
        report.drop_repeats();
        if report
            .diagnostics
            .iter()
            .any(|it| self.deny_warnings || it.severity() == Severity::Error)
        {
            report.diagnostics.iter_mut().for_each(|it| it.facts.severity = Severity::Error);
            return Err(Rejected(report.diagnostics));
        }
        output::warn(&report.diagnostics);

        let given = args.rubric.iter().zip(&rubric).chain(args.reference.iter().zip(&reference));
        let private = given.flat_map(|(path, model)| {
            let imports = model.imported_files().into_iter();
            imports.map(|file| path.with_file_name("").join(file)).chain([path.clone()])
        });
        Ok((marking, private.filter_map(|path| path.canonicalize().ok()).collect()))
    }
}
