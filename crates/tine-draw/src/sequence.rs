//! Sequence diagrams: a run, with a column for each process and a row for each step.

use itertools::Itertools;
use tine_animate::{Animator, Status, local_name, step_name};
use tine_lts::{Network, ProcessId, ProcessTable, Role, Step};

use crate::svg;
use crate::svg::{Pen, Size, Svg, point};

const ROW: f64 = 24.0;
const HEADER: f64 = 28.0;
const DOT: Size = Size { width: 8.0, height: 8.0 };
const STRIPE: &str = "#f5f7f9";
const CYCLE: &str = "#fff4d6";

struct Row {
    label: String,
    marks: Vec<Mark>,
}

/// One process's part in a step.
struct Mark {
    process: ProcessId,
    fails: bool,
    /// The local process that it enters, if that has changed.
    note: String,
}

/// `run` must be a run of the network. From step `cycle` on, counted from 0, it repeats for ever.
/// Processes that never move are left out, unless the run ends with all of them stuck.
pub fn sequence(title: &str, network: &Network, run: &[Step], cycle: Option<usize>) -> String {
    let table = network.process_table();
    let names = run.iter().map(|step| step_name(network, &table, step.rule)).collect();
    sequence_part(title, network, run, cycle, 0, names)
}

/// Skips some steps of the run, and shows one for each name, with its number in the whole.
pub fn sequence_part(
    title: &str,
    network: &Network,
    run: &[Step],
    cycle: Option<usize>,
    skipped: usize,
    names: Vec<String>,
) -> String {
    let mut animator = Animator::new(network, Vec::new());
    run[..skipped].iter().for_each(|step| animator.take(step.clone()));
    let shown = run[skipped..].iter().zip(names);
    let rows = shown.map(|(step, name)| row(&mut animator, step, name)).collect_vec();
    let (process_table, status) = (animator.process_table(), animator.status());
    let columns = columns(process_table, &rows, status == Status::Deadlock);
    let finals = animator.locals();
    let footer =
        |process: ProcessId| local_name(process_table.member(process), finals[process.index()]);

    let digits = (skipped + rows.len()).to_string().len();
    let captions = (skipped + 1..)
        .zip(&rows)
        .map(|(n, row)| format!("{n:0digits$} {}", row.label))
        .collect_vec();
    let notes = rows.iter().flat_map(|row| &row.marks).into_group_map_by(|mark| mark.process);
    // Each lifeline clears the boxes of the one before, and the notes beside it.
    let mut xs = vec![0.0; process_table.members.len()];
    let mut boxes = vec![Size::default(); process_table.members.len()];
    let (mut right, mut noted) = (Size::of_text(&captions).width + 8.0, 0.0f64);
    for &process in &columns {
        let text = Size::of_text(&[process_table.member(process).name.clone(), footer(process)]);
        let size = Size { width: text.width + 14.0, height: HEADER };
        let x = (right + 8.0 + size.width / 2.0).max(noted + 12.0);
        let beside = notes.get(&process).into_iter().flatten().map(|mark| &mark.note).collect_vec();
        (right, noted) = (x + size.width / 2.0, x + 8.0 + Size::of_text(&beside).width);
        (xs[process.index()], boxes[process.index()]) = (x, size);
    }
    let ending = match (cycle, status) {
        (Some(first), _) if first + 1 == run.len() => {
            format!("step {} repeats for ever", first + 1)
        }
        (Some(first), _) if first < run.len() => {
            format!("steps {} to {} repeat for ever", first + 1, run.len())
        }
        (_, Status::Running) => String::new(),
        (_, status) => status.to_string(),
    };
    let width = right.max(noted).max(Size::of_text(&[&ending]).width);
    let y = |index: usize| HEADER + 6.0 + (index as f64 + 0.5) * ROW;
    let foot = y(rows.len()) + 8.0;

    let mut svg = Svg::default();
    for index in 0..rows.len() {
        let (middle, band) =
            (point(width / 2.0, y(index)), Size { width: width + 12.0, height: ROW });
        if cycle.is_some_and(|first| skipped + index >= first) {
            svg.area("cycle", middle, band, CYCLE);
        } else if index % 2 == 0 {
            svg.area("stripe", middle, band, STRIPE);
        }
    }
    for &process in &columns {
        let (member, x, size) =
            (process_table.member(process), xs[process.index()], boxes[process.index()]);
        let is_property = member.process.role != Role::Ordinary;
        let class = if is_property { "process property" } else { "process" };
        svg.group(class, &[("process", &process.0.to_string())], &member.process.name, |svg| {
            let (top, bottom) = (point(x, HEADER / 2.0), point(x, foot));
            svg.line(&format!("M{top}L{bottom}"), Pen { colour: svg::RULED, ..Pen::PLAIN });
            svg.shape(top, size, 5.0, svg::TINT, Pen { dashed: is_property, ..Pen::PLAIN });
            svg.heading(top, &member.name, svg::INK);
            let faulty = status == Status::Deadlock || finals[process.index()].is_error();
            let (fill, colour) =
                if faulty { (svg::ALARM_TINT, svg::ALARM) } else { (svg::PAPER, svg::RULED) };
            svg.shape(bottom, size.padded(0.0, -3.0), 11.0, fill, Pen { colour, ..Pen::PLAIN });
            svg.text(bottom, &[footer(process)], svg::INK);
        });
    }
    for (index, (row, caption)) in rows.iter().zip(&captions).enumerate() {
        let data = [("step", &*(skipped + index + 1).to_string()), ("actions", &*row.label)];
        svg.group("step", &data, "", |svg| {
            svg.text_from(point(0.0, y(index)), caption, svg::INK);
            // The line runs low in the row, to leave room for the notes above it.
            let at = |mark: &Mark| point(xs[mark.process.index()], y(index) + 5.0);
            let pen = Pen { colour: svg::ACCENT, width: 1.5, dashed: false };
            if let [first, .., last] = &row.marks[..] {
                svg.line(&format!("M{}L{}", at(first), at(last)), pen);
            }
            for mark in &row.marks {
                let is_property = process_table.member(mark.process).process.role != Role::Ordinary;
                let colour = if mark.fails { svg::ALARM } else { svg::ACCENT };
                let fill = if is_property && !mark.fails { svg::PAPER } else { colour };
                svg.shape(at(mark), DOT, DOT.width / 2.0, fill, Pen { colour, ..pen });
                if !mark.note.is_empty() {
                    let ink = if mark.fails { svg::ALARM } else { svg::FAINT };
                    svg.text_from(at(mark) + point(7.0, -8.0), &mark.note, ink);
                }
            }
        });
    }
    let mut height = foot + HEADER / 2.0;
    if !ending.is_empty() {
        height += ROW;
        let colour = if status == Status::Ended { svg::INK } else { svg::ALARM };
        svg.group("ending", &[], "", |svg| {
            svg.text_from(point(0.0, height - 6.0), &ending, colour)
        });
    }
    svg.finish("sequence", title, Size { width, height })
}

fn row(animator: &mut Animator, step: &Step, label: String) -> Row {
    let before = animator.locals();
    animator.take(step.clone());
    let (process_table, after) = (animator.process_table(), animator.locals());
    let mark = |&(process, _): &(ProcessId, _)| {
        let (member, local) = (process_table.member(process), after[process.index()]);
        let fails = local.is_error();
        let source = member.process.source.as_ref();
        let has_changed = fails
            || local != before[process.index()] && source.is_some_and(|s| s.place(local).at_start);
        Mark {
            process,
            fails,
            note: if has_changed { local_name(member, local) } else { String::new() },
        }
    };
    Row { label, marks: process_table.participants(step.rule).iter().map(mark).collect() }
}

fn columns(process_table: &ProcessTable, rows: &[Row], stuck: bool) -> Vec<ProcessId> {
    let mut shown: Vec<_> = process_table
        .members
        .iter()
        .map(|member| stuck && member.process.role == Role::Ordinary)
        .collect();
    rows.iter().flat_map(|row| &row.marks).for_each(|mark| shown[mark.process.index()] = true);
    process_table.ids().filter(|process| shown[process.index()]).collect()
}
