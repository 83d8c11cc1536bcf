//! A scenario, a step and a job, as the fragment of an address. `docs/links.md` has the format.

use alloc::borrow::ToOwned;
use alloc::string::String;
use alloc::vec::Vec;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};

const VERSION: u32 = 1;
const MEGABYTE: usize = 1 << 20;
/// Caps what a short link can make its reader allocate.
const LARGEST_SCENARIO: usize = 8 * MEGABYTE;

/// What a link shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Link {
    pub scenario: String,
    /// The step to open at, named by line, job and stage.
    pub step: Option<String>,
    /// The chosen job, or `node:n1` for a node.
    pub job: Option<String>,
    /// The open view, such as `timeline`.
    pub view: Option<String>,
    /// The terms that narrow the queue, the map and the timeline, such as `user:alice`.
    pub filter: Vec<String>,
    /// The scenario that this one is compared with.
    pub pinned: Option<String>,
    /// The panels of the view for a projector, with commas.
    pub projector: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LinkError {
    #[error("this is not a Slurmscope link")]
    NotALink,
    #[error("this link comes from a newer version of Slurmscope (link format {0})")]
    Newer(u32),
    #[error(
        "this link was cut short, as mail and chat programs do to long ones; ask for the scenario as a file"
    )]
    CutShort,
    #[error("this link was changed on its way and can't be read; ask for the scenario as a file")]
    Damaged,
    #[error("a link holds at most {} MB of text; use a file instead", LARGEST_SCENARIO / MEGABYTE)]
    TooLarge,
}

impl Link {
    /// Chat programs split or refuse longer addresses.
    pub const LONGEST_FOR_CHAT: usize = 4000;

    pub fn new(scenario: &str, step: Option<&str>, job: Option<&str>) -> Self {
        Self {
            scenario: scenario.to_owned(),
            step: step.map(str::to_owned),
            job: job.map(str::to_owned),
            ..Self::default()
        }
    }

    pub(super) fn encode(&self) -> Result<String, LinkError> {
        if self
            .pinned
            .iter()
            .chain([&self.scenario])
            .any(|text| text.len() > LARGEST_SCENARIO)
        {
            return Err(LinkError::TooLarge);
        }
        let mut fields = form_urlencoded::Serializer::new(String::new());
        fields.append_key_only(&alloc::format!("v{VERSION}"));
        for (key, value) in [
            ("step", &self.step),
            ("job", &self.job),
            ("view", &self.view),
            ("projector", &self.projector),
        ] {
            if let Some(value) = value {
                fields.append_pair(key, value);
            }
        }
        fields.extend_pairs(self.filter.iter().map(|term| ("filter", term)));
        fields.extend_pairs(self.pinned.as_deref().map(|text| ("pinned", pack(text))));
        // The text goes last, so that any cut breaks its checksum.
        Ok(fields.append_pair("z", &pack(&self.scenario)).finish())
    }

    /// Reads a whole address, or only its fragment.
    pub fn parse(address: &str) -> Result<Self, LinkError> {
        let fragment = address
            .split_once('#')
            .map_or(address, |(_, fragment)| fragment);
        // Mail programs fold long lines, and sentences end in punctuation.
        let fragment: String = fragment.split_whitespace().collect();
        let fragment = fragment.trim_end_matches(['.', ',', ')', '>']);
        let (version, fields) = fragment.split_once('&').unwrap_or((fragment, ""));
        match version
            .strip_prefix('v')
            .and_then(|digits| digits.parse().ok())
        {
            Some(VERSION) => Self::from_fields(fields),
            Some(version) if version > VERSION => Err(LinkError::Newer(version)),
            _ => Err(LinkError::NotALink),
        }
    }

    fn from_fields(fields: &str) -> Result<Self, LinkError> {
        let mut link = Self::default();
        let mut whole = false;
        for (key, value) in form_urlencoded::parse(fields.as_bytes()) {
            match &*key {
                "step" => link.step = Some(value.into_owned()),
                "job" => link.job = Some(value.into_owned()),
                "view" => link.view = Some(value.into_owned()),
                "projector" => link.projector = Some(value.into_owned()),
                "filter" => link.filter.push(value.into_owned()),
                "pinned" => link.pinned = Some(unpack(&value)?),
                "text" if value.len() > LARGEST_SCENARIO => return Err(LinkError::TooLarge),
                "text" => link.scenario = value.into_owned(),
                "end" => whole = true,
                "z" => (link.scenario, whole) = (unpack(&value)?, true),
                _ => {}
            }
        }
        whole.then_some(link).ok_or(LinkError::CutShort)
    }
}

