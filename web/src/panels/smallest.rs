//! The smallest case: the offer of it, the search for it, and what can be done with it.

use slurmscope::app::{ShrinkProgress, Subject};
use slurmscope_engine::protocol::{Edit, Request, Shrinking};
use yew::prelude::*;

use super::Ui;
use super::markup::{element, prose, sentence};
use crate::state::{Action, Dialog, Effect};
use crate::widgets::Icon;

/// In bytes. Nobody reads through more to help with one job.
const LARGE: usize = 4000;

/// The job on screen, if it waits or was refused.
fn job(ui: &Ui) -> Option<String> {
    let state = ui.state;
    let is_offered = ui.options.page && state.lesson().is_none() && !state.document.is_lesson;
    let scene = state
        .scene
        .as_ref()
        .filter(|scene| scene.can_shrink && is_offered)?;
    match &scene.subject {
        Some(Subject::Job(job)) if job.starts_with("line:") => {
            Some("the job is refused".to_owned())
        }
        Some(Subject::Job(job)) => Some(format!("job {job} has the same trouble")),
        _ => None,
    }
}

/// Below an answer.
pub fn button(ui: &Ui) -> Option<Html> {
    let show = Action::ShowDialog(Some(Dialog::Smallest));
    job(ui).map(|_| ui.button("link to-smallest", None, "Show me the smallest case", show))
}

/// At the top of the dialog for sharing.
pub fn view(ui: &Ui) -> Html {
    let body = match (&ui.state.shrinking, job(ui)) {
        (Some(Shrinking::UnderWay(progress)), _) => under_way(ui, *progress),
        (Some(Shrinking::Over(progress)), _) => over(ui, *progress),
        (Some(Shrinking::Impossible(reason)), _) => {
            return element("p", "caution", prose(&sentence(reason)));
        }
        (None, Some(job)) if ui.state.scenario.text().len() > LARGE => html! {
            <>
                <p>
                    <b>{"This scenario is large. "}</b>
                    {format!("The smallest case in which {job} makes a short link, and is quicker to read.")}
                </p>
                <div class="buttons">{ui.button("primary", None, "Find the smallest case", Action::Shrink(true))}</div>
            </>
        },
        _ => return Html::default(),
    };
    element("div", "smallest", body)
}

fn under_way(ui: &Ui, progress: Option<ShrinkProgress>) -> Html {
    let stop = Action::Perform(Effect::Send(Request::StopShrinking));
    html! {
        <>
            <p>
                <b>{"Dropping what plays no part… "}</b>
                {progress.map(|so_far| format!("{} lines are left after {} replays.", so_far.lines, so_far.replays))}
            </p>
            <div class="buttons">{ui.button("", None, "Stop, and take the best so far", stop)}</div>
        </>
    }
}

fn over(ui: &Ui, progress: ShrinkProgress) -> Html {
    let open = |as_lesson| {
        // Only what is meant for others needs other names.
        let rename = as_lesson && ui.state.share_choices.rename;
        Action::Edit(Edit::OpenSmallest { rename, as_lesson })
    };
    let is_own_dialog = ui.state.dialog == Some(Dialog::Smallest);
    html! {
        <>
            <p role="status">
                <b>{if progress.is_finished { "The smallest case found " } else { "The smallest case so far " }}</b>
                {format!("has {} lines. The job has the same reason, cause and verdict as in all {}.", progress.lines, progress.whole_lines)}
            </p>
            <div class="buttons">
                {ui.button(if is_own_dialog { "primary" } else { "" }, Some(Icon::Play), "Open it", open(false))}
                {ui.button("", Some(Icon::Cap), "Start a lesson from it", open(true))}
                if !is_own_dialog { {ui.button("quiet", None, "Share the whole scenario", Action::Shrink(false))} }
            </div>
        </>
    }
}
