//! Spreads the drawing of a large scene over several frames, so that the page stays responsive.

use gloo::timers::callback::Timeout;
use yew::prelude::*;

const FRAME_MS: u32 = 30;

#[derive(Properties, PartialEq)]
pub struct Props {
    /// How long the old content stays.
    pub frames: u32,
    pub children: Html,
}

pub struct Later {
    shown: Html,
    timer: Option<Timeout>,
}

impl Component for Later {
    type Message = ();
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let mut later = Self {
            shown: Html::default(),
            timer: None,
        };
        Component::changed(&mut later, context, context.props());
        later
    }

    fn changed(&mut self, context: &Context<Self>, _: &Props) -> bool {
        let (frames, link) = (context.props().frames, context.link().clone());
        if frames == 0 {
            return Component::update(self, context, ());
        }
        self.timer
            .get_or_insert_with(|| Timeout::new(frames * FRAME_MS, move || link.send_message(())));
        false
    }

    fn update(&mut self, context: &Context<Self>, (): ()) -> bool {
        (self.shown, self.timer) = (context.props().children.clone(), None);
        true
    }

    fn view(&self, _: &Context<Self>) -> Html {
        self.shown.clone()
    }
}