fn pack(text: &str) -> String {
    URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(text.as_bytes(), 9))
}

fn unpack(text: &str) -> Result<String, LinkError> {
    let packed =
        URL_SAFE_NO_PAD
            .decode(text.trim_end_matches('='))
            .map_err(|error| match error {
                base64::DecodeError::InvalidByte(..) => LinkError::Damaged,
                _ => LinkError::CutShort,
            })?;
    let bytes =
        decompress_to_vec_zlib_with_limit(&packed, LARGEST_SCENARIO).map_err(
            |error| match error.status {
                TINFLStatus::HasMoreOutput => LinkError::TooLarge,
                TINFLStatus::FailedCannotMakeProgress => LinkError::CutShort,
                _ => LinkError::Damaged,
            },
        )?;
    String::from_utf8(bytes).map_err(|_| LinkError::Damaged)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCENARIO: &str =
        "-- slurm.conf --\nNodeName=n[1-2] CPUs=4\n-- commands --\nsbatch -J 'é & <b>'\n";

    fn sample() -> Link {
        Link::new(SCENARIO, Some("4/7+1@gpu/fit"), Some("7+1"))
    }

    #[test]
    fn a_link_gives_back_what_went_in() {
        let address = format!(
            "https://example.org/app/#{}",
            sample().to_fragment().unwrap()
        );
        assert_eq!(Link::parse(&address), Ok(sample()));
    }

    fn comparison() -> Link {
        Link {
            view: Some("compare".into()),
            projector: Some("why,timeline".into()),
            filter: ["user:é".into(), "node:n[1,2]".into()].into(),
            pinned: Some(SCENARIO.replace("CPUs=4", "CPUs=8")),
            ..sample()
        }
    }

    #[test]
    fn a_link_holds_the_view_the_filter_and_the_pinned_run() {
        assert_eq!(
            Link::parse(&comparison().to_fragment().unwrap()),
            Ok(comparison())
        );
    }

    #[test]
    fn links_of_format_1_still_open() {
        let packed = "#v1&step=4%2F7%2B1%40gpu%2Ffit&job=7%2B1&z=eJzT1VUoziktytVLzs9LU9DV5fLLT0n1S8xNtc2LNtQ1ilVwDggttjXh0tVVSM7PzU3MSykGqSpOSixJzlDQ9VJQP7xSQU3BJslOnQsAebsWeA";
        assert_eq!(Link::parse(packed), Ok(sample()));
        let plain = "#v1&job=2&text=--+commands+--%0Aschedule&end";
        assert_eq!(
            Link::parse(plain),
            Ok(Link::new("-- commands --\nschedule", None, Some("2")))
        );
    }

    #[test]
    fn passwords_stay_out() {
        let link = Link::new(
            "-- slurm.conf --\nAccountingStoragePass=hunter2\nMaxJobCount=5\n",
            None,
            None,
        );
        let opened = Link::parse(&link.to_fragment().unwrap()).unwrap().scenario;
        assert!(
            !opened.contains("hunter2") && opened.contains("MaxJobCount=5"),
            "{opened}"
        );
    }

    #[test]
    fn every_cut_is_noticed() {
        for fragment in [
            comparison().to_fragment().unwrap(),
            "v1&text=abc&end".into(),
        ] {
            for length in 2..fragment.len() {
                assert_eq!(
                    Link::parse(&fragment[..length]),
                    Err(LinkError::CutShort),
                    "{length}"
                );
            }
        }
    }

    #[test]
    fn a_link_survives_being_folded_and_ending_a_sentence() {
        let fragment = sample().to_fragment().unwrap();
        let (head, tail) = fragment.split_at(70);
        assert_eq!(Link::parse(&format!("#{head}\r\n {tail}).")), Ok(sample()));
    }

    #[test]
    fn other_links_say_what_they_are() {
        assert_eq!(Link::parse("#v2&z=abc"), Err(LinkError::Newer(2)));
        assert_eq!(
            Link::parse("https://example.org/#section"),
            Err(LinkError::NotALink)
        );
        assert_eq!(Link::parse("#v1&z=AAAAAAAAAAAA"), Err(LinkError::Damaged));
    }

    #[test]
    fn the_inflated_size_is_capped() {
        let bomb =
            URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(&vec![b'x'; LARGEST_SCENARIO + 1], 1));
        assert_eq!(
            Link::parse(&format!("v1&z={bomb}")),
            Err(LinkError::TooLarge)
        );
    }
}
