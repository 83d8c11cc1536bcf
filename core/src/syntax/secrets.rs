//! Takes passwords and keys out of a text that is about to be shared.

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

/// The text with every secret value replaced, in comments, scripts and pastes too. No line moves.
pub fn strip_secrets(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(sign) = rest.find('=') {
        let (before, after) = rest.split_at(sign + 1);
        kept.push_str(before);
        rest = after;
        let key = before[..sign].trim_end_matches([' ', '\t']);
        let key = key
            .rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .next()
            .unwrap_or(key);
        if is_secret(key) {
            let value = after.trim_start_matches([' ', '\t']);
            kept.push_str(&after[..after.len() - value.len()]);
            let length = value_length(value);
            kept.push_str(if length > 0 { REPLACEMENT } else { "" });
            rest = &value[length..];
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
}
