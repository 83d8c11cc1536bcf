//! Writes SVG. Users' text enters a drawing only here, escaped.

use alloc::{format, string::String};
use core::fmt::{self, Write};

use super::paint::{DARK_INK, INK, Paint};

/// A generous guess at the width of a character, as fonts differ.
pub const CHARACTER: f32 = 6.6;

/// The room to leave for a name in [`Type::STRONG`].
pub fn strong_width(name: &str) -> f32 {
    name.chars().count() as f32 * 7.6 + 4.0
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

impl Rect {
    pub const fn new(x: f32, y: f32, width: f32, height: f32) -> Self {
        Self {
            x,
            y,
            width,
            height,
        }
    }

    pub fn grown(self, margin: f32) -> Self {
        Self::new(
            self.x - margin,
            self.y - margin,
            self.width + 2.0 * margin,
            self.height + 2.0 * margin,
        )
    }

    /// The stretch between two shares of the width.
    pub fn across(self, from: f32, to: f32) -> Self {
        Self {
            x: self.x + from * self.width,
            width: (to - from) * self.width,
            ..self
        }
    }

    /// The stretch between two shares of the height.
    pub fn down(self, from: f32, to: f32) -> Self {
        Self {
            y: self.y + from * self.height,
            height: (to - from) * self.height,
            ..self
        }
    }
}

/// `part` of `whole`, from 0 to 1.
pub fn share(part: u64, whole: u64) -> f32 {
    part.min(whole) as f32 / whole.max(1) as f32
}

/// What a group of shapes stands for.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    Job(&'a str),
    Node(&'a str),
    /// A term, as it is written.
    Filter(&'a str),
    Nothing,
}

#[derive(Clone, Copy)]
pub struct Type {
    pub paint: Paint,
    pub anchor: &'static str,
    pub weight: u32,
}

impl Type {
    pub const QUIET: Self = Self {
        paint: Paint::fill(INK, 0.7),
        anchor: "start",
        weight: 400,
    };
    pub const STRONG: Self = Self {
        paint: Paint::fill(INK, 1.0),
        anchor: "start",
        weight: 600,
    };
    pub const ON_JOB: Self = Self {
        paint: Paint::fill(DARK_INK, 1.0),
        ..Self::STRONG
    };

    pub const fn anchored(self, anchor: &'static str) -> Self {
        Self { anchor, ..self }
    }
}

#[derive(Default)]
pub struct Canvas(String);

impl Canvas {
    fn put(&mut self, markup: fmt::Arguments<'_>) {
        // Writing to a string cannot fail.
        let _ = self.0.write_fmt(markup);
    }

    /// One path for many rectangles keeps the page's element count low.
    pub fn rects(&mut self, rects: impl IntoIterator<Item = Rect>, radius: f32, paint: Paint) {
        let mut rects = rects.into_iter().peekable();
        if rects.peek().is_none() {
            return;
        }
        self.put(format_args!(r#"<path {paint} d=""#));
        rects.for_each(|rect| self.outline(rect, radius));
        self.0.push_str(r#""/>"#);
    }

    pub fn rect(&mut self, rect: Rect, radius: f32, paint: Paint) {
        self.rects([rect], radius, paint);
    }

    fn outline(&mut self, rect: Rect, radius: f32) {
        let r = radius.min(rect.width / 4.0).min(rect.height / 4.0);
        let r = if r < 1.8 { 0.0 } else { r };
        let [x, y, r, w, h] = [
            rect.x + r,
            rect.y,
            r,
            rect.width - 2.0 * r,
            rect.height - 2.0 * r,
        ]
        .map(Tenths::of);
        if r.0 == 0 {
            self.put(format_args!("M{x} {y}h{w}v{h}h-{w}z"));
        } else {
            self.put(format_args!(
                "M{x} {y}h{w}q{r} 0 {r} {r}v{h}q0 {r}-{r} {r}h-{w}q-{r} 0-{r}-{r}v-{h}q0-{r} {r}-{r}z"
            ));
        }
    }

    /// Text whose middle is at the height `y`, cut to fit `room`.
    pub fn text(&mut self, (x, y): (f32, f32), room: f32, text: &str, style: Type) {
        let fitting = (room / CHARACTER) as usize;
        let Type {
            paint,
            anchor,
            weight,
        } = style;
        let (shown, ellipsis) = match text.char_indices().nth(fitting.saturating_sub(1)) {
            Some((cut, _)) if text.chars().count() > fitting => (&text[..cut], "…"),
            _ => (text, ""),
        };
        if shown.is_empty() {
            return;
        }
        self.put(format_args!(
            r#"<text x="{}" y="{}" text-anchor="{anchor}" font-weight="{weight}" {paint}>{}{ellipsis}</text>"#,
            Tenths::of(x),
            Tenths::of(y + 4.0),
            Escaped(shown)
        ));
    }

    /// As [`Self::text`], but cut at its beginning, as nodes' names differ at their ends.
    pub fn name(&mut self, place: (f32, f32), room: f32, name: &str, style: Type) {
        let excess = name
            .chars()
            .count()
            .saturating_sub((room / CHARACTER) as usize);
        match name.char_indices().nth(excess + 1).filter(|_| excess > 0) {
            Some((cut, _)) => self.text(place, room, &format!("…{}", &name[cut..]), style),
            None => self.text(place, room, name, style),
        }
    }

    /// Where the time axis lies, for those who move along it.
    pub fn plot(&mut self, plot: Rect) {
        self.put(format_args!(r#"<path data-plot="" fill="none" d=""#));
        self.outline(plot, 0.0);
        self.0.push_str(r#""/>"#);
    }

    /// Shapes that stand for one thing, with a tooltip.
    pub fn group(&mut self, target: Target<'_>, tip: &str, draw: impl FnOnce(&mut Self)) {
        match target {
            Target::Job(job) => self.put(format_args!(r#"<g data-job="{}">"#, Escaped(job))),
            Target::Node(node) => self.put(format_args!(r#"<g data-node="{}">"#, Escaped(node))),
            Target::Filter(term) => {
                self.put(format_args!(r#"<g data-filter="{}">"#, Escaped(term)))
            }
            Target::Nothing => self.0.push_str("<g>"),
        }
        self.put(format_args!("<title>{}</title>", Escaped(tip)));
        draw(self);
        self.0.push_str("</g>");
    }

    /// Shapes that let the pointer through to what lies below.
    pub fn overlay(&mut self, draw: impl FnOnce(&mut Self)) {
        self.0.push_str(r#"<g pointer-events="none">"#);
        draw(self);
        self.0.push_str("</g>");
    }

    pub fn faded(&mut self, faded: bool, draw: impl FnOnce(&mut Self)) {
        self.0
            .push_str(if faded { r#"<g opacity=".3">"# } else { "<g>" });
        draw(self);
        self.0.push_str("</g>");
    }

    pub fn finish(self, width: f32, height: f32, description: &str) -> String {
        let (width, height) = (Tenths::of(width), Tenths::of(height));
        format!(
            concat!(
                r#"<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" "#,
                r#"role="img" aria-label="{2}" font-family="Inter,system-ui,sans-serif" font-size="11">"#,
                r#"<pattern id="slurmscope-hatching" width="5" height="5" patternUnits="userSpaceOnUse" "#,
                r#"patternTransform="rotate(45)"><path d="M0 0h1.5v5H0z" fill="currentColor" opacity=".35"/>"#,
                "</pattern>{3}</svg>"
            ),
            width,
            height,
            Escaped(description),
            self.0
        )
    }
}

/// A drawing with only what can be seen in it. Tooltips name users and say why nodes are down, which
/// nobody who looks at a saved picture would expect it to hold.
pub fn without_tips(svg: &str) -> String {
    let pieces = svg.split("<title>");
    pieces
        .map(|piece| piece.split_once("</title>").map_or(piece, |(_, rest)| rest))
        .collect()
}

/// A length that is never negative, rounded so that it prints the same everywhere.
#[derive(Clone, Copy)]
struct Tenths(u32);

impl Tenths {
    fn of(length: f32) -> Self {
        Self((length * 10.0 + 0.5) as u32)
    }
}

impl fmt::Display for Tenths {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0 / 10, self.0 % 10) {
            (whole, 0) => write!(out, "{whole}"),
            (whole, tenths) => write!(out, "{whole}.{tenths}"),
        }
    }
}

struct Escaped<'a>(&'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '<' => out.write_str("&lt;"),
            '>' => out.write_str("&gt;"),
            '&' => out.write_str("&amp;"),
            '"' => out.write_str("&quot;"),
            // XML has no way to write these.
            _ if character.is_control() => out.write_char(' '),
            _ => out.write_char(character),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_stays_text() {
        let hostile = r#""><script>&"#;
        let mut canvas = Canvas::default();
        canvas.group(Target::Node(hostile), hostile, |canvas| {
            canvas.text((0.0, 0.0), 500.0, hostile, Type::QUIET);
        });
        let svg = canvas.finish(10.0, 10.0, hostile);
        assert!(!svg.contains("<script"));
        assert_eq!(svg.matches("&quot;&gt;&lt;script&gt;&amp;").count(), 4);
    }

    #[test]
    fn long_text_is_cut_between_characters() {
        let mut canvas = Canvas::default();
        canvas.text((0.0, 0.0), 4.5 * CHARACTER, "ñandúes", Type::QUIET);
        canvas.name((0.0, 0.0), 4.5 * CHARACTER, "ñandú-17", Type::QUIET);
        assert!(canvas.0.contains(">ñan…<") && canvas.0.contains(">…-17<"));
    }
}
