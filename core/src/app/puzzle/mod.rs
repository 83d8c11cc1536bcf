//! Endless practice. A puzzle is a lesson without a challenge, made from a set's seed and its number.
//!
//! Chance draws the cluster and the jobs, and a replay says what the answer is.

mod next_start;
mod waiting;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::session::Session;
use crate::judge::lesson::PuzzleId;
use crate::syntax::commands::workload::Random;

/// A draw that has no clear answer is thrown away.
const MOST_DRAWS: usize = 200;
const PASSES: &str = "# Predict here\nschedule\nbackfill\n";

struct Puzzle {
    introduction: String,
    scenario: String,
    question: String,
    choices: Vec<String>,
    /// An index into `choices`.
    answer: usize,
    because: String,
    proofs: Vec<String>,
}

/// The text of a lesson, which is the same for the same id.
pub fn puzzle(id: PuzzleId) -> Result<String, String> {
    let PuzzleId { set, number } = id;
    let mut random = Random(u64::from(set) << 32 | u64::from(number));
    let draw = match random.below(3) {
        0 => next_start::draw,
        _ => waiting::draw,
    };
    // It is drawn first, so that every place is as often the right one.
    let wanted = random.below(4) as usize;
    let puzzle = (0..MOST_DRAWS).find_map(|_| draw(&mut random, wanted));
    let puzzle = puzzle.ok_or(format!("set {set} has no puzzle {number}; try the next"))?;
    let mut text = format!(
        "Puzzle {number} of set {set}\n\n{}\n{}-- lesson --\nPuzzle: {set} {number}\nQuestion: {}\n",
        puzzle.introduction, puzzle.scenario, puzzle.question
    );
    for (place, choice) in puzzle.choices.iter().enumerate() {
        let key = if place == puzzle.answer {
            "Answer: "
        } else {
            "Choice: "
        };
        text.extend([key, choice, "\n"]);
    }
    text.extend(["Because: ", &puzzle.because, "\n"]);
    text.extend(
        puzzle
            .proofs
            .iter()
            .flat_map(|proof| ["Proof: ", proof, "\n"]),
    );
    Ok(text)
}

/// From `least` to `most`.
fn between(random: &mut Random, least: u32, most: u32) -> u32 {
    least + random.below(most + 1 - least)
}

fn played(scenario: &str) -> Session {
    let mut session = Session::new(scenario);
    session.work_through(u32::MAX);
    session
}
