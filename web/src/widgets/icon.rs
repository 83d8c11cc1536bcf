//! Line icons on a grid of 16.

use yew::prelude::*;

#[derive(Clone, Copy)]
pub enum Icon {
    First,
    Back,
    Forward,
    Last,
    Play,
    Pause,
    Plus,
    Minus,
    Fit,
    Search,
    Rising,
    Falling,
    Sidebar,
    Screen,
    Close,
    Check,
    Copy,
    Download,
    Upload,
    Link,
    Book,
    Tiles,
    Cap,
    Pin,
    Undo,
    Redo,
    Shelf,
    Pencil,
    Bin,
    Sun,
    Moon,
    HalfMoon,
}

impl Icon {
    fn path(self) -> &'static str {
        match self {
            Self::First => "M4 3.5v9M12 3.5 7.5 8l4.5 4.5",
            Self::Tiles => "M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h4v4h-4z",
            Self::Back => "M10 3.5 5.5 8l4.5 4.5",
            Self::Forward => "M6 3.5 10.5 8 6 12.5",
            Self::Last => "M12 3.5v9M4 3.5 8.5 8 4 12.5",
            Self::Play => "M5 3v10l8-5z",
            Self::Pause => "M5.5 3.5v9M10.5 3.5v9",
            Self::Plus => "M8 3.5v9M3.5 8h9",
            Self::Minus => "M3.5 8h9",
            Self::Fit => "M2.5 6V3h3M13.5 6V3h-3M2.5 10v3h3M13.5 10v3h-3",
            Self::Search => "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.3 10.3l3.2 3.2",
            Self::Rising => "M3 4h4M3 8h7M3 12h10",
            Self::Falling => "M3 4h10M3 8h7M3 12h4",
            Self::Sidebar => "M2 3h12v10H2zM6 3v10",
            Self::Screen => "M1.5 2.5h13M2.5 2.5v8h11v-8M8 10.5V12M5.5 14 8 12l2.5 2",
            Self::Close => "m4 4 8 8M12 4l-8 8",
            Self::Check => "m3.5 8.5 3 3 6-7",
            Self::Copy => "M5.5 5.5h8v8h-8zM2.5 10.5v-8h8",
            Self::Download => "M8 2.5V10M5 7.5l3 3 3-3M3 13.5h10",
            Self::Upload => "M8 10.5V3M5 5.5l3-3 3 3M3 13.5h10",
            Self::Link => {
                "m6 10 4-4M7 4.5l1-1a3.2 3.2 0 0 1 4.5 4.5l-1 1M9 11.5l-1 1A3.2 3.2 0 0 1 3.5 8l1-1"
            }
            Self::Book => {
                "M8 4.5C6.5 3 4.5 3 2 3v9c2.5 0 4.5 0 6 1.5C9.5 12 11.5 12 14 12V3c-2.5 0-4.5 0-6 1.5v9"
            }
            Self::Cap => "M1.5 6 8 3l6.5 3L8 9zM4 7.5V11c2 2 6 2 8 0V7.5M14.5 6v4",
            Self::Pin => "M5.5 2.5h5M6.5 2.5v4L4 9.5h8L9.5 6.5v-4M8 9.5V14",
            Self::Undo => "M5.5 3.5l-3 3 3 3M3 6.5h7a3.25 3.25 0 0 1 0 6.5H7",
            Self::Redo => "M10.5 3.5l3 3-3 3M13 6.5H6a3.25 3.25 0 0 0 0 6.5h3",
            Self::Shelf => "M1.5 13.5h13M3.5 11V3M6.5 11V4.5M9 4l3 7",
            Self::Pencil => "m3 13 .7-3L11 2.7 13.3 5 6 12.3zM9.5 4.2l2.3 2.3",
            Self::Bin => "M3 4.5h10M6 4.5v-2h4v2M4.5 4.5l.5 9h6l.5-9",
            Self::Sun => {
                "M8 5.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7"
            }
            Self::Moon => "M13.5 9.5A5.8 5.8 0 1 1 6.5 2.5a5 5 0 0 0 7 7",
            Self::HalfMoon => "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12M9.5 3v10M11 3.5v9M12.5 5v6",
        }
    }

    pub fn html(self) -> Html {
        html! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d={self.path()} /></svg> }
    }
}
