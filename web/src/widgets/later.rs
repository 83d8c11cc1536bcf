//! Spreads the drawing of a large scene over several frames, so that the page stays responsive.

use gloo::render::{AnimationFrame, request_animation_frame};
use gloo::timers::callback::Timeout;
use yew::prelude::*;

#[derive(Properties, PartialEq)]
pub struct Props {
    /// How long the old content stays.
    pub frames: u32,
    pub children: Html,
}

#[derive(Default)]
pub struct Later {
    shown: Html,
    frame: Option<AnimationFrame>,
    timer: Option<Timeout>,
}

pub enum Countdown {
    FramesLeft(u32),
    Over,
}

impl Component for Later {
    type Message = Countdown;
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let mut later = Self::default();
        Component::changed(&mut later, context, context.props());
        later
    }

    fn changed(&mut self, context: &Context<Self>, _: &Props) -> bool {
        match context.props().frames {
            0 => Component::update(self, context, Countdown::Over),
            _ if self.frame.is_some() => false,
            frames => Component::update(self, context, Countdown::FramesLeft(frames)),
        }
    }

    fn update(&mut self, context: &Context<Self>, countdown: Countdown) -> bool {
        let link = context.link().clone();
        match countdown {
            // Drawing in the frame's own task would make one long task of it and the layout.
            Countdown::FramesLeft(0) => {
                self.timer = Some(Timeout::new(0, move || link.send_message(Countdown::Over)));
            }
            Countdown::FramesLeft(left) => {
                let count = move |_| link.send_message(Countdown::FramesLeft(left - 1));
                self.frame = Some(request_animation_frame(count));
            }
            Countdown::Over => {
                self.shown = context.props().children.clone();
                (self.frame, self.timer) = (None, None);
                return true;
            }
        }
        false
    }

    fn view(&self, _: &Context<Self>) -> Html {
        self.shown.clone()
    }
}
