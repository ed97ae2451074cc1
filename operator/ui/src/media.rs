//! What a file is, by its first bytes. Outputs have no extension, and a worker's word could not be trusted anyway.

/// How many bytes are looked at.
pub const HEAD_BYTES: usize = 1024;

const TEXT: &str = "text/plain; charset=utf-8";

/// How to show some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Media {
    Markdown,
    Json,
    Text,
    Diff,
    Sarif,
    Image,
    Video,
    Html,
    Binary,
}

/// The kind of a file with this name and beginning, and the `Content-Type` to serve it with.
pub fn sniff(name: &str, head: &[u8]) -> (Media, &'static str) {
    let has = |at: usize, mark: &[u8]| head.get(at..).is_some_and(|rest| rest.starts_with(mark));
    match head {
        [0x89, b'P', b'N', b'G', ..] => (Media::Image, "image/png"),
        [0xff, 0xd8, 0xff, ..] => (Media::Image, "image/jpeg"),
        [0x1a, 0x45, 0xdf, 0xa3, ..] => (Media::Video, "video/webm"),
        _ if has(0, b"GIF87a") || has(0, b"GIF89a") => (Media::Image, "image/gif"),
        _ if has(0, b"RIFF") && has(8, b"WEBP") => (Media::Image, "image/webp"),
        _ if has(4, b"ftypavif") => (Media::Image, "image/avif"),
        _ if has(4, b"ftyp") => (Media::Video, "video/mp4"),
        // The head may end within a character.
        _ if head.contains(&0) || str::from_utf8(head).is_err_and(|error| error.error_len().is_some()) => {
            (Media::Binary, "application/octet-stream")
        }
        _ => sniff_text(&name.to_ascii_lowercase(), &String::from_utf8_lossy(head).to_ascii_lowercase()),
    }
}

fn sniff_text(name: &str, head: &str) -> (Media, &'static str) {
    let head = head.trim_start_matches('\u{feff}').trim_start();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let begins = |marks: &[&str]| marks.iter().any(|mark| head.starts_with(mark));
    let has_runs = head.contains("\"runs\"") && (head.contains("\"tool\"") || head.contains("\"results\""));
    let is_sarif = extension == "sarif" || has_runs || (head.contains("\"$schema\"") && head.contains("sarif"));
    match extension {
        "md" | "markdown" => (Media::Markdown, TEXT),
        _ if begins(&["{"]) && is_sarif => (Media::Sarif, TEXT),
        _ if matches!(extension, "html" | "htm") || begins(&["<!doctype html", "<html"]) => {
            (Media::Html, "text/html; charset=utf-8")
        }
        _ if begins(&["<"]) && head.contains("<svg") => (Media::Image, "image/svg+xml"),
        _ if matches!(extension, "diff" | "patch") || begins(&["diff --git ", "--- a/"]) => (Media::Diff, TEXT),
        _ if extension == "json" || begins(&["{"]) => (Media::Json, TEXT),
        _ if begins(&["# "]) && extension.is_empty() => (Media::Markdown, TEXT),
        _ => (Media::Text, TEXT),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_files_by_their_beginning() {
        let cases: [(&str, &[u8], Media); 12] = [
            ("shot", b"\x89PNG\r\n", Media::Image),
            ("clip", b"\0\0\0\x18ftypmp42", Media::Video),
            ("a.png", b"<script>", Media::Text),
            ("chart", b"<?xml version='1.0'?>\n<SVG>", Media::Image),
            ("page", b"\xef\xbb\xbf <!DOCTYPE HTML><svg>", Media::Html),
            ("scan", br#"{"runs": [{"results": []"#, Media::Sarif),
            ("totals", br#"{"runs": 3}"#, Media::Json),
            ("fix", b"diff --git a/a b/a", Media::Diff),
            ("A.MD", b"<html>", Media::Markdown),
            ("cut", b"caf\xc3", Media::Text),
            ("latin", b"caf\xe9 au lait", Media::Binary),
            ("empty", b"", Media::Text),
        ];
        for (name, head, media) in cases {
            assert_eq!(sniff(name, head).0, media, "{name}");
        }
    }
}
