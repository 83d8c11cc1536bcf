//! An `sbatch`, `srun` or `salloc` line: its options, its script, and the parts of a heterogeneous job.

use alloc::format;
use alloc::rc::Rc;
use alloc::vec::Vec;

use super::script::{self, Script};
use super::words::Word;
use super::{ClientRefusal, CommandReader, conflicts, getopt, job_options};
use crate::model::command::{CommandOption, GivenOption, JobOptions, Submission, Submitter};
use crate::model::hostlist;
use crate::model::option::JobOption;
use crate::model::span::Span;
use crate::syntax::catalog::Argument;
use crate::syntax::conf::last;
use crate::syntax::limits;
use crate::syntax::reader::Field;
use crate::syntax::source::file_name;
use crate::syntax::values::items;

impl CommandReader<'_, '_> {
    /// `None` if the program only prints its help.
    pub(super) fn submission(
        &mut self,
        program: Submitter,
        span: Span,
        arguments: &[Word],
    ) -> Result<Option<Submission>, ClientRefusal> {
        self.read_submission(program, span, arguments)
            .map_err(|refusal| ClientRefusal {
                text: program.signed(&refusal.text),
                ..refusal
            })
    }

    fn read_submission(
        &mut self,
        program: Submitter,
        span: Span,
        arguments: &[Word],
    ) -> Result<Option<Submission>, ClientRefusal> {
        let recorded = self.take_recorded();
        let (typed, operands) = self.command_line(program, arguments)?;
        let path = operands.first();
        let given = |option: CommandOption| {
            typed
                .iter()
                .rev()
                .find_map(|part| last(part, option.name()))
        };
        if CommandOption::ONLY_PRINTING
            .into_iter()
            .any(|option| given(option).is_some())
        {
            return Ok(None);
        }
        let script = match (path, given(CommandOption::Wrap)) {
            (None, _) if program == Submitter::Srun && given(CommandOption::Pty).is_none() => {
                return Err(ClientRefusal::new(
                    span,
                    "srun: fatal: No command given to execute.",
                ));
            }
            _ if program != Submitter::Sbatch => {
                let command: Vec<&str> = operands.iter().map(|word| word.text.as_str()).collect();
                let body = script::body([command.join(" ").as_str()].into_iter());
                Rc::new(Script {
                    body,
                    ..Script::default()
                })
            }
            (Some(path), Some(_)) => {
                return Err(ClientRefusal::sbatch(
                    path.span,
                    "Script arguments not permitted with --wrap option",
                ));
            }
            (Some(path), None) => self.script(path)?,
            (None, wrap) => Rc::new(script::wrapped(
                self.reader,
                wrap,
                self.config.site_script.runs(),
            )),
        };
        let count = typed.len().max(script.parts.len());
        if count > limits::HET_PARTS {
            return Err(ClientRefusal::new(
                span,
                format!("The limit is {} parts in a job.", limits::HET_PARTS),
            ));
        }
        let unnamed = if program == Submitter::Sbatch {
            "wrap"
        } else {
            "interactive"
        };
        let (mut parts, mut fields) = (Vec::with_capacity(count), Vec::<&Field>::new());
        for index in 0..count {
            fields.retain(|field| {
                JobOption::named(field.name).is_some_and(|option| option.row().is_carried_over)
            });
            fields.extend(script.parts.get(index).into_iter().flatten());
            let own = &typed[index.min(typed.len() - 1)];
            let mut all = script.parts.iter().chain(&typed).flatten();
            if let Some(foreign) = &script.foreign
                && !all.any(|field| field.name == JobOption::IgnorePbs.name())
            {
                fields.extend(foreign.as_ref().map_err(Clone::clone)?);
            }
            fields.extend(own);
            let mut options = JobOptions::default();
            for field in &fields {
                super::by_release::check(program.name(), field, self.config.release)?;
                job_options::apply(field, &mut options)
                    .map_err(|text| ClientRefusal::sbatch(field.span, &text))?;
            }
            options.given = self.given(&fields);
            self.bound_node_lists(&options);
            conflicts::settle(self.reader, self.config, &mut options)?;
            options
                .name
                .get_or_insert_with(|| path.map_or(unnamed, |path| file_name(&path.text)).into());
            self.count_jobs(
                options
                    .array
                    .as_deref()
                    .map_or(1, |array| self.array_tasks(array)),
                span,
            );
            parts.push(options.into());
        }
        Ok(Some(Submission {
            program,
            parts,
            body: script.body,
            steps: script.steps.clone(),
            script: script.text.clone(),
            recorded,
        }))
    }

