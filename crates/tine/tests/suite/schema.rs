//! `docs/report.schema.json` describes every key that tine prints, and no other.

use serde_json::{Value, json};

use crate::program::{MODELS, tine};

const MONITORED: &str = "P = (a -> P | b -> P | c -> P | d -> ERROR).
property TURNS = (a -> b -> TURNS). ||S = (P || TURNS).
assert ONCE = [](c -> X !c) assert LIVE = []<>a";
const PAIR: &str = "A = (a -> b -> A). B = (a -> (b -> B | c -> B)).";

/// Real reports, with every kind of result and of evidence among them.
fn reports() -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    let monitored = folder.path().join("monitored.lts");
    std::fs::write(&monitored, MONITORED).unwrap();
    let including = format!("include {:?}", format!("{MODELS}/naive.lts"));
    let asymmetric = including.replace("naive", "asymmetric");
    let failing = format!("include {monitored:?}");
    let conforming = folder.path().join("conforming.lts");
    std::fs::write(&conforming, &including).unwrap();
    let cases = [
        ("check -", &*including),
        ("check - --fairness weak", &asymmetric),
        ("check - --only error", &failing),
        ("conform INCLUDING -", "phil.1.eat"),
        ("check naive.lts", ""),
        ("check naive.lts --with MONITORED --against asymmetric.lts", ""),
        ("check - --only error,progress,assert", MONITORED),
        ("check - --only deadlock", "P = (a -> ERROR)."),
        ("check asymmetric.lts --fairness all", ""),
        ("check asymmetric.lts -D N=20 --property NoSTARVATION --fairness weak", ""),
        ("check lehmann-rabin.lts --fairness probabilistic", ""),
        ("check -", "P = (a -> (b -> P | c -> P)). fair weak B = {b} assert OFTEN = []<>b"),
        ("check hygienic.lts --witness NoSTARVATION", ""),
        ("check supervisor-worker-deadlock.lts --expect", ""),
        ("check fenced-lease.lts --expect", ""),
        ("check naive.lts -D N=2,3 --timeout 0", ""),
        ("check naive.lts --max-depth 2", ""),
        ("check naive.lts --only nothing", ""),
        ("check -", "P = (a P)."),
        ("show naive.lts --target FORK --transitions", ""),
        ("show naive.lts --timeout 0", ""),
        ("odds lehmann-rabin.lts --reach phil[1].eat --within 20 --count phil[1] --at-most 1", ""),
        ("odds lehmann-rabin.lts --assert SOME_EAT --timeout 0", ""),
        ("compare - A B", PAIR),
        ("compare - A A", PAIR),
        ("compare - A NOBODY", PAIR),
        ("conform MONITORED -", "a"),
        ("conform MONITORED -", "b"),
        ("conform MONITORED -", "c\nc"),
        ("conform MONITORED - --timeout 0", "a"),
        ("conform naive.lts -", "phil.1.eat"),
        ("conform naive.lts -", "{\"trace\":1}\n{\"seq\":2,\"act\":\"phil.1.think\"}\n"),
    ];
    let run = |(line, input): (&str, &str)| {
        let file = |word| match word {
            "MONITORED" => monitored.to_str().unwrap(),
            "INCLUDING" => conforming.to_str().unwrap(),
            _ => word,
        };
        let words: Vec<_> = line.split(' ').map(file).chain(["--format", "json"]).collect();
        tine(&words, input).json()
    };
    cases.map(run).into()
}

fn first_fault(schema: &Value, reports: &[Value]) -> Option<String> {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:tine:report", schema.clone()).unwrap();
    let index = compiler.compile("urn:tine:report", &mut schemas).unwrap();
    let fault = |report| Some(format!("{:#}", schemas.validate(report, index).err()?));
    reports.iter().find_map(fault)
}

/// The JSON pointer of every key that `schema` allows.
fn keys(schema: &Value, here: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match schema {
        Value::Object(map) => map.iter().map(|(key, it)| (format!("{here}/{key}"), it)).collect(),
        Value::Array(all) => (0..).zip(all).map(|(at, it)| (format!("{here}/{at}"), it)).collect(),
        _ => Vec::new(),
    };
    if schema.get("properties").is_some() {
        assert_eq!(schema["additionalProperties"], false, "{here}");
    }
    let own = children.iter().filter(|_| here.ends_with("/properties")).map(|(at, _)| at.clone());
    own.chain(children.iter().flat_map(|(at, child)| keys(child, at))).collect()
}

#[test]
fn reports_have_the_keys_of_the_schema_and_no_others() {
    let text = include_str!("../../../../docs/report.schema.json");
    let (schema, reports): (Value, _) = (serde_json::from_str(text).unwrap(), reports());
    if let Some(fault) = first_fault(&schema, &reports) {
        panic!("{fault}");
    }
    let is_unused = |key: &String| {
        let mut without = schema.clone();
        *without.pointer_mut(key).unwrap() = json!(false);
        first_fault(&without, &reports).is_none()
    };
    let keys = keys(&schema, "");
    assert!(keys.contains(&"/$defs/offer/properties/action".to_owned()));
    assert_eq!(Vec::from_iter(keys.into_iter().filter(is_unused)), [""; 0]);
}
