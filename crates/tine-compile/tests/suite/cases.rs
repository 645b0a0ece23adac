//! The language, rule by rule, against recorded answers.

use tine_compile::{Failure, Model};
use tine_lts::Budget;

use crate::{lts, sections};

pub const CASES: &str = include_str!("../cases.txt");

fn import(file: &str) -> Result<String, String> {
    let found = sections(CASES).find(|(name, _)| *name == file);
    found.map(|(_, text)| text.to_owned()).ok_or_else(|| "no such file".to_owned())
}

fn describe(model: &Model, target: &str) -> String {
    let lts = match lts(model, target) {
        Ok(lts) => lts,
        Err(Failure::Usage(_)) => return "empty".to_owned(),
        Err(_) => return "rejected".to_owned(),
    };
    let graph = &lts.graph;
    let is_dead = |state| graph.edges(state).is_empty() && graph.end() != Some(state);
    let facts = [
        (" deadlock", graph.states().any(is_dead)),
        (" error", graph.can_fail()),
        (" terminates", graph.end().is_some()),
    ];
    let facts: String = facts.iter().filter(|fact| fact.1).map(|fact| fact.0).collect();
    let (states, transitions) = (graph.state_count(), graph.all_edges().len());
    format!("{states} {transitions} {{{}}}{facts}", lts.alphabet.join(" "))
}

#[test]
fn every_case_has_its_recorded_answer() {
    let mut answers = 0;
    for (name, body) in sections(CASES).filter(|(name, _)| !name.ends_with(".aut")) {
        let mut parts = body.split("\n--- ");
        let text = parts.next().unwrap();
        let expected: Vec<_> = parts.map(str::trim).collect();
        for ending in ["\n", "\r\n", "\r"] {
            let model = Model::new(&text.replace('\n', ending), &[], &import);
            assert_eq!(model.validate().is_err(), expected == ["rejected"], "{name}");
            for (target, right) in expected.iter().filter_map(|line| line.split_once(": ")) {
                let ours = describe(&model, target);
                let counts_alone = ours.split(" {").next().unwrap();
                assert!(right == ours || right == counts_alone, "{name} {target}: {ours}");
                answers += 1;
            }
        }
    }
    assert!(answers > 1000);
}

#[test]
fn the_examples_of_the_reference_compile() {
    let page = include_str!("../../../../docs/fsp.md");
    let blocks = page.split("```fsp\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let mut claims = 0;
    for text in blocks {
        let model = Model::new(text, &[], &|_| Ok("des (0, 0, 1)".to_owned()));
        assert_eq!(model.diagnostics(), [], "{text}");
        for target in model.targets() {
            let states = lts(&model, &target.name).unwrap().graph.state_count();
            let line = text[target.extent.end as usize..].lines().next().unwrap_or("").trim();
            let claim = line.strip_prefix("// ").and_then(|claim| claim.split_once(" state"));
            if let Some((claimed, _)) = claim {
                assert_eq!(claimed, states.to_string(), "{}", target.name);
                claims += 1;
            }
        }
        for assert in model.asserts() {
            model.assert(&assert.name, Budget::UNLIMITED).unwrap();
        }
    }
    assert!(claims > 5);
}
