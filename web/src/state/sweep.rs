//! A sweep's form and results, and the handing out of its runs.

use std::rc::Rc;

use slurmscope::app::sweep::{SweepResults, SweepRow, SweepTable, SweptSetting};
use slurmscope_engine::protocol::{Board, Bookmark, Edit, Origin, Request, Response};

use super::{Effect, State};

pub struct SweepState {
    /// Each setting's name and values, as typed.
    pub fields: Vec<[String; 2]>,
    pub fault: Option<String>,
    pub is_running: bool,
    /// The text that the results are of.
    pub text: Rc<String>,
    pub results: Option<SweepResults>,
    pub table: Option<SweepTable>,
    next_run: usize,
}

impl Default for SweepState {
    fn default() -> Self {
        Self {
            fields: vec![["bf_window".to_owned(), "720, 1440, 4320".to_owned()]],
            fault: None,
            is_running: false,
            text: Rc::default(),
            results: None,
            table: None,
            next_run: 0,
        }
    }
}

#[derive(Clone, Debug)]
pub enum SweepAction {
    /// A row of the form, and its name or its values.
    Type(usize, usize, String),
    AddSetting,
    RemoveSetting(usize),
    Start,
    Stop,
    /// From the worker at this place.
    Heard(usize, Box<Response>),
    /// Opens a combination beside the scenario as given.
    Compare(SweepRow),
}

#[derive(Clone, Debug, PartialEq)]
pub enum SweepOrder {
    /// Replaces the workers, and sends these to each.
    Start(Vec<Request>),
    Send(usize, Request),
    Stop,
}

impl SweepState {
    /// Its results are of a scenario that is no longer on screen. The form stays.
    pub(super) fn forget(&mut self) -> Option<Effect> {
        (self.results, self.table, self.fault, self.text) = Default::default();
        self.stop()
    }

    fn stop(&mut self) -> Option<Effect> {
        std::mem::take(&mut self.is_running).then_some(Effect::Sweep(SweepOrder::Stop))
    }

    fn filled(&self) -> impl Iterator<Item = &[String; 2]> {
        (self.fields.iter()).filter(|field| !field.concat().trim().is_empty())
    }

    /// The manual and the lessons write both as one word, which may be pasted as the name.
    fn part_names_from_values(&mut self) {
        for field in &mut self.fields {
            if let Some((name, values)) = field[0].split_once('=') {
                let lists = [values.trim(), field[1].trim()];
                let filled = Vec::from_iter(lists.into_iter().filter(|list| !list.is_empty()));
                *field = [name.to_owned(), filled.join(",")];
            }
        }
    }

    /// What a row that is half filled in lacks.
    fn gap(&self) -> Option<String> {
        self.filled()
            .find_map(|[name, values]| match (name.trim(), values.trim()) {
                ("", values) => Some(format!("Name the setting that is to take `{values}`.")),
                (name, "") => Some(format!("Give `{name}` some values, with commas between.")),
                _ => None,
            })
    }

    fn start(&mut self, text: Rc<String>) -> Effect {
        let plan = Request::PlanSweep(self.filled().map(|field| field.join("=")).collect());
        let load = Request::Load {
            revision: 0,
            bookmark: Bookmark::new(text.to_string(), Origin::Own),
            play: false,
        };
        (self.results, self.table, self.fault, self.next_run) = Default::default();
        (self.text, self.is_running) = (text, true);
        Effect::Sweep(SweepOrder::Start(vec![load, plan]))
    }

    fn hear(&mut self, worker: usize, response: Response) -> Option<Effect> {
        match response {
            _ if !self.is_running => return None,
            Response::SweepPlanned(Ok(empty)) => drop(self.results.get_or_insert(empty)),
            Response::SweepPlanned(Err(fault)) => {
                self.fault = Some(fault);
                return self.stop();
            }
            Response::SweepPlayed(result) => self.results.as_mut()?.add(*result),
            _ => return None,
        }
        let results = self.results.as_ref()?;
        self.table = Some(results.table());
        if results.played() == results.runs() {
            return self.stop();
        }
        let run = Some(self.next_run).filter(|run| *run < results.runs())?;
        self.next_run += 1;
        Some(Effect::Sweep(SweepOrder::Send(
            worker,
            Request::PlaySweep(run),
        )))
    }
}

impl State {
    pub(super) fn sweep(&mut self, action: SweepAction) -> Vec<Effect> {
        let sweep = &mut self.sweep;
        match action {
            SweepAction::Type(row, column, typed) => {
                if let Some(field) = sweep.fields.get_mut(row) {
                    field[column] = typed;
                }
            }
            SweepAction::AddSetting => sweep.fields.push(Default::default()),
            SweepAction::RemoveSetting(row) if row < sweep.fields.len() => {
                drop(sweep.fields.remove(row))
            }
            SweepAction::RemoveSetting(_) => {}
            SweepAction::Start => {
                sweep.part_names_from_values();
                sweep.fault = sweep.gap();
                if sweep.fault.is_none() {
                    return vec![sweep.start(self.scenario.shared_text()), self.remember()];
                }
            }
            SweepAction::Stop => return Vec::from_iter(sweep.stop()),
            SweepAction::Heard(worker, response) => {
                return Vec::from_iter(sweep.hear(worker, *response));
            }
            SweepAction::Compare(row) => return self.compare_combination(row),
        }
        vec![self.remember()]
    }

    fn compare_combination(&mut self, row: SweepRow) -> Vec<Effect> {
        let settings = self.sweep.table.iter().flat_map(|table| &table.settings);
        let chosen = settings
            .zip(row.values)
            .map(|(setting, value)| SweptSetting {
                name: setting.name.clone(),
                values: vec![value],
            });
        let (chosen, text) = (chosen.collect(), self.sweep.text.to_string());
        self.pinned = Some(Bookmark::new(text.clone(), self.origin.clone().edited()));
        let mut effects = self.request(Request::Pin(Some(text.clone())));
        effects.extend(self.edit(Edit::Set(text, chosen)));
        effects.extend(self.look(|view| view.board = Board::Comparison));
        effects.push(Effect::ScrollToBoards);
        effects
    }
}
