//! `tine draw`.

use itertools::Itertools;
use roxmltree::{Document, Node};

use crate::exporting::for_small_targets;
use crate::program::tine;

fn draw(args: &[&str], input: &str) -> String {
    let ran = tine(&[&["draw"], args].concat(), input);
    assert_eq!(ran.code, 0, "{args:?}: {ran:?}");
    assert_legible(&ran.out, &args.join(" "));
    ran.out
}

/// It is well formed, and its texts lie on the paper and clear of each other.
fn assert_legible(svg: &str, context: &str) {
    let picture = Document::parse(svg).unwrap_or_else(|error| panic!("{context}: {error}"));
    let number = |node: Node, name| node.attribute(name).unwrap().parse::<f64>().unwrap();
    let paper = with_class(&picture, "paper")[0];
    let [left, top, width, height] = ["x", "y", "width", "height"].map(|name| number(paper, name));
    let texts = picture.descendants().filter(|node| node.has_tag_name("text")).map(|node| {
        let text = node.text().unwrap_or_default();
        let across = text.chars().count() as f64 * 7.23;
        let x =
            number(node, "x") - if node.has_attribute("text-anchor") { across / 2.0 } else { 0.0 };
        (text, x..x + across, number(node, "y") - 10.0..number(node, "y") + 3.0)
    });
    let texts = texts.collect_vec();
    for (text, x, y) in &texts {
        let fits =
            left <= x.start && x.end <= left + width && top <= y.start && y.end <= top + height;
        assert!(fits, "{context}: {text} is off the paper");
    }
    for [a, b] in texts.iter().array_combinations() {
        let meet = a.1.start < b.1.end
            && b.1.start < a.1.end
            && a.2.start < b.2.end
            && b.2.start < a.2.end;
        assert!(!meet, "{context}: {a:?} overlaps {b:?}");
    }
}

fn with_class<'a>(picture: &'a Document, class: &str) -> Vec<Node<'a, 'a>> {
    let has =
        |node: &Node| node.attribute("class").is_some_and(|all| all.split(' ').contains(&class));
    picture.descendants().filter(has).collect()
}

/// An attribute of each element of a class.
fn marked(svg: &str, class: &str, attribute: &str) -> Vec<String> {
    let picture = Document::parse(svg).unwrap();
    let nodes = with_class(&picture, class);
    nodes.iter().map(|node| node.attribute(attribute).unwrap().to_owned()).collect()
}

#[test]
fn every_target_is_legible() {
    for_small_targets(|file, target| {
        draw(&[file, "--target", target], "");
        let ran = tine(&["draw", file, "--target", target, "--view=structure"], "");
        if !ran.err.contains("lines to draw") {
            assert_legible(&ran.out, &format!("the structure of {file} {target}"));
        }
    });
}

#[test]
fn a_state_diagram_has_the_transitions_and_numbers_of_the_export() {
    let model = "P = (a[0..3] -> END | b -> ERROR | c -> P). Q = (c -> d -> Q | b -> Q | e -> END). ||S = (P || Q).";
    let svg = draw(&["-"], model);
    let [from, to, actions] =
        ["data-from", "data-to", "data-actions"].map(|a| marked(&svg, "transition", a));
    let failed = marked(&svg, "state", "data-state").len() - 1;
    let drawn = itertools::izip!(from, to, actions).flat_map(|(from, to, actions)| {
        let to = to.replace("error", &failed.to_string());
        actions.lines().map(|label| format!("({from},\"{label}\",{to})")).collect_vec()
    });
    let aut = tine(&["export", "-"], model).out;
    let exported = aut.lines().skip(1).filter(|line| !line.contains("FSP_"));
    assert_eq!(drawn.sorted().collect_vec(), exported.sorted().collect_vec());
    assert!(svg.contains(">a[0..3]<") && svg.contains(">END<") && svg.contains(">ERROR<"));
    assert!(marked(&svg, "partial", "data-state").is_empty());
}

#[test]
fn of_a_huge_system_the_start_is_drawn() {
    let svg = draw(&["naive.lts", "-DN=60"], "");
    assert_eq!(marked(&svg, "state", "data-state").len(), 24);
    assert!(!marked(&svg, "partial", "data-state").is_empty() && svg.contains("near the start"));
}

#[test]
fn a_neighbourhood_has_what_comes_before_and_after() {
    let model = "P = C[0], C[i:0..499] = (tick -> C[(i+1)%500]).";
    let svg = draw(&["-", "--around=200", "--max-states=4"], model);
    assert_eq!(marked(&svg, "state", "data-state"), ["199", "200", "201", "202"]);
    assert_eq!(marked(&svg, "marked", "data-state"), ["200"]);
    assert_eq!(tine(&["draw", "-", "--around=500"], model).code, 2);
}

#[test]
fn a_counterexample_is_a_sequence_diagram_or_a_path_among_states() {
    let report = tine(&["check", "naive.lts", "--only=deadlock", "--format=json"], "").json();
    let trace: Vec<String> = serde_json::from_value(report["results"][0]["trace"].clone()).unwrap();
    let svg = draw(&["naive.lts", "--replay=deadlock"], "");
    assert_eq!(marked(&svg, "step", "data-actions"), trace);
    assert_eq!(marked(&svg, "process", "data-process").len(), 6);
    let svg = draw(&["naive.lts", "--replay=deadlock", "--view=states"], "");
    assert_eq!(marked(&svg, "marked", "class").len(), 2 * trace.len() + 1);
    assert_eq!(marked(&svg, "deadlock", "class"), ["state deadlock marked"]);

    let svg = draw(&["-", "--replay=A"], "P = (a -> Q), Q = (b -> c -> Q). progress A = {a}");
    assert!(svg.contains("steps 2 to 3 repeat for ever"), "{svg}");
    assert_eq!(tine(&["draw", "asymmetric.lts", "--replay=deadlock"], "").code, 1);
}

#[test]
fn a_structure_diagram_tells_who_shares_what() {
    let model = "P = (a -> h -> all -> P). Q = (h -> all -> Q). R = (all -> R). ||S = (P || Q || R) \\ {h}.";
    let svg = draw(&["-", "--view=structure"], model);
    assert_eq!(marked(&svg, "shared", "data-processes"), ["0 1", "0 1 2"]);
    assert_eq!(marked(&svg, "hidden", "data-actions"), ["h"]);
}