    /// The controller expands these, and one with more names than there are nodes is pure waste.
    fn bound_node_lists(&mut self, options: &JobOptions) {
        for (option, list) in [
            (JobOption::Nodelist, &options.nodelist),
            (JobOption::Exclude, &options.exclude),
        ] {
            let count = list.as_deref().map_or(0, hostlist::count);
            let span = || options.origins.of(option).unwrap_or_default();
            if count > limits::NODES {
                self.reader.exceed(span(), limits::NODES, "nodes");
            } else if count > self.config.nodes.len() {
                self.reader.spend_names(count, span());
            }
        }
    }

    fn given(&self, fields: &[&Field]) -> Vec<GivenOption> {
        let scope = self.reader.catalog.scope("sbatch");
        let mut given = Vec::<GivenOption>::with_capacity(fields.len());
        for Field {
            name, value, span, ..
        } in fields
        {
            let Some(entry) = scope
                .named(name)
                .filter(|_| *name != CommandOption::Wrap.name())
            else {
                continue;
            };
            given.retain(|earlier| earlier.name != *name);
            let value =
                (!value.is_empty() || entry.argument == Argument::Required).then(|| value.clone());
            given.push(GivenOption {
                name,
                value,
                span: *span,
            });
        }
        given
    }

    /// The options between each two colons, and the script or command that follows them.
    fn command_line<'w>(
        &mut self,
        program: Submitter,
        mut words: &'w [Word],
    ) -> Result<(Vec<Vec<Field>>, &'w [Word]), ClientRefusal> {
        let mut parts = Vec::new();
        loop {
            let (options, rest) = getopt::job_options(self.reader.catalog, program.name(), words)?;
            parts.push(
                options
                    .into_iter()
                    .map(|(entry, pair)| self.reader.list(entry, pair))
                    .collect(),
            );
            match rest.split_first() {
                Some((word, after)) if word.text == ":" => words = after,
                _ => return Ok((parts, rest)),
            }
        }
    }

    fn script(&mut self, path: &Word) -> Result<Rc<Script>, ClientRefusal> {
        let Some((name, lines)) = self.sections.file(&path.text) else {
            let hint = format!(
                "Add the script as a section `-- {} --`, or use `--wrap`.",
                file_name(&path.text)
            );
            let refusal =
                ClientRefusal::sbatch(path.span, &format!("Unable to open file {}", path.text));
            return Err(ClientRefusal {
                hint: Some(hint),
                ..refusal
            });
        };
        let script = self.scripts.entry(name);
        script
            .or_insert_with(|| script::read(self.reader, lines, path.span).map(Rc::new))
            .clone()
    }

    /// How many jobs an array makes. One that the controller will refuse makes none.
    fn array_tasks(&self, array: &str) -> usize {
        let size = |item: &str| {
            let (range, step) = item.split_once(':').unwrap_or((item, "1"));
            let (low, high) = range.split_once('-').unwrap_or((range, range));
            let high = high
                .parse::<u32>()
                .ok()
                .filter(|high| *high < self.config.jobs.max_array_size)?;
            Some(
                high.checked_sub(low.parse().ok()?)?
                    .checked_div(step.parse().ok()?)? as usize
                    + 1,
            )
        };
        let ranges = array.split('%').next().unwrap_or_default();
        items(ranges)
            .filter_map(size)
            .fold(0, usize::saturating_add)
    }
}
