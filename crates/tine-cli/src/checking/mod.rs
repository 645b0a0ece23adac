//! What `tine check` does around the check itself: many models, many sizes, many machines, and
//! the formats of the answer.

mod csv;
mod hint;
mod junit;
pub(super) mod marking;
pub(super) mod remote;
pub(super) mod subjects;
mod watch;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use itertools::Itertools;
use tine_core::Request;
use tine_host::Limits;
use tine_report::{Colour, Diagnostic, Report, Severity, Verdict, render};
use tine_runtime::farm::Job;
use tine_runtime::space::Space;

use crate::input::{Defines, Rejected};
use crate::limits::{interruption, showing_progress};
use crate::{Exit, output};
use subjects::Size;

/// What a table or a suite calls the comparison with a reference solution.
const COMPARISON: &str = "reference";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
    Junit,
    Csv,
}

pub(super) struct Batch<'a> {
    pub files: &'a [PathBuf],
    pub defines: &'a Defines,
    pub request: Request,
    pub limits: Limits,
    pub format: Format,
    pub deny_warnings: bool,
    /// The questions come from a rubric or a reference, and not from the files.
    pub is_marking: bool,
    /// The space and the job whose workers do the checks.
    pub farm: Option<(Space, &'a str)>,
}

/// One model at one size.
struct Checked {
    file: String,
    size: Size,
    report: Report,
    /// Unknown if other machines did the work.
    time: Option<Duration>,
}

impl Checked {
    /// `N=2 K=1`.
    fn size_name(&self) -> String {
        self.size.iter().map(|(name, value)| format!("{name}={value}")).join(" ")
    }

    fn title(&self) -> String {
        format!("{} {}", self.file, self.size_name()).trim_end().to_owned()
    }
}

impl Batch<'_> {
    pub fn run(&self) -> anyhow::Result<Exit> {
        self.run_until(&interruption()?, true)
    }

    pub fn watch(&self) -> anyhow::Result<Exit> {
        anyhow::ensure!(
            !self.files.iter().any(|file| file == Path::new("-")),
            "standard input cannot be watched"
        );
        match watch::watch(self.files, |changed| self.run_until(changed, false).map(drop))? {}
    }

    /// Checks and prints. `report_if_stopped` says whether to go on printing once `stop` is set.
    fn run_until(&self, stop: &Arc<AtomicBool>, report_if_stopped: bool) -> anyhow::Result<Exit> {
        let sizes = match subjects::sizes(self.defines) {
            Ok(sizes) => sizes,
            Err(message) => return self.refuse(message),
        };
        let is_table = self.format == Format::Text && sizes.iter().any(|size| !size.is_empty());
        let limits = self.limits.clone().cancel_on(stop.clone());
        let request = Request { count: is_table, ..self.request.clone() };
        let files = subjects::files(self.files);
        let has_many = files.len() > 1;
        let models: Vec<_> =
            files.into_iter().map(|file| subjects::open(file, self.defines)).collect();
        let mut from_workers = match &self.farm {
            None => Vec::new().into_iter(),
            Some((space, job)) => {
                let sized = models.iter().flatten().cartesian_product(&sizes);
                let sized: Vec<_> =
                    sized.map(|(model, size)| subjects::at_size(model, size)).collect();
                remote::check_all(Job::new(space, job), &sized, &request, limits.time, stop)?
                    .into_iter()
            }
        };

        let mut all = Vec::new();
        for model in models {
            let first = all.len();
            match model {
                Err(Rejected(diagnostics)) => all.push(rejected(diagnostics)),
                Ok(model) => all.extend(sizes.iter().map(|size| {
                    let run = || {
                        tine_core::check(
                            &subjects::at_size(&model, size),
                            &request,
                            limits.start().budget(),
                        )
                    };
                    let started = Instant::now();
                    let report = from_workers
                        .next()
                        .unwrap_or_else(|| showing_progress(&limits, model.name(), run));
                    self.finish(Checked {
                        file: model.name().to_owned(),
                        size: size.clone(),
                        report,
                        time: self.farm.is_none().then(|| started.elapsed()),
                    })
                })),
            }
            if !report_if_stopped && stop.load(Ordering::Relaxed) {
                return Ok(Exit::Unknown);
            }
            if self.format == Format::Text {
                let follows = all[..first].iter().any(|each| !each.report.results.is_empty());
                print_text(&all[first..], has_many, follows)?;
            }
        }
        self.conclude(all, has_many)
    }

    fn refuse(&self, message: String) -> anyhow::Result<Exit> {
        self.reject(vec![Diagnostic::usage(None, message)])
    }

    fn reject(&self, errors: Vec<Diagnostic>) -> anyhow::Result<Exit> {
        let all = vec![rejected(errors)];
        if self.format == Format::Text {
            print_text(&all, false, false)?;
        }
        self.conclude(all, false)
    }

    fn finish(&self, mut checked: Checked) -> Checked {
        for result in &mut checked.report.results {
            result.defines = checked.size.iter().cloned().collect();
        }
        if self.deny_warnings {
            checked
                .report
                .diagnostics
                .iter_mut()
                .for_each(|each| each.facts.severity = Severity::Error);
        }
        checked
    }

    fn conclude(&self, all: Vec<Checked>, has_many: bool) -> anyhow::Result<Exit> {
        let worst = all.iter().map(|each| exit(&each.report)).max().unwrap_or(Exit::Success);
        match self.format {
            Format::Text if has_many => output::print(&tally(&all))?,
            Format::Text => {
                if let [only] = &all[..]
                    && !self.is_marking
                    && self.files != [Path::new("-")]
                    && let Some(command) = hint::replay(only, self.defines, &self.request)
                {
                    let mut page = tine_report::Page::new(Colour::On);
                    page.put(tine_report::Tone::Strong, "note: ")
                        .line(format!("to step through it: {command}"));
                    output::print(&page.finish())?;
                }
            }
            Format::Json => output::print_data(&together(&all).to_json())?,
            Format::Junit => crate::junit::write(
                std::io::stdout().lock(),
                &all.iter().map(junit::suite).collect_vec(),
            )?,
            Format::Csv => csv::write(std::io::stdout().lock(), &all, self.is_marking)?,
        }
        Ok(worst)
    }
}

