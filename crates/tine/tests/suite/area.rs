//! `tine demo area`.

use crate::background::{Scratch, Server};
use crate::program::tine;

fn area(args: &[&str]) -> serde_json::Value {
    let ran = tine(&[&["demo", "area", "--format", "json"], args].concat(), "");
    assert_eq!(ran.code, 0, "{ran:?}");
    ran.json()
}

#[test]
fn areas_are_within_the_method_s_bound_on_both_back_ends() {
    let server = Server::with(&[("appendfsync", "no")]);
    // (b - a) h² max|f''| / 24, for 40 rectangles. The error for x² is exactly that.
    let square = ("square", 1.0 / 3.0, 2.0 / 24.0 / 1600.0 + 1e-14);
    let sin = ("sin", 2.0, std::f64::consts::PI.powi(3) / 24.0 / 1600.0);
    for place in [&[][..], &["--space", &server.url]] {
        for workers in ["1", "4", "16"] {
            for (curve, exact, bound) in [square, sin] {
                let args = [&["--curve", curve, "--workers", workers], place].concat();
                let error = |it: &serde_json::Value| (it["area"].as_f64().unwrap() - exact).abs();
                let plain = area(&args);
                assert!(error(&plain) <= bound && error(&plain) > bound / 4.0, "{plain}");
                assert!(plain["bound"].as_f64().unwrap() <= bound * 1.000001, "{plain}");
                assert!(error(&area(&[&args[..], &["--adaptive"]].concat())) <= 1e-3);
            }
        }
    }
}

#[test]
fn the_picture_has_each_rectangle_in_its_worker_s_colour() {
    let scratch = Scratch::new();
    let svg = scratch.path("area.svg");
    let summary = area(&["--curve", "reciprocal", "--adaptive", "--pause", "5ms", "--svg", &svg]);
    let lines = scratch.lines("area.svg");
    let attribute = |line: &String, name: &str| {
        line.split(&format!(" {name}=\"")).nth(1).unwrap().split('"').next().unwrap().to_owned()
    };
    let all = |element| lines.iter().filter(move |line| line.starts_with(element));
    let in_colour =
        |key| all("<rect").filter(|it| attribute(it, "fill") == attribute(key, "fill")).count();
    let counts: Vec<usize> = all("<circle").map(in_colour).collect();
    assert_eq!(serde_json::json!(counts), summary["by_worker"]);
    assert!(counts.iter().filter(|&&count| count > 0).count() > 1, "{counts:?}");
    let widths: Vec<f64> = all("<rect").map(|it| attribute(it, "width").parse().unwrap()).collect();
    assert!(widths[0] * 8.0 < widths[widths.len() - 1], "it is finer where the curve bends");
}
