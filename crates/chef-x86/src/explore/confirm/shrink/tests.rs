use super::{Trial, shrink};
use crate::run_folder::Inputs;
use chef_engine::InputValue;
use serde_json::{Value, json};

fn parse(inputs: &Value) -> Inputs {
    serde_json::from_str(&inputs.to_string()).unwrap()
}

/// `holds` gives `None` for what the test rejects.
fn shrunk(start: Value, holds: impl Fn(&Value) -> Option<bool>) -> Value {
    assert_eq!(holds(&start), Some(true));
    json!(shrink(
        parse(&start),
        &mut |inputs| match holds(&json!(inputs)) {
            Some(true) => Trial::Holds(inputs.clone()),
            Some(false) => Trial::Differs,
            None => Trial::Rejected,
        }
    ))
}

#[test]
fn text_gets_shorter_and_then_plainer() {
    let text = |start: &str, holds: fn(&str) -> Option<bool>| {
        shrunk(json!({"s": start}), |it| holds(it["s"].as_str()?))["s"].clone()
    };
    assert_eq!(
        text("\0\0x@\x7f\0@\x01", |s| Some(s.matches('@').count() == 2)),
        "@@"
    );
    assert_eq!(
        text("\0\0\0@", |s| (s.len() == 4).then(|| s.ends_with('@'))),
        "aaa@"
    );
    assert_eq!(
        text("\x1c7", |s| Some(
            s.len() > 1 && !s.contains(char::is_alphabetic)
        )),
        "00"
    );
    assert_eq!(text("\0\u{10ffff}", |s| Some(!s.is_ascii())), "é");
    assert_eq!(
        text("\0-\0", |s| Some(
            s.len() == 3 && s[..1] == s[2..] && &s[1..2] == "-"
        )),
        "a-a"
    );
    let is_nested = |s: &str| {
        Some(
            s.contains('!') && s.trim_matches(['(', ')']) == "!" && s.find('!')? * 2 + 1 == s.len(),
        )
    };
    assert_eq!(text("(((!)))", is_nested), "!");
}

#[test]
fn integers_go_towards_zero_within_their_bounds() {
    let number = |start: i64, holds: fn(i64) -> Option<bool>| {
        shrunk(json!({"n": start}), |it| holds(it["n"].as_i64()?))["n"].clone()
    };
    assert_eq!(number(i64::MAX, |n| Some(n > 1000)), 1001);
    assert_eq!(number(-77_777, |n| (n <= -500).then_some(true)), -500);
    assert_eq!(number(-77_777, |n| Some(n.abs() >= 500)), 500);
    assert_eq!(number(7003, |n| Some(n % 7 == 3)), 3);
    assert_eq!(number(0x7f12_3441, |n| Some(n & 0xff == 0x41)), 0x41);
}

#[test]
fn floats_get_few_digits() {
    let float = |start: f64, holds: fn(f64) -> bool| {
        let read = |inputs: &Value| match parse(inputs).0.first()?.1 {
            InputValue::Float(bits) => Some(f64::from_bits(bits)),
            _ => None,
        };
        let start = Inputs(vec![("x".into(), InputValue::Float(start.to_bits()))]);
        read(&shrunk(json!(start), |it| read(it).map(holds))).unwrap()
    };
    assert_eq!(float(1.234_567e300, |x| x > 1000.5), 2000.0);
    assert_eq!(float(-5e-324, |x| x < 0.0), -1.0);
    assert_eq!(float(3.129_876_5, |x| 3.12 < x && x < 3.135), 3.13);
    assert_eq!(float(-f64::NAN, |x| !x.is_finite()), f64::INFINITY);
    assert!(float(-f64::NAN, f64::is_nan).is_sign_positive());
}

#[test]
fn nested_and_equal_values_shrink_and_keys_stay() {
    let start = json!({"v": [{"dict": [["\0", 900]]}, {"tuple": [true, null, {"bytes": "00ff"}]}], "n": 900});
    let holds = |it: &Value| {
        let is_equal = it["v"][0]["dict"][0][1] == it["n"];
        Some(is_equal && it["n"].as_i64()? > 20 && it["v"][1]["tuple"][2]["bytes"] != "")
    };
    let expected =
        json!({"v": [{"dict": [["\0", 21]]}, {"tuple": [false, null, {"bytes": "61"}]}], "n": 21});
    assert_eq!(shrunk(start, holds), expected);
}

#[test]
fn a_length_that_is_an_input_follows() {
    let items = json!({"xs.length": 3, "xs[0]": 1, "xs[1]": 2, "xs[2]": 77});
    let has_77 = |it: &Value| {
        let items = (0..it["xs.length"].as_i64()?).map(|at| it[format!("xs[{at}]")].as_i64());
        Some(items.collect::<Option<Vec<_>>>()?.contains(&77))
    };
    assert_eq!(shrunk(items, has_77), json!({"xs.length": 1, "xs[0]": 77}));

    let sized = |it: &Value| {
        let text = it["s"].as_str()?;
        (it["n"] == text.len()).then(|| text.contains('!'))
    };
    assert_eq!(
        shrunk(json!({"n": 5, "s": "ab!cd"}), sized),
        json!({"n": 1, "s": "!"})
    );
}

#[test]
fn no_run_follows_the_last_that_is_allowed() {
    let (start, mut runs) = (parse(&json!({"s": "x".repeat(60_000), "n": 99})), 0);
    let result = shrink(start.clone(), &mut |_| {
        runs += 1;
        if runs < 5 {
            Trial::Differs
        } else {
            Trial::Spent
        }
    });
    assert_eq!((result, runs), (start, 5));
}