fn rejected(diagnostics: Vec<Diagnostic>) -> Checked {
    let file = diagnostics.iter().find_map(|each| each.facts.file.clone()).unwrap_or_default();
    let report = Report { diagnostics, ..Report::default() };
    Checked { file, size: Size::new(), report, time: Some(Duration::ZERO) }
}

fn together(all: &[Checked]) -> Report {
    let mut whole = Report::default();
    all.iter().for_each(|each| whole.append(each.report.clone()));
    whole.drop_repeats();
    whole
}

fn exit(report: &Report) -> Exit {
    match report.verdict() {
        _ if report.has_errors() => Exit::BadInput,
        Verdict::Violated => Exit::Failure,
        Verdict::Unknown => Exit::Unknown,
        Verdict::Holds => Exit::Success,
    }
}

/// Prints one model, at all of its sizes.
fn print_text(sizes: &[Checked], name_file: bool, follows_another: bool) -> std::io::Result<()> {
    let whole = together(sizes);
    output::warn(&whole.diagnostics);
    let text = if !sizes[0].size.is_empty() {
        let named: Vec<_> =
            sizes.iter().map(|each| (each.size_name(), each.report.clone())).collect();
        render::sweep(&sizes[0].file, &named, Colour::On)
    } else if whole.results.iter().any(|result| result.expected.is_some()) {
        render::expectations(&whole, Colour::On)
    } else {
        render::results(&whole, Colour::On, name_file)
    };
    output::print(&format!("{}{text}", if follows_another && !text.is_empty() { "\n" } else { "" }))
}

/// How many files had each verdict.
fn tally(all: &[Checked]) -> String {
    let files = all.chunk_by(|a, b| a.file == b.file);
    let exits =
        files.filter_map(|sizes| sizes.iter().map(|each| exit(&each.report)).max()).collect_vec();
    let ends = [
        (Exit::Success, "ok"),
        (Exit::Failure, "failed"),
        (Exit::Unknown, "unknown"),
        (Exit::BadInput, "with errors"),
    ];
    let counts = ends.map(|(end, word)| (exits.iter().filter(|&&exit| exit == end).count(), word));
    let counts = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, word)| format!("{count} {word}"));
    format!("\n{}: {}\n", tine_report::counted(exits.len(), "file"), counts.format(", "))
}
