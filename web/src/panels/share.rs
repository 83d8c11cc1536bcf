//! The dialog for sharing, which shows exactly what will leave.

use slurmscope::app::has_site_script;
use slurmscope_engine::protocol::{Export, Preview, Review, ShareChoices, Shared, Shrinking};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::markup::{element, prose, sentence};
use super::ui::export;
use super::{Ui, smallest};
use crate::state::{Action, Effect};
use crate::widgets::Icon;

pub fn view(ui: &Ui) -> Html {
    let (state, choices) = (ui.state, ui.state.share_choices);
    let ShareChoices {
        rename,
        site_script,
    } = choices;
    let offers_script = has_site_script(state.scenario.text())
        || (state.pinned.iter()).any(|pinned| has_site_script(&pinned.text));
    if let Some(Shrinking::UnderWay(_)) = state.shrinking {
        return html! { <div class="share">{smallest::view(ui)}</div> };
    }
    let is_smallest = matches!(state.shrinking, Some(Shrinking::Over(_)));
    // One that was made with other choices must not be copied by mistake.
    let shared = state
        .link
        .as_ref()
        .filter(|shared| (shared.choices, shared.is_smallest) == (choices, is_smallest));
    let opening = if is_smallest {
        "The link opens the smallest case."
    } else if state.lesson().is_some_and(|lesson| lesson.puzzle.is_some()) {
        "The link opens this puzzle, and leads everyone on through the same set."
    } else if state.lesson().is_some() || state.document.is_lesson {
        "The link opens this lesson at its beginning."
    } else if state.pinned.is_some() {
        "The link opens on this step and view, with the pinned run."
    } else {
        "The link opens on this step and view."
    };
    html! {
        <div class="share">
            {smallest::view(ui)}
            <p>{opening}{" No server sees it."}</p>
            {faults(ui)}
            <label class="other-names">
                <input type="checkbox" checked={rename} onclick={ui.on(Action::ChooseSharing(ShareChoices { rename: !rename, site_script }))} />
                <span>
                    {"Use other names"}
                    <small>{"For users, accounts, hosts, jobs, partitions, QOS, reservations and licences. Your own scenario keeps its names."}</small>
                </span>
            </label>
            if offers_script {
                <label class="other-names">
                    <input type="checkbox" checked={site_script} onclick={ui.on(Action::ChooseSharing(ShareChoices { rename, site_script: !site_script }))} />
                    <span>
                        {"Include the site's script"}
                        <small>{"All of job_submit.lua and the files that it reads, comments too, as shown below. Otherwise only its results leave."}</small>
                    </span>
                </label>
            }
            {match shared {
                Some(shared) => html! { <>{ways(ui, shared)}{contents(shared)}</> },
                None if state.failure.is_some() => element("p", "caution", "The engine has stopped, so no link can be made. The shelf can save the scenario as a file."),
                None => element("p", "empty", "Making the link…"),
            }}
        </div>
    }
}

fn faults(ui: &Ui) -> Html {
    match &ui.state.review {
        Some(Review::Faults(faults)) if ui.state.document.is_lesson && !faults.is_empty() => {
            html! {
                <div class="caution">
                    {element("b", "", "This lesson doesn't work yet.")}
                    {for faults.iter().map(|fault| element("p", "", prose(fault)))}
                </div>
            }
        }
        _ => Html::default(),
    }
}

fn ways(ui: &Ui, shared: &Shared) -> Html {
    let save = ui.button(
        "",
        Some(Icon::Download),
        "Save as a file",
        export(Export::Scenario(shared.choices)),
    );
    let address = match &shared.fragment {
        Ok(fragment) => format!("{}#{fragment}", ui.options.site),
        Err(reason) => {
            let lack = shared
                .pinned
                .as_ref()
                .map_or("", |_| " The file lacks the pinned run.");
            return html! { <>{element("p", "caution", sentence(reason) + lack)}<div class="buttons">{save}</div></> };
        }
    };
    // A scenario's file has one run and no step, and a link's file has all that the link has.
    let save_link = Action::Perform(Effect::Download {
        name: "link.txt".to_owned(),
        text: format!("{address}\n"),
    });
    let save = match shared.pinned {
        Some(_) => ui.button(
            "",
            Some(Icon::Download),
            "Save as a file",
            save_link.clone(),
        ),
        None => save,
    };
    let select = |event: FocusEvent| event.target_unchecked_into::<HtmlInputElement>().select();
    html! {
        <>
            <div class="copyable">
                <input aria-label="Link" readonly=true value={address.clone()} onfocus={select} />
                {ui.button("primary", Some(Icon::Copy), "Copy link", Action::Perform(Effect::Copy(address)))}
                {save}
            </div>
            if shared.too_long_for_chat {
                <p class="caution">
                    {"This link is long enough for mail and chat programs to cut it. Send the file instead: it opens when it is dropped on this page."}
                    if shared.pinned.is_none() {
                        {" To keep this step, job and view too, "}{ui.button("link", None, "save the link as a file", save_link)}{"."}
                    }
                </p>
            }
        </>
    }
}

fn contents(shared: &Shared) -> Html {
    let left_out: Vec<&str> = shared.left_out.iter().map(|what| what.words()).collect();
    html! {
        <>
            <h3>{"All that leaves"}</h3>
            {preview("The shared scenario", &shared.scenario)}
            if let Some(pinned) = &shared.pinned {
                <h3>{"And the pinned run"}</h3>
                {preview("The shared pinned run", pinned)}
            }
            if !left_out.is_empty() {
                <p class="left-out"><b>{"Left out: "}</b>{prose(&left_out.join("; "))}{". The schedule is the same."}</p>
            }
            <small>{"The title, the description and comments among the commands go along, so read them before you send it."}</small>
        </>
    }
}

fn preview(label: &'static str, Preview { text, more_lines }: &Preview) -> Html {
    html! {
        <>
            <pre class="outgoing" tabindex="0" role="group" aria-label={label}>{text}</pre>
            if *more_lines > 0 { <small>{format!("{more_lines} more lines follow. The file has them all.")}</small> }
        </>
    }
}
