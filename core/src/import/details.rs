//! Adds the details of waiting jobs to a scenario that has a `state` section, but no longer the
//! output which that was made of. A link holds such a scenario.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;

use super::evidence::{Evidence, Sourced};
use super::write::Writer;
use crate::model::assumption::{Assumption, Extent, ExtentKind};
use crate::syntax::assumption;
use crate::syntax::catalog::Catalog;
use crate::syntax::source::Sections;

type Texts = BTreeMap<String, Vec<Sourced>>;

/// `None` unless the output shows only jobs that the state has as waiting, and of the same users.
/// Anything else could contradict what was worked out from the earlier output.
pub fn with_details(catalog: &Catalog, mut evidence: Evidence) -> Option<Texts> {
    let jobs = core::mem::take(&mut evidence.jobs);
    if evidence.shows_cluster() || evidence.submits() {
        return None;
    }
    evidence.jobs = jobs;
    let mut sections = evidence.sections.clone();
    (evidence.sections).retain(|name, _| !["state", "playground"].contains(&name.as_str()));
    let nothing_else = Sections::default();
    let fresh = Writer::write(catalog, &mut evidence, &nothing_else, 0)
        .ok()?
        .sections;

    let (state, mut ids) = (sections.get_mut("state")?, BTreeSet::new());
    let places: BTreeMap<String, usize> = (state.iter().enumerate())
        .filter_map(|(place, (_, line))| Some((id_of(line)?.into(), place)))
        .collect();
    let fresh_state = fresh.get("state")?;
    for ((_, head), (_, command)) in fresh_state.iter().zip(&fresh_state[1..]) {
        let Some(id) = id_of(head) else { continue };
        let place = *places.get(id)?;
        let [(_, old_head), (_, old_command)] = state.get_mut(place..place + 2)? else {
            return None;
        };
        let waits = |head: &str| head.split(' ').any(|word| word == "JobState=PENDING");
        if !waits(head) || !waits(old_head) || user_of(command) != user_of(old_command) {
            return None;
        }
        // Among jobs whose priorities are not shown, a real one would be out of scale.
        let is_ranked = old_head.contains(" Priority=");
        let words = head
            .split(' ')
            .filter(|word| is_ranked || !word.starts_with("Priority="));
        (*old_head, *old_command) = (words.collect::<Vec<_>>().join(" "), command.clone());
        ids.insert(String::from(id));
    }
    let notes = sections.entry("playground".into()).or_default();
    reassume(notes, fresh.get("playground")?, &ids);
    Some(sections)
}

fn id_of(line: &str) -> Option<&str> {
    line.strip_prefix("JobId=")?.split(' ').next()
}

fn user_of(command: &str) -> Option<&str> {
    Some(command.split_once('$')?.0.trim())
}

/// What was assumed of these jobs gives way to what still has to be.
fn reassume(notes: &mut Vec<Sourced>, fresh: &[Sourced], ids: &BTreeSet<String>) {
    let of_jobs =
        |line: &str| assumption::read(line).filter(|one| one.fact.about() == ExtentKind::Jobs);
    let is_about_any = |assumed: &Assumption| assumed.extent != Extent::Only(BTreeSet::new());
    notes.retain_mut(|(_, line)| {
        let Some(mut assumed) = of_jobs(line) else {
            return true;
        };
        match &mut assumed.extent {
            Extent::Only(names) => names.retain(|name| !ids.contains(name)),
            Extent::Except(names) => names.extend(ids.iter().cloned()),
        }
        *line = assumption::write(&assumed);
        is_about_any(&assumed)
    });
    for mut assumed in fresh.iter().filter_map(|(_, line)| of_jobs(line)) {
        let covered = ids.iter().filter(|id| assumed.extent.covers(id));
        assumed.extent = Extent::Only(covered.cloned().collect());
        notes.extend(is_about_any(&assumed).then(|| (0, assumption::write(&assumed))));
    }
}

#[cfg(test)]
mod tests {
    use crate::app::{Address, Focus, Session};
    use crate::import::import;

    #[test]
    fn a_waiting_jobs_details_join_a_scenario_without_its_first_output() {
        let first = "NodeName=n1 CPUTot=4 RealMemory=8000 State=IDLE Partitions=main\n\n\
            JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)\n    \
                7      main      fit    alice PD       0:00      1 (Resources)\n    \
                8      main      fit    alice PD       0:00      1 (Priority)\n";
        let details = "JobId=7 JobName=fit UserId=alice(1000) JobState=PENDING Reason=Resources Priority=90 \
            Partition=main TimeLimit=02:00:00 NumNodes=1 NumCPUs=3 NumTasks=3 CPUs/Task=1 MinCPUsNode=1 MinMemoryNode=1G\n";
        let scenario = import(&[("", first)]).unwrap().scenario;
        let add = |more: &str| import(&[("a.case", &scenario), ("", more)]);
        let mut session = Session::new(&add(details).unwrap().scenario);
        while !session.work().finished {}
        let rows = session.rows(&Address::END, &Focus::default()).waiting;
        let asked: Vec<_> = rows.iter().map(|row| (&*row.job, &*row.request)).collect();
        assert_eq!(asked, [("7", "3 CPUs, 1 GB"), ("8", "size not shown")]);
        for (own, other) in [("alice", "bob"), ("JobId=7", "JobId=9")] {
            assert!(add(&details.replace(own, other)).is_err());
        }
    }
}
