//! Where the job in focus stands against each limit and licence.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::controller::Controller;
use crate::explain::words;
use crate::model::arrange::Arrange;
use crate::model::command::Limit;
use crate::model::ids::JobId;
use crate::model::job::Job;
use crate::model::obstacle::limit::{self, Holder};
use crate::model::time::Duration;
use crate::policy::licences;
use crate::view::{Gauge, Part, Seconds};

/// More minutes than these stand for a job without a time limit.
const ENDLESS: u64 = (Duration::YEAR.0 / 60 * 100) as u64;

pub fn gauges(controller: &Controller, job: &Job) -> Vec<Gauge> {
    let of_limits = controller.limits().gauges(job).into_iter().map(|gauge| {
        let claims: Vec<(JobId, u64)> = gauge
            .claims
            .iter()
            .map(|claim| (claim.job, claim.amount))
            .collect();
        let (name, unit) = (limit_name(&gauge), Unit::of(&gauge));
        let line = Some(gauge.span.line).filter(|line| *line > 0);
        let bound = Bound::of(gauge.limit);
        let shown = Gauge {
            name,
            sentence: String::new(),
            holds_job: false,
            limit: gauge.value,
            used: gauge.used,
            parts: Vec::new(),
            asked: gauge.asked,
            frees_at: None,
            line,
        };
        filled(bound.judge(shown, unit, job), claims, controller)
    });
    let of_licences = job.licences.asked.iter().map(|(licence, asked)| {
        let (name, total) = &controller.config.licences[*licence];
        let held = controller
            .jobs
            .started()
            .flat_map(|other| licences::held(other).map(move |held| (other.id, held)));
        let claims: Vec<(JobId, u64)> = held
            .filter(|(_, (held, _))| held == licence)
            .map(|(id, (_, count))| (id, count.into()))
            .collect();
        let gauge = Gauge {
            name: format!("Licence {name}"),
            sentence: String::new(),
            holds_job: false,
            limit: (*total).into(),
            used: claims.iter().map(|(_, count)| count).sum(),
            parts: Vec::new(),
            asked: (*asked).into(),
            frees_at: None,
            line: controller
                .config
                .origins
                .of("Licenses")
                .map(|span| span.line),
        };
        filled(
            Bound::AllJobs.judge(gauge, Unit::Things("licence"), job),
            claims,
            controller,
        )
    });
    of_limits.chain(of_licences).collect()
}

/// Adds who uses it, and when their time limits free enough.
fn filled(gauge: Gauge, claims: Vec<(JobId, u64)>, controller: &Controller) -> Gauge {
    let mut claims: Vec<(&Job, u64)> = claims
        .into_iter()
        .filter_map(|(id, amount)| Some((controller.jobs.get(id)?, amount)))
        .collect();
    claims.arrange_by_key(|(job, _)| (job.is_pending(), job.times.end));
    let mut excess = gauge
        .used
        .saturating_add(gauge.asked)
        .saturating_sub(gauge.limit);
    let last = claims
        .iter()
        .filter(|(job, _)| gauge.holds_job && !job.is_pending())
        .find(|(_, amount)| {
            excess = excess.saturating_sub(*amount);
            excess == 0
        });
    let frees_at: Option<Seconds> = last.and_then(|(job, _)| job.times.end).map(|end| end.0);
    let parts = claims
        .iter()
        .map(|(job, amount)| Part {
            job: job.label().to_string(),
            amount: *amount,
        })
        .collect();
    Gauge {
        parts,
        frees_at,
        ..gauge
    }
}

fn limit_name(gauge: &limit::LimitUsage) -> String {
    let resource = gauge
        .resource
        .as_ref()
        .map_or(String::new(), |resource| format!(" {resource}"));
    let holder = match &gauge.holder {
        Holder::Account(account) => format!("account {account}"),
        Holder::User { user, account } => format!("{user} in {account}"),
        Holder::Qos(qos) => format!("QOS {qos}"),
    };
    format!("{}{resource} of {holder}", gauge.limit.name())
}

