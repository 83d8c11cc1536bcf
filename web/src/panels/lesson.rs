//! A lesson as its learner sees it, and as its author does.

use slurmscope::app::{Lesson, Prediction, PuzzleId, Verdict};
use slurmscope_engine::protocol::{Bookmark, Cause, Edit, Origin, Review};
use yew::prelude::*;

use super::markup::{element, prose};
use super::{Ui, library};
use crate::state::{Action, Dialog};
use crate::widgets::Icon;

pub fn view(ui: &Ui) -> Html {
    let body = match ui.state.lesson() {
        Some(lesson) => taking(ui, lesson),
        None => writing(ui),
    };
    html! { <section class="panel lesson" aria-label="Lesson">{body}</section> }
}

fn taking(ui: &Ui, lesson: &Lesson) -> Html {
    let learned = ui
        .state
        .learned(&lesson.key, &lesson.title)
        .cloned()
        .unwrap_or_default();
    let predicted = ui.state.pause().is_none();
    let leave = Bookmark::new(ui.state.scenario.text().to_owned(), Origin::Own);
    html! {
        <>
            <div>
                {element("small", "", if lesson.puzzle.is_some() { "Practice" } else { "Lesson" })}
                {element("h2", "", lesson.title.clone())}
                {element("p", "", prose(&lesson.introduction))}
            </div>
            {prediction(ui, &lesson.prediction, predicted.then_some(&learned.choice))}
            {match lesson.puzzle {
                Some(id) => Some(practice(ui, id, predicted)),
                None => predicted.then(|| challenge(ui, lesson, learned.hints)),
            }}
            <div class="ways-out" hidden={!ui.options.page}>
                if lesson.puzzle.is_none() { {ui.button("link", None, "Adapt this lesson", Action::WriteLesson)} }
                {ui.button("link", None, if lesson.puzzle.is_some() { "Leave the puzzles" } else { "Leave the lesson" }, Action::Edit(Edit::Put(leave, Cause::Changed)))}
            </div>
        </>
    }
}

fn prediction(ui: &Ui, prediction: &Prediction, chosen: Option<&String>) -> Html {
    let right = prediction.choices.get(prediction.answer);
    let choice = |choice: &String| {
        let (class, icon) = match chosen {
            None => ("", None),
            Some(_) if Some(choice) == right => ("right", Some(Icon::Check)),
            Some(chosen) if choice == chosen => ("wrong", Some(Icon::Close)),
            Some(_) => ("passed-over", None),
        };
        // A choice that was made stays a button, and so keeps the focus.
        html! {
            <button {class} aria-disabled={chosen.map(|_| "true")}
                onclick={chosen.is_none().then(|| ui.on(Action::Predict(choice.clone())))}>
                {icon.map(Icon::html)}{element("span", "", prose(choice))}
            </button>
        }
    };
    let outcome = chosen.map(|_| {
        let word = if chosen == right {
            "Right. "
        } else {
            "Not quite. "
        };
        html! { <>{element("b", "", word)}{prose(&prediction.because)}</> }
    });
    html! {
        <div class="prediction">
            <h3>{"Predict"}</h3>
            {element("p", "question", prose(&prediction.question))}
            <div class="choices" role="group" aria-label="Your prediction">{for prediction.choices.iter().map(choice)}</div>
            <p role="status">{outcome}</p>
        </div>
    }
}

fn practice(ui: &Ui, PuzzleId { set, number }: PuzzleId, is_answered: bool) -> Html {
    let ending = format!(" of set {set}");
    let answered = (ui.state.learning.iter()).filter(|learned| learned.title.ends_with(&ending));
    let (all, right) = (
        answered.clone().count(),
        answered.filter(|learned| learned.solved).count(),
    );
    let number = number.wrapping_add(1);
    let next = Action::Edit(Edit::OpenPuzzle(PuzzleId { set, number }));
    html! {
        <div class="practice">
            {ui.button(if is_answered { "primary" } else { "" }, None, "Another puzzle", next)}
            if all > 0 { {element("small", "", format!("{right} of {all} right in this set"))} }
        </div>
    }
}

