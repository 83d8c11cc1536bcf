//! Takes passwords and keys out of a text that is about to be shared.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;

use super::source::is_blank;

const REPLACEMENT: &str = "removed";

/// Whole values under these keys, or any that end so, are secret. They are all irrelevant to
/// scheduling.
const SECRET_ENDINGS: [&str; 14] = [
    "pass",
    "password",
    "passwd",
    "passscript",
    "secret",
    "token",
    "key",
    "jwt",
    "jwks",
    "authinfo",
    "authaltparameters",
    "storageparameters",
    "jobcomploc",
    "jobcompparams",
];

/// The text with every secret replaced, in comments, scripts and pastes too. No line moves.
pub fn strip_secrets(text: &str) -> String {
    let words = without_secret_values(text);
    words
        .split_inclusive(|c| is_blank(c) || "'\"=".contains(c))
        .map(without_credentials)
        .collect()
}

/// What is secret by its form: a web token, as slurmrestd takes, or a password in an address.
fn without_credentials(word: &str) -> Cow<'_, str> {
    let is_token_letter = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if let Some(start) = word
        .find("eyJ")
        .filter(|start| word[*start..].contains(".eyJ"))
    {
        let after = word[start..].trim_start_matches(is_token_letter);
        return format!("{}{REPLACEMENT}{after}", &word[..start]).into();
    }
    let address = word
        .split_once("://")
        .and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?)));
    match address {
        Some((scheme, (login, host))) if login.contains(':') => {
            format!("{scheme}://{REPLACEMENT}@{host}").into()
        }
        _ => word.into(),
    }
}

fn without_secret_values(text: &str) -> String {
    let within_line = |c: char| is_blank(c) && !matches!(c, '\r' | '\n');
    let mut kept = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(sign) = rest.find('=') {
        let (before, after) = rest.split_at(sign + 1);
        kept.push_str(before);
        rest = after;
        let key = before[..sign].trim_end_matches(within_line);
        let key = key
            .rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .next()
            .unwrap_or(key);
        let mut continues = is_secret(key);
        while continues {
            let value = rest.trim_start_matches(within_line);
            kept.push_str(&rest[..rest.len() - value.len()]);
            let (secret, after) = value.split_at(value_length(value));
            kept.push_str(if secret.is_empty() { "" } else { REPLACEMENT });
            rest = after;
            // A backslash carries the value on to the next line.
            let next_line = after
                .split_once('\n')
                .filter(|(gap, _)| secret.ends_with('\\') && gap.chars().all(is_blank));
            continues = next_line.is_some();
            if let Some((gap, next_line)) = next_line {
                kept.extend(["\\", gap, "\n"]);
                rest = next_line;
            }
        }
    }
    kept + rest
}

fn is_secret(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    !key.ends_with("wckey") && SECRET_ENDINGS.iter().any(|ending| key.ends_with(ending))
}

/// Up to the closing quote or the next space.
fn value_length(text: &str) -> usize {
    if let Some(quote) = text.chars().next().filter(|c| matches!(c, '"' | '\'')) {
        let closed = text[1..].find([quote, '\n']).map(|at| at + 1);
        return closed.map_or(text.len(), |at| {
            at + usize::from(text[at..].starts_with(quote))
        });
    }
    let word = &text[..text.find(is_blank).unwrap_or(text.len())];
    // A quote that ends the word closes something larger, such as `--wrap`.
    word.trim_end_matches(['"', '\'']).len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_and_all_else_stays() {
        let text = "AccountingStoragePass = hunter2\n#StoragePass=\"a b\" x\n\
                    AuthAltParameters=jwt_key=/k\nsbatch --wrap 'HF_TOKEN=abc' --wckey=w\nJobCompPass=\nMaxTime=5";
        let stripped = "AccountingStoragePass = removed\n#StoragePass=removed x\n\
                        AuthAltParameters=removed\nsbatch --wrap 'HF_TOKEN=removed' --wckey=w\nJobCompPass=\nMaxTime=5";
        assert_eq!(strip_secrets(text), stripped);
    }

    #[test]
    fn a_secret_goes_however_it_is_written() {
        for (text, stripped) in [
            (
                "storagepass\t=\thunter2\r\nA=1",
                "storagepass\t=\tremoved\r\nA=1",
            ),
            (
                "JobCompPass=hun\\\nter2 A=1",
                "JobCompPass=removed\\\nremoved A=1",
            ),
            (
                "curl -H 'X-SLURM-USER-TOKEN:eyJhb.eyJzd.c-2_l' x",
                "curl -H 'X-SLURM-USER-TOKEN:removed' x",
            ),
            (
                "JobCompHost=https://ann:hunter2@db/jobs",
                "JobCompHost=https://removed@db/jobs",
            ),
        ] {
            assert_eq!(strip_secrets(text), stripped);
        }
    }
}
