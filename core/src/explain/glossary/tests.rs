use super::*;

const SECTIONS: [&str; 6] = [
    "reasons",
    "job states",
    "errors",
    "drain reasons",
    "log",
    "node states",
];

fn reasons_of_the_reference() -> impl Iterator<Item = &'static str> {
    include_str!("reasons-26.05.txt").split_whitespace()
}

#[test]
fn every_reason_of_slurm_and_of_the_engine_has_an_entry() {
    let source = include_str!("../../model/reason.rs");
    let body = source.split("pub enum Reason {").nth(1).unwrap();
    let variants = body.split('}').next().unwrap().lines();
    let named = variants.filter_map(|line| line.trim().strip_suffix(','));
    let engine: Vec<&str> = named.filter(|name| !name.contains('(')).collect();
    assert!(engine.len() > 25);
    let all = reasons_of_the_reference().chain(engine);
    let missing: Vec<_> = all.filter(|name| reason(name).is_none()).collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn every_error_of_the_engine_has_an_entry() {
    let source = include_str!("../../model/reason.rs");
    let texts: Vec<&str> = source
        .split("#[error(")
        .skip(1)
        .filter_map(|rest| rest.split('"').nth(1))
        .filter(|text| !text.contains("{0}"))
        .collect();
    assert!(texts.len() > 50);
    let missing: Vec<_> = texts.iter().filter(|text| error(text).is_none()).collect();
    assert_eq!(missing, [&""; 0]);
}

#[test]
fn every_entry_is_whole_and_says_what_to_run_unless_it_names_its_cause() {
    let listed = SECTIONS.iter().flat_map(|section| {
        crate::syntax::catalog::glossary::keys(section)
            .map(|(_, key)| table::find(section, |other| other == key))
    });
    for entry in listed.chain(reasons_of_the_reference().map(reason)) {
        let entry = entry.unwrap();
        assert!(entry.meaning.ends_with('.'), "{entry:?}");
        assert!(entry.meaning.len() <= 170, "{entry:?}");
        assert!(!entry.meaning.contains('{'), "{entry:?}");
        assert_eq!(
            entry.causes.is_empty(),
            entry.topics.is_empty(),
            "{entry:?}"
        );
        assert!(!entry.next(&Names::default()).contains(&String::new()));
    }
}

#[test]
fn a_limit_is_composed_of_its_owner_resource_and_scope() {
    let entry = reason("(QOSMaxGRESPerUser)").unwrap();
    assert!(
        entry
            .meaning
            .contains("more GPUs or other GRES than the QOS")
    );
    assert_eq!(entry.limit.unwrap().resource, "gres");
    assert_eq!(
        reason("AssocGrpJobsLimit").unwrap().topics[0],
        "associations"
    );
    assert_eq!(reason("PriorityType"), None);
}

#[test]
fn the_longest_words_win_in_either_spelling() {
    let entry = reason("ReqNodeNotAvail,_Reserved_for_maintenance").unwrap();
    assert_eq!(entry.topics[0], "reservations");
    let states = node_states("alloc#");
    assert_eq!(
        [states[0].name, states[1].name],
        ["ALLOCATED", "POWERING_UP"]
    );
}

#[test]
fn dynamic_future_is_no_outage() {
    let is_out = |text| {
        node_states(text)
            .iter()
            .any(|state| state.checks.contains(&Check::Outage))
    };
    assert!(is_out("FUTURE") && !is_out("IDLE+DYNAMIC_FUTURE"));
}

#[test]
fn names_are_quoted_or_left_out() {
    let names = Names {
        node: "n[1-2];reboot".into(),
        partition: "--help".into(),
        ..Names::default()
    };
    assert_eq!(
        command("node", &names),
        "scontrol -d show node 'n[1-2];reboot'"
    );
    assert_eq!(command("partition", &names), "scontrol -a show partition");
    assert_eq!(command("mine", &names), "squeue -l -u $USER");
}