fn challenge(ui: &Ui, lesson: &Lesson, hints: usize) -> Html {
    let unjudged = Verdict::default();
    let verdict = match &ui.state.review {
        Some(Review::Attempt(verdict)) => verdict,
        _ => &unjudged,
    };
    let put = |text: &String| {
        Action::Edit(Edit::Put(
            Bookmark::new(text.clone(), ui.state.origin.clone()),
            Cause::Changed,
        ))
    };
    let (label, help) = match lesson.hints.len().checked_sub(hints) {
        Some(0) => ("Show the solution", Action::Hint),
        Some(_) => ("Hint", Action::Hint),
        None => ("Apply the solution", put(&lesson.solved)),
    };
    let mut editable = String::from("You may change");
    for (place, name) in lesson.editable.iter().enumerate() {
        editable.extend([if place == 0 { " `" } else { ", `" }, name, "`"]);
    }
    if lesson.learner != "root" {
        editable.extend([" as ", &lesson.learner]);
    }
    let shown = lesson.hints.iter().chain([&lesson.solution]).take(hints);
    html! {
        <div class="challenge">
            <h3>{"Challenge"}</h3>
            {element("p", "question", prose(&lesson.challenge))}
            {element("small", "", prose(&(editable + ".")))}
            {goals(lesson, verdict)}
            <div role="status">{outcome(ui, lesson, verdict)}</div>
            <ul class="hints" aria-live="polite">{for shown.map(|hint| element("li", "", prose(hint)))}</ul>
            <div class="buttons" hidden={!ui.may_edit()}>
                {ui.button("", None, label, help)}
                {ui.button("quiet", Some(Icon::Undo), "Reset", put(&lesson.scenario))}
            </div>
        </div>
    }
}

fn goals(lesson: &Lesson, verdict: &Verdict) -> Html {
    let goal = |place: usize| {
        let shortfall = verdict.shortfalls.get(place);
        let met = shortfall == Some(&None);
        html! {
            <li class={classes!(met.then_some("met"))}>
                <i role="img" aria-label={if met { "Met" } else { "Not met" }}>{Icon::Check.html()}</i>
                <span>
                    {prose(&lesson.goals[place].text)}
                    {shortfall.and_then(Option::as_ref).map(|instead| element("small", "", prose(instead)))}
                </span>
            </li>
        }
    };
    element(
        "ul",
        "goals",
        (0..lesson.goals.len()).map(goal).collect::<Html>(),
    )
}

fn outcome(ui: &Ui, lesson: &Lesson, verdict: &Verdict) -> Html {
    if let Some(objection) = &verdict.objection {
        return element("p", "caution", prose(objection));
    }
    let all = library::collections(ui, true).flat_map(|collection| &collection.items);
    let next = all.skip_while(|item| item.key() != lesson.key).nth(1);
    html! {
        if verdict.passes() {
            <p class="solved">
                {element("b", "", "Solved.")}
                {next.map(|next| ui.button("primary", None, "Next lesson", library::open(next)))}
            </p>
        }
    }
}

fn writing(ui: &Ui) -> Html {
    let review = match &ui.state.review {
        Some(Review::Faults(faults)) if faults.is_empty() => element(
            "p",
            "solved",
            "It is sound: it fails as given, and passes with its solution.",
        ),
        Some(Review::Faults(faults)) => faults
            .iter()
            .map(|fault| element("p", "caution", prose(fault)))
            .collect(),
        _ => Html::default(),
    };
    html! {
        <div>
            {element("h2", "", "Writing a lesson")}
            <p>{prose("The title and introduction are under `about`, and the question and challenge under `lesson`. Put your site's nodes and partitions into `slurm.conf`.")}</p>
            <div class="review" role="status">{review}</div>
            <div class="buttons">
                {ui.button("", Some(Icon::Play), "Try it", Action::TryLesson)}
                if ui.options.page { {ui.button("", Some(Icon::Link), "Hand it out", Action::ShowDialog(Some(Dialog::Share)))} }
            </div>
        </div>
    }
}
