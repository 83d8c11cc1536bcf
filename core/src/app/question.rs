//! A question is answered by the replay, or by the paste where that tells more.

use alloc::string::String;

use crate::explain::evidence::Paste;
use crate::explain::question;
use crate::explain::target::QuestionTarget;
use crate::model::assumption::Fact;
use crate::model::command::Action;
use crate::model::job::Job;
use crate::model::reason::Reason;
use crate::playback::{History, Player};
use crate::view::{Answer, Subject};

/// A subject as the replay and the paste each know it. At least one of them does.
pub(super) struct ResolvedSubject<'a> {
    target: Option<QuestionTarget>,
    pasted: Option<(&'a Paste, Subject)>,
}

impl<'a> ResolvedSubject<'a> {
    pub fn find(
        history: &History,
        player: &Player,
        paste: &'a Paste,
        subject: &Subject,
    ) -> Result<Self, String> {
        let find = |subject: &Subject| QuestionTarget::find(history, player, subject);
        let submission = paste.submission();
        let submitted = submission.as_ref().and_then(|own| find(own).ok());
        let found = find(subject);
        let is_the_pastes = match (subject, &found) {
            (Subject::Paste, _) => true,
            _ if paste.has(subject) => false,
            (_, Ok(target)) => submitted == Some(*target),
            // A submission to which Slurm gave no id would be the first job of a replay.
            (Subject::Job(name), Err(_)) => {
                submission.is_some_and(|own| name == "1" || own == *subject)
            }
            (Subject::Node(_), Err(_)) => false,
        };
        let pasted = if is_the_pastes {
            &Subject::Paste
        } else {
            subject
        };
        let target = match found {
            Ok(target) => Some(target),
            Err(fault) if !paste.has(pasted) => return Err(fault),
            Err(_) => submitted.filter(|_| is_the_pastes || paste.has_made(subject)),
        };
        // Where a past job ran on a cluster that was made up says nothing of what became of it.
        let scenario = &player.scenario;
        let is_made_up =
            player.begun == scenario.commands.len() && scenario.assumes(Fact::NodeCpus);
        let target = target.filter(|_| !(is_made_up && paste.is_past(pasted)));
        let speaks = paste.has(pasted) && (target.is_none() || !has_moved_on(player));
        Ok(Self {
            target,
            pasted: speaks.then(|| (paste, pasted.clone())),
        })
    }

    /// The answer without its fixes.
    pub fn answer(&self, history: &mut History, player: &Player) -> Answer {
        let (mut answer, _) = self.weigh(history, player);
        if let Some((paste, _)) = self.pasted {
            paste.spare_repeats(&mut answer);
        }
        answer
    }

    pub fn started_job<'p>(&self, player: &'p Player) -> Option<&'p Job> {
        match self.target? {
            QuestionTarget::Job(label) => player
                .controller()
                .jobs
                .find(label)
                .filter(|job| !job.is_pending()),
            _ => None,
        }
    }

    /// Fixes are tried only where the answer is the replay's.
    pub fn target_of_fixes(
        &self,
        history: &mut History,
        player: &Player,
    ) -> Option<QuestionTarget> {
        self.target
            .filter(|_| self.pasted.is_none() || self.weigh(history, player).1)
    }

    /// The answer, and whether it is the replay's.
    fn weigh(&self, history: &mut History, player: &Player) -> (Answer, bool) {
        let told = (self.pasted.as_ref()).and_then(|(paste, subject)| paste.answer(subject));
        let replayed = (self.target).map(|target| question::answer(history, player, target));
        let is_refused = matches!(self.target, Some(QuestionTarget::Refusal(_)));
        match (told, replayed) {
            (Some(told), Some(replayed)) if !told.outweighs(&replayed, is_refused) => {
                (replayed, true)
            }
            // The replay knows best what is missing, and so what moves the question on.
            (Some(told), Some(replayed))
                if lacks_output(&told.answer) && lacks_output(&replayed) =>
            {
                let next = replayed.next;
                (
                    Answer {
                        next,
                        ..told.answer
                    },
                    false,
                )
            }
            (Some(told), _) => (told.answer, false),
            (None, replayed) => (replayed.unwrap_or_default(), true),
        }
    }
}

/// For a job that waits its turn, of which a paste alone can tell only the outline.
fn lacks_output(answer: &Answer) -> bool {
    !answer.next.is_empty()
        && matches!(
            Reason::read(&answer.reason),
            (Reason::Priority | Reason::Resources, None)
        )
}

/// Whether time has passed or something has been changed since the moment of the paste.
fn has_moved_on(player: &Player) -> bool {
    let mut begun = player.scenario.commands[..player.begun].iter();
    begun.any(|command| {
        matches!(
            command.action,
            Action::Advance(_)
                | Action::Run(_)
                | Action::Cancel(_)
                | Action::Jobs(..)
                | Action::UpdateJobs(_)
                | Action::UpdateNodes(_)
                | Action::Partition(_)
        )
    })
}
