//! Places in the book "How Slurm schedules".

use alloc::format;
use alloc::string::String;

use super::Stage;

/// A page of the book, or a rule on it, such as `reasons/priority` or `backfill#plans`.
pub type BookPlace = String;

/// The address of a place in the book of the app at `site`.
pub fn book_address(site: &str, place: &str) -> String {
    let site = site.split(['?', '#']).next().unwrap_or_default();
    let folder = site.trim_end_matches("index.html").trim_end_matches('/');
    let (page, rule) = place.split_at(place.find('#').unwrap_or(place.len()));
    format!("{folder}/book/{page}.html{rule}")
}

impl Stage {
    /// The rule that tells of the stage as a whole.
    pub fn rule(self) -> &'static str {
        match self {
            Self::SiteScript => "site-rules#the-sites-script",
            Self::Eligible => "eligibility#eligible-jobs",
            Self::Limits => "limits#which-limit-holds",
            Self::UsableNodes => "tested-nodes#suitable-nodes",
            Self::Fit => "node-cpus#open-cores",
            Self::Choice => "choosing-nodes#best-fit",
            Self::Cores => "tasks-and-cores#cyclic-cores",
            Self::Outcome => "main-pass#closing-a-partition",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::book_address;

    #[test]
    fn an_address_is_beside_the_app_however_that_is_named() {
        for site in ["", "/", "/index.html", "/?from=a/b", "/#v1&end"] {
            assert_eq!(
                book_address(&alloc::format!("https://a.org/b{site}"), "backfill#plans"),
                "https://a.org/b/book/backfill.html#plans"
            );
        }
    }
}
