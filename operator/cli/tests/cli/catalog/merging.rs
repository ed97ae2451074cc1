//! The three-way merge.

use fastrand::Rng;
use remit_catalog::{Kind, Side, Spec, merge};
use serde_json::{Map, Value, json};

fn yaml(fields: &str) -> Value {
    serde_saphyr::from_str(&format!("{{{fields}}}")).unwrap()
}

#[test]
fn changes_that_do_not_meet_are_both_taken() {
    // The base, mine, theirs and the result.
    let cases = [
        ["a: 1, b: 1", "a: 2, b: 1", "a: 1, b: 3", "a: 2, b: 3"],
        ["a: 1, b: 1", "a: 2", "a: 2, b: 1, c: 1", "a: 2, c: 1"],
        ["m: {a: 1, b: 1}", "m: {a: 2, b: 1}", "m: {a: 1}", "m: {a: 2}"],
        ["l: [{name: p, v: 1}]", "l: [{name: p, v: 1, w: 1}]", "l: [{name: p, v: 2}]", "l: [{name: p, v: 2, w: 1}]"],
        ["", "l: [{name: p}]", "l: [{name: q}]", "l: [{name: p}, {name: q}]"],
        ["l: [{name: p}, {name: q}]", "l: [{name: p}]", "l: [{name: q}]", ""],
        ["l: [{name: p}]", "", "l: [{name: p}, {name: q}]", "l: [{name: q}]"],
        ["needs: [a, b]", "needs: [a, m, b]", "needs: [t, a, b]", "needs: [t, a, m, b]"],
        ["needs: [a, b]", "needs: [b, a]", "needs: [a, b, t]", "needs: [b, t, a]"],
        ["needs: [a, b]", "needs: [a, m, b]", "needs: [b, a]", "needs: [b, a, m]"],
        ["needs: [a, b]", "needs: [a, m, b]", "needs: [a, b, m]", "needs: [a, m, b]"],
        ["evidence: [a, b]", "evidence: [m, b]", "evidence: [a, t]", "evidence: [m, t]"],
        [r#"s: "a\nb\nc\n""#, r#"s: "M\nb\nc\n""#, r#"s: "a\nb\nT\n""#, r#"s: "M\nb\nT\n""#],
    ];
    for case in cases {
        let [base, mine, theirs, result] = case.map(yaml);
        assert_eq!(merge(&base, &mine, &theirs, Side::Catalog), (result, vec![]), "{case:?}");
    }
}

#[test]
fn changes_that_meet_are_a_conflict_for_either_side_to_win() {
    let cases = [
        (["a: 1", "a: 2", "a: 3"], "spec.a"),
        (["a: old", "", "a: new"], "spec.a"),
        (["", "m: {a: 1}", "m: {b: 1}"], "spec.m"),
        (["l: [{name: p, v: 1}]", "l: [{name: p, v: 2}]", "l: [{name: p, v: 3}]"], "spec.l[p].v"),
        (["l: [{name: p, v: 1}]", "l: [{name: p, v: 2}]", ""], "spec.l[p]"),
        (["l: [{name: p, v: 1}]", "", "l: [{name: p, v: 2}]"], "spec.l[p]"),
        (["", "l: [{name: p, task: {}}]", "l: [{name: p, agent: {}}]"], "spec.l[p]"),
        (["l: [{name: p}]", "l: [{name: p}, {name: p}]", "l: [{name: q}]"], "spec.l"),
        (["guardrails: [a, b]", "guardrails: [m, b]", "guardrails: [t, b]"], "spec.guardrails"),
        (["guardrails: [a, b]", "guardrails: [b]", "guardrails: [t, b]"], "spec.guardrails"),
        (["allow: [read, edit]", "allow: [read]", "allow: [read, edit, shell]"], "spec.allow"),
        (["command: [sh, a]", "command: [bash, a]", "command: [sh, b]"], "spec.command"),
    ];
    for (case, field) in cases {
        let [base, mine, theirs] = case.map(yaml);
        for (side, winner) in [(Side::Mine, &mine), (Side::Catalog, &theirs)] {
            let (result, conflicts) = merge(&base, &mine, &theirs, side);
            assert_eq!(&result, winner, "{case:?}");
            assert_eq!(conflicts.iter().map(ToString::to_string).collect::<Vec<_>>(), [field], "{case:?}");
        }
    }
}

#[test]
fn a_postponed_removal_is_remembered_in_its_place() {
    let [base, mine, mut theirs] =
        ["{name: q},", "{name: q, v: 1},", ""].map(|middle| yaml(&format!("l: [{{name: p}}, {middle} {{name: r}}]")));
    merge(&base, &mine, &theirs, Side::Mine).1[0].postpone(&base, &mut theirs);
    assert_eq!(theirs, base);
}

#[test]
fn a_spec_with_a_field_that_would_be_dropped_is_refused() {
    let spec = yaml("skills: [], opinions: [{name: a, guidance: b, weight: 2}]");
    let error = Spec::read(Kind::AgentRole, &spec).unwrap_err();
    assert_eq!(error.to_string(), "spec.opinions[0].weight: this release does not know that field");
}

const NAMES: [&str; 4] = ["p", "q", "r", "s"];

/// A spec, as its cells: for each name, a field of a map and two of a named item, which is there if either is.
type Cells = [[Option<u8>; 3]; 4];

fn changed(cells: Cells, rng: &mut Rng) -> Cells {
    cells.map(|row| row.map(|cell| if rng.u8(..4) == 0 { rng.bool().then(|| rng.u8(..3)) } else { cell }))
}

fn spec(cells: &Cells, rng: &mut Rng) -> Value {
    let (mut map, mut list) = (Map::new(), Vec::new());
    for (name, [field, first, second]) in NAMES.iter().zip(cells) {
        map.extend(field.map(|it| ((*name).to_owned(), json!(it))));
        let mut item = json!({"name": name, "first": first, "second": second});
        item.as_object_mut().unwrap().retain(|_, it| !it.is_null());
        list.extend(first.or(*second).map(|_| item));
    }
    if rng.u8(..4) == 0 {
        rng.shuffle(&mut list);
    }
    if list.is_empty() { json!({"map": map}) } else { json!({"map": map, "list": list}) }
}

fn cell(spec: &Value, row: usize, column: usize) -> Option<u8> {
    let item = spec["list"].as_array().into_iter().flatten().find(|it| it["name"] == NAMES[row]);
    let item = item.unwrap_or(&Value::Null);
    [&spec["map"][NAMES[row]], &item["first"], &item["second"]][column].as_u64().map(|it| it.try_into().unwrap())
}

#[test]
fn no_edit_is_lost_and_each_change_of_the_catalogs_is_taken_or_offered_again() {
    let mut conflicted = 0;
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let was = changed(NAMES.map(|_| [(rng.u8(..3) > 0).then_some(0); 3]), rng);
        let (ours, new) = (changed(was, rng), changed(was, rng));
        let [base, mine, theirs] = [was, ours, new].map(|cells| spec(&cells, rng));
        let (result, conflicts) = merge(&base, &mine, &theirs, Side::Mine);
        let fields: Vec<_> = conflicts.iter().map(ToString::to_string).collect();

        for (row, name) in NAMES.iter().enumerate() {
            let item = format!("spec.list[{name}]");
            let places = [format!("spec.map.{name}"), format!("{item}.first"), format!("{item}.second")];
            for (column, place) in places.iter().enumerate() {
                let is_offered = fields.iter().any(|field| place.starts_with(field));
                let [was, ours, new] = [was, ours, new].map(|cells| cells[row][column]);
                let expected = if is_offered || ours != was { ours } else { new };
                assert_eq!(cell(&result, row, column), expected, "seed {seed}, {place}");
                assert!(is_offered || new == was || new == expected, "seed {seed}, {place} is passed over");
            }
        }

        let mut remembered = theirs.clone();
        for conflict in &conflicts {
            conflict.postpone(&base, &mut remembered);
        }
        let (again, offered) = merge(&remembered, &result, &theirs, Side::Mine);
        assert_eq!(again, result, "seed {seed}");
        assert!(offered.len() == conflicts.len() && offered.iter().all(|it| conflicts.contains(it)), "seed {seed}");
        conflicted += usize::from(!conflicts.is_empty());
    }
    assert!((100..1900).contains(&conflicted), "{conflicted}");
}
