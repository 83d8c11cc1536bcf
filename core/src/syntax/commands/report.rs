//! The options of the commands that only print. What their values mean is for `report` to say.

use alloc::rc::Rc;

use super::words::Word;
use super::{ClientRefusal, CommandReader, getopt};
use crate::model::command::{Action, Report};

const PROGRAMS: [&str; 7] = [
    "sacct", "sacctmgr", "scontrol", "sinfo", "sprio", "squeue", "sshare",
];

impl CommandReader<'_, '_> {
    /// `words` begin with the program, whose options the catalog lists under its name.
    pub(super) fn report(&mut self, mut words: &[Word]) -> Result<Action, ClientRefusal> {
        let typed = words.split_off_first().map_or("", |word| &word.text);
        let program = PROGRAMS
            .into_iter()
            .find(|name| name.eq_ignore_ascii_case(typed));
        let program = program.expect("only these programs print reports");
        let mut report = Report {
            program: program.into(),
            ..Report::default()
        };
        while !words.is_empty() {
            let options;
            (options, words) = getopt::options(self.reader.catalog.scope(program), words)?;
            for (entry, pair) in options {
                let field = self.reader.list(entry, pair);
                report.options.push((field.name, field.value));
            }
            report
                .words
                .extend(words.split_off_first().map(|word| word.text.clone()));
        }
        Ok(Action::Report(Rc::new(report)))
    }
}
