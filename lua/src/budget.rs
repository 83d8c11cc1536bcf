//! Watches a script as it runs: what it spends, where it is, and which line gave its result.

use std::cell::RefCell;
use std::rc::Rc;

use lua_vm::api;
use lua_vm::debug::{self, LuaDebug};
use lua_vm::state::LuaState;
use omnilua::{Lua, Result, Sandbox, SandboxConfig};

const STEPS: u64 = 1_000_000;
const BYTES: usize = 32 << 20;

/// Steps between two checks. A string that doubles at each step gets little past the cap.
const INTERVAL: u32 = 4;
/// Checks between two looks at the script's line.
const CHECKS_TO_A_LOOK: u32 = 61;
/// One step can compare or move a whole string or table, so steps cost more once one is large.
const BYTES_TO_A_STEP: usize = 4096;

// Lua's numbers for a hook's events.
const RETURN: i32 = 1;
const COUNT: i32 = 3;

/// A file of the script, and a line in it.
type Place = (String, i32);

#[derive(Clone, Default)]
pub struct Budget(Rc<RefCell<Watch>>);

#[derive(Default)]
struct Watch {
    has_begun: bool,
    checks: u32,
    /// In use at the last check. `None` lets the next check's growth pass.
    bytes: Option<usize>,
    /// Between two checks, which no string or table can exceed by much.
    largest_growth: usize,
    /// Steps that library functions have taken since the last check.
    owed: u64,
    place: Option<Place>,
    /// The number that functions last returned, and the first of them to do so.
    returned: Option<(f64, Place)>,
}

impl Budget {
    pub fn watching(state: &mut LuaState) -> Self {
        let budget = Self::default();
        let watch = budget.0.clone();
        let hook = move |state: &mut LuaState, event: &LuaDebug| match watch.borrow_mut() {
            watch if !watch.has_begun => {}
            mut watch if event.event == COUNT => watch.check(state),
            mut watch => watch.note_return(state, event),
        };
        // The sandbox adds the counting.
        debug::set_hook(state, Some(Box::new(hook)), 1 << RETURN, 0);
        budget
    }

    pub fn begin(&self, lua: &Lua) -> Result<Sandbox> {
        let in_use = lua.gc().count()? as usize * 1024;
        self.0.borrow_mut().has_begun = true;
        lua.install_sandbox(SandboxConfig {
            instruction_limit: Some(STEPS),
            memory_limit_bytes: Some(in_use + BYTES),
            check_interval: INTERVAL,
            remove_globals: Vec::new(),
        })
    }

    /// Tells whether a call that takes so many steps may begin.
    pub fn spend(&self, steps: u64) -> bool {
        let owed = &mut self.0.borrow_mut().owed;
        *owed = owed.saturating_add(steps);
        *owed < STEPS
    }

    /// Compiling a file makes many small things at once.
    pub fn excuse_growth(&self) {
        let mut watch = self.0.borrow_mut();
        (watch.bytes, watch.largest_growth) = (None, 0);
    }

    /// Where the script lately was.
    pub fn place(&self) -> Option<Place> {
        self.0.borrow().place.clone()
    }

    pub fn origin_of(&self, code: Option<f64>) -> Option<Place> {
        let (value, place) = self.0.borrow().returned.clone()?;
        (Some(value) == code).then_some(place)
    }
}

impl Watch {
    fn check(&mut self, state: &mut LuaState) {
        let bytes = state.global().total_bytes();
        let growth = bytes.saturating_sub(self.bytes.replace(bytes).unwrap_or(bytes));
        self.largest_growth = self.largest_growth.max(growth);
        self.checks += 1;
        let extra = (self.largest_growth / BYTES_TO_A_STEP) as u64;
        let is_costly = growth > BYTES_TO_A_STEP || self.owed > 0;
        if is_costly || self.checks.is_multiple_of(CHECKS_TO_A_LOOK) {
            let innermost = (0..4).find_map(|level| place(state, level));
            self.place = innermost.or(self.place.take());
        }
        // If that is too much, the sandbox's next check stops the script.
        state.sandbox_charge(std::mem::take(&mut self.owed).saturating_add(extra));
    }

    fn note_return(&mut self, state: &mut LuaState, event: &LuaDebug) {
        let first = i32::from(event.ftransfer);
        if event.ntransfer == 0 || debug::get_local(state, Some(event), first).is_none() {
            return;
        }
        let known = self.returned.as_ref().map(|(value, _)| *value);
        let value = api::to_number_x(state, -1).filter(|value| Some(*value) != known);
        if let Some(found) = value.and_then(|value| Some((value, place(state, 0)?))) {
            self.returned = Some(found);
        }
    }
}

/// `None` unless the function at this level of the stack is from one of the script's files.
fn place(state: &mut LuaState, level: i32) -> Option<Place> {
    let mut frame = LuaDebug::default();
    if !debug::get_stack(state, level, &mut frame) {
        return None;
    }
    debug::get_info(state, b"Sl", &mut frame);
    let file = frame.source.as_ref()?.strip_prefix(b"@/etc/slurm/")?;
    Some((String::from_utf8_lossy(file).into(), frame.currentline))
}