/// What a limit counts. Names are in the singular.
#[derive(Clone, Copy)]
enum Unit<'a> {
    Minutes,
    Megabytes,
    /// Of a resource, by Slurm's name for it.
    ResourceMinutes(&'a str),
    /// Such as `gres/gpu`, which has no plural.
    Resource(&'a str),
    Things(&'a str),
}

impl<'a> Unit<'a> {
    fn of(gauge: &'a limit::LimitUsage) -> Self {
        match (gauge.resource.as_deref(), gauge.limit.is_of_minutes()) {
            (None, true) => Self::Minutes,
            (None, false) => Self::Things("job"),
            (Some(resource), true) => Self::ResourceMinutes(resource),
            (Some("mem"), _) => Self::Megabytes,
            (Some("cpu"), _) => Self::Things("CPU"),
            (Some("billing"), _) => Self::Things("billing unit"),
            (Some("node"), _) => Self::Things("node"),
            (Some(resource), _) => Self::Resource(resource),
        }
    }

    fn amount(self, number: u64) -> String {
        match self {
            Self::Minutes => words::duration(Duration::minutes(number.min(ENDLESS) as i64)),
            Self::Megabytes => words::memory(number),
            Self::ResourceMinutes(resource) => words::count(number, &format!("{resource} minute")),
            Self::Resource(resource) => format!("{number} {resource}"),
            Self::Things(name) => words::count(number, name),
        }
    }
}

/// What a limit is a limit on.
#[derive(Clone, Copy)]
enum Bound {
    AllJobs,
    EachJob,
    /// The least that each job must ask for.
    Minimum,
}

impl Bound {
    fn of(limit: Limit) -> Self {
        match limit {
            Limit::MinTresPerJob => Self::Minimum,
            Limit::MaxWall
            | Limit::MaxTresPerJob
            | Limit::MaxTresPerNode
            | Limit::MaxTresMinsPerJob => Self::EachJob,
            _ => Self::AllJobs,
        }
    }

    /// Fills in the sentence and the verdict. A job that has started is counted in `used`.
    fn judge(self, mut gauge: Gauge, unit: Unit, job: &Job) -> Gauge {
        let Gauge {
            limit, used, asked, ..
        } = gauge;
        let (most, own) = (unit.amount(limit), unit.amount(asked));
        let in_use = match unit {
            Unit::Megabytes | Unit::Minutes => unit.amount(used),
            _ => used.to_string(),
        };
        let (sentence, is_broken) = match self {
            Self::Minimum => (
                format!("A job must ask for at least {most}, and this one asks for {own}."),
                asked < limit,
            ),
            Self::EachJob
                if asked >= ENDLESS && matches!(unit, Unit::Minutes | Unit::ResourceMinutes(_)) =>
            {
                (
                    format!("A job may have up to {most}, and this one has no time limit."),
                    true,
                )
            }
            Self::EachJob => (
                format!("A job may have up to {most}, and this one asks for {own}."),
                asked > limit,
            ),
            Self::AllJobs if job.is_pending() => (
                format!("In use: {in_use} of {most}. This job would add {own}."),
                asked > 0 && used.saturating_add(asked) > limit,
            ),
            Self::AllJobs => {
                gauge.asked = 0;
                (format!("In use: {in_use} of {most}, with this job."), false)
            }
        };
        Gauge {
            sentence,
            holds_job: is_broken && job.is_pending(),
            ..gauge
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::app::{Address, Focus, Session};

    fn read(limit: &str, options: &str) -> (String, bool) {
        let mut session = Session::new(&format!(
            "-- slurm.conf --\nAccountingStorageType=accounting_storage/slurmdbd\nAccountingStorageEnforce=limits\n\
             NodeName=n CPUs=8\nPartitionName=p Nodes=n Default=YES\n-- commands --\nsacctmgr -i add account a\n\
             sacctmgr -i add user bob Account=a\nsacctmgr -i modify qos normal set {limit}\nbob$ sbatch {options}\n"
        ));
        while !session.work().finished {}
        let focus = Focus {
            job: Some("1".into()),
            ..Focus::default()
        };
        let gauge = session.frame(&Address::END, &focus).policy.gauges.remove(0);
        (gauge.sentence, gauge.holds_job)
    }

    #[test]
    fn each_kind_of_limit_is_read_its_own_way() {
        for (limit, options, said, holds) in [
            (
                "MinTRESPerJob=cpu=4",
                "-n1",
                "at least 4 CPUs, and this one asks for 1 CPU.",
                true,
            ),
            ("MinTRESPerJob=cpu=4", "-n6", "at least 4 CPUs", false),
            (
                "MaxWall=60",
                "-t90",
                "up to 1 h, and this one asks for 1 h 30 min.",
                true,
            ),
            (
                "GrpTRES=cpu=4",
                "-n6",
                "0 of 4 CPUs. This job would add 6 CPUs.",
                true,
            ),
            (
                "GrpTRES=cpu=4",
                "-n4\nschedule",
                "4 of 4 CPUs, with this job.",
                false,
            ),
        ] {
            let (sentence, holds_job) = read(limit, options);
            assert!(
                sentence.contains(said) && holds_job == holds,
                "{sentence} {holds_job}"
            );
        }
    }
}
